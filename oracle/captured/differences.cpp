#include "oracle/captured/differences.h"

#include <algorithm>

#include "oracle/reference/compare.h"

namespace lockstep {
namespace {

uint32_t word_in(const Bytes& bytes, uint32_t offset) {
  return static_cast<uint32_t>(
      read_bytes(&bytes[offset], static_cast<unsigned>(std::min<size_t>(4, bytes.size() - offset))));
}

bool is_others_work(const CapturedTest& captured, uint32_t buffer, bool is_written) {
  return !is_written && captured.recording.regions[buffer].is_shared;
}

}  // namespace

Differences differences_from(const CapturedTest& captured, const CapturedRun& tracked) {
  Differences found;
  Reference legal{.expectations = tracked.reference.expectations};
  std::vector<Bytes> actual(legal.expectations.size());
  const auto is_written = [&](uint32_t buffer, uint32_t at) {
    return !tracked.is_written[buffer].empty() && tracked.is_written[buffer][at];
  };
  for (uint32_t buffer = 0; buffer < actual.size(); ++buffer) {
    const Bytes &own = tracked.reference.buffers[buffer], &result = captured.result(buffer);
    const bool is_untouched = tracked.is_written[buffer].empty();
    const bool is_whole = tracked.workgroups.empty() && !is_others_work(captured, buffer, !is_untouched);
    if (is_untouched && (!is_whole || captured.results[buffer].empty())) continue;
    if (is_untouched) legal.expectations[buffer] = {own, std::vector<bool>(own.size(), true)};
    actual[buffer] = is_whole ? result : own;
    for (uint32_t word = 0; word < own.size() && !is_untouched; word += 4) {
      bool written = false, decided = false, is_same = !tracked.updated.contains({buffer, word});
      for (uint32_t at = word; at < std::min<size_t>(word + 4, own.size()); ++at) {
        if (!is_written(buffer, at)) continue;
        actual[buffer][at] = result[at];
        written = true;
        decided |= tracked.is_decided[buffer][at];
        is_same &= result[at] == own[at];
      }
      found.written_words += written;
      found.decided_words += written && (decided || is_same);
    }
  }
  std::vector<Mismatch> mismatches = find_mismatches(legal, actual);
  if (mismatches.empty()) return found;
  const auto strays = std::ranges::stable_partition(mismatches, [&](const Mismatch& wrong) {
    for (uint32_t at = wrong.offset; at < wrong.offset + wrong.size; ++at) {
      if (is_written(wrong.buffer, at) && actual[wrong.buffer][at] != legal.expectations[wrong.buffer].bytes[at])
        return true;
    }
    return false;
  });
  found.is_only_stray = strays.size() == mismatches.size();
  found.first = {mismatches[0].buffer, mismatches[0].offset / 4 * 4};
  found.finding =
      make_finding(FindingKind::wrong_result, mismatches[0].range ? Promise::bounded_float : Promise::exact_bits,
                   "driver", "", Rules::vulkan);
  describe_mismatches(captured.test, legal, actual, mismatches, found.finding);
  return found;
}

Differences differences_from_plain(const CapturedTest& captured, const CapturedRun& plain) {
  Differences found;
  for (uint32_t buffer = 0; buffer < captured.results.size(); ++buffer) {
    const Bytes &before = captured.test.buffers[buffer].bytes, &own = plain.reference.buffers[buffer];
    const Bytes& result = captured.result(buffer);
    const bool is_untouched = own == before;
    const bool is_whole = plain.workgroups.empty() && !is_others_work(captured, buffer, !is_untouched);
    for (uint32_t word = 0; word < own.size() && (is_whole || !is_untouched); word += 4) {
      bool changed = false, differs = false;
      for (uint32_t at = word; at < std::min<size_t>(word + 4, own.size()); ++at) {
        changed |= own[at] != before[at];
        differs |= (is_whole || own[at] != before[at]) && own[at] != result[at];
      }
      found.written_words += changed;
      if ((!changed && !differs) || plain.updated.contains({buffer, word})) continue;
      found.decided_words += !differs;
      if (differs && !found.first) found.first = {buffer, word};
    }
  }
  return found;
}

std::vector<WordPlace> most_different_words(const CapturedTest& captured, const CapturedRun& plain) {
  constexpr size_t most_words = 4;
  std::vector<WordPlace> words;
  for (uint32_t buffer = 0; buffer < captured.results.size(); ++buffer) {
    const Bytes &own = plain.reference.buffers[buffer], &result = captured.result(buffer);
    if (own == result || is_others_work(captured, buffer, own != captured.test.buffers[buffer].bytes)) continue;
    // The type is not known. Floats near zero differ most as integers, so they are measured both ways.
    std::set<std::pair<double, uint32_t>, std::greater<>> as_integers, as_floats;
    const auto note = [](auto& greatest, double distance, uint32_t word) {
      if (greatest.size() == most_words && distance <= greatest.rbegin()->first) return;
      greatest.emplace(distance, word);
      if (greatest.size() > most_words) greatest.erase(std::prev(greatest.end()));
    };
    for (uint32_t word = 0; word < own.size(); word += 4) {
      const uint32_t ours = word_in(own, word), theirs = word_in(result, word);
      if (ours == theirs) continue;
      const double apart = std::fabs(double{std::bit_cast<float>(ours)} - std::bit_cast<float>(theirs));
      note(as_integers, std::fabs(1.0 * ours - theirs), word);
      note(as_floats, std::isnan(apart) ? INFINITY : apart, word);
    }
    for (const auto* greatest : {&as_integers, &as_floats}) {
      for (const auto& [distance, word] : *greatest) words.push_back({buffer, word});
    }
  }
  return words;
}

}  // namespace lockstep
