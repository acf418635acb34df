#include "oracle/reference/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/ir/floats.h"
#include "interpreter/ir/describe.h"

namespace lockstep {
namespace {

constexpr size_t words_shown = 16;

// Bytes that are not fixed show as dots.
std::string masked_hex(const interpreter::Expectation& legal, uint32_t offset, uint32_t size) {
  std::string text = "0x";
  for (uint32_t at = offset + size; at-- > offset;)
    text += legal.exact[at] ? fmt::format("{:02x}", legal.bytes[at]) : "..";
  return text;
}

// " (lights[2].color.x)", by the last dispatch whose shader has a name for that byte.
std::string name_of_byte(const Test& test, uint32_t buffer, uint32_t offset) {
  for (auto command = test.commands.rbegin(); command != test.commands.rend(); ++command) {
    const auto* dispatch = std::get_if<Dispatch>(&*command);
    if (!dispatch) continue;
    const std::string name =
        interpreter::name_in_buffer(test.programs[dispatch->program].module, dispatch->launch, buffer, offset);
    if (!name.empty()) return fmt::format(" ({})", name);
  }
  return "";
}

}  // namespace

std::vector<Mismatch> find_mismatches(const Reference& reference, const std::vector<Bytes>& buffers) {
  std::vector<Mismatch> mismatches;
  for (uint32_t buffer = 0; buffer < reference.expectations.size(); ++buffer) {
    const interpreter::Expectation& legal = reference.expectations[buffer];
    const Bytes& actual = buffers[buffer];
    if (actual == legal.bytes) continue;  // The reference's own result is legal.
    const auto differs = [&](uint32_t at, uint32_t size) {
      const uint64_t changed = read_bytes(&actual[at], size) ^ read_bytes(&legal.bytes[at], size);
      return changed != 0 && (changed & legal.exact_mask(at, size)) != 0;
    };
    const auto total = static_cast<uint32_t>(actual.size());
    constexpr uint32_t block = 256;  // In a large buffer, most of them are equal.
    for (uint32_t start = 0; start < total; start += block) {
      const uint32_t end = std::min(start + block, total);
      if (std::memcmp(&actual[start], &legal.bytes[start], end - start) == 0) continue;
      for (uint32_t at = start; at + 4 <= end; at += 4) {
        if (differs(at, 4)) mismatches.push_back({buffer, at, 4});
      }
    }
    if (total % 4 != 0 && differs(total / 4 * 4, total % 4)) mismatches.push_back({buffer, total / 4 * 4, total % 4});
    for (const auto& range : legal.ranges) {
      const uint64_t value = read_bytes(&actual[range.offset], range.bits / 8);
      if (value == read_bytes(&legal.bytes[range.offset], range.bits / 8) || range.legal.contains(value, range.bits))
        continue;
      mismatches.push_back({buffer, range.offset, range.bits / 8, &range.legal});
    }
  }
  return mismatches;
}

void drop_artefacts_of_model(const Reference& reference, std::vector<Mismatch>& mismatches,
                             const std::function<std::optional<std::vector<Bytes>>(Model)>& run) {
  for (const Model model : {Model::lower, Model::higher}) {
    const std::optional<std::vector<Bytes>> buffers = mismatches.empty() ? std::nullopt : run(model);
    if (!buffers) continue;
    std::set<std::pair<uint32_t, uint32_t>> wrong;
    for (const Mismatch& one : find_mismatches(reference, *buffers)) wrong.emplace(one.buffer, one.offset);
    std::erase_if(mismatches, [&](const Mismatch& one) { return !wrong.contains({one.buffer, one.offset}); });
  }
}

void describe_mismatches(const Test& test, const Reference& reference, const std::vector<Bytes>& buffers,
                         const std::vector<Mismatch>& mismatches, Verdict& verdict) {
  verdict.wrong_words = static_cast<uint32_t>(mismatches.size());
  for (size_t i = 0; i < std::min(mismatches.size(), words_shown); ++i) {
    const Mismatch& wrong = mismatches[i];
    verdict.words.push_back({test.buffers[wrong.buffer].name, wrong.offset, wrong.size,
                             wrong.range ? wrong.range->to_string()
                                         : masked_hex(reference.expectations[wrong.buffer], wrong.offset, wrong.size),
                             read_bytes(&buffers[wrong.buffer][wrong.offset], wrong.size)});
  }
  const WrongWord& first = verdict.words.front();
  const std::string actual = mismatches[0].range && mismatches[0].range->integers ? std::to_string(first.actual)
                             : mismatches[0].range ? fmt::format("{}", ir::to_double(first.actual, 8 * first.size))
                                                   : fmt::format("0x{:0{}x}", first.actual, 2 * first.size);
  verdict.message = fmt::format("buffer {}: byte {}{} is {}, expected {}", first.buffer, first.offset,
                                name_of_byte(test, mismatches[0].buffer, first.offset), actual, first.expected);
  if (mismatches.size() > 1) verdict.message += fmt::format(" ({} words differ)", mismatches.size());
}

void describe_failed_expectation(const Test& test, const FailedExpect& unmet, std::string_view stage,
                                 Verdict& verdict) {
  verdict.judgement = Judgement::finding;
  verdict.kind = FindingKind::wrong_result;
  verdict.blame = stage;
  verdict.promise = Promise::own_expectation;
  verdict.rule = wording_of(verdict.promise, {});
  verdict.message = unmet.message;
  if (unmet.size == 0) return;  // Whole buffers differ.
  verdict.words.push_back({test.buffers[unmet.buffer].name, unmet.offset, unmet.size, unmet.expected, unmet.actual});
  verdict.wrong_words = 1;
}

bool expects_free_value(const Reference& reference, const FailedExpect& unmet) {
  for (const uint32_t buffer : {unmet.buffer, unmet.other_buffer.value_or(unmet.buffer)}) {
    if (buffer >= reference.expectations.size()) continue;
    const interpreter::Expectation& legal = reference.expectations[buffer];
    for (size_t at = unmet.offset; at < std::min(size_t{unmet.offset} + unmet.size, legal.exact.size()); ++at) {
      if (!legal.exact[at] && (buffer != unmet.buffer || !range_at(legal, static_cast<uint32_t>(at)))) return true;
    }
  }
  return false;
}

const interpreter::Expectation::Range* range_at(const interpreter::Expectation& expectation, uint32_t offset) {
  const auto found = std::find_if(expectation.ranges.begin(), expectation.ranges.end(),
                                  [&](const auto& range) { return offset - range.offset < range.bits / 8; });
  return found == expectation.ranges.end() ? nullptr : &*found;
}

}  // namespace lockstep
