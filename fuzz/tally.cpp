#include "fuzz/tally.h"

#include <algorithm>
#include <cctype>

namespace lockstep {
namespace {

// Drops each word that starts with a digit, so "%12" and "0x7f" go and "f64" stays.
std::string without_numbers(std::string_view message) {
  std::string pattern;
  bool in_word = false, in_number = false;
  for (unsigned char c : message) {
    const bool alphanumeric = std::isalnum(c) != 0;
    in_number = alphanumeric && (in_word ? in_number : std::isdigit(c) != 0);
    in_word = alphanumeric;
    if (!in_number) pattern += static_cast<char>(c);
  }
  return pattern;
}

void merge(std::vector<uint8_t>& into, const std::vector<uint8_t>& reached) {
  into.resize(std::max(into.size(), reached.size()));
  for (size_t i = 0; i < reached.size(); ++i) into[i] |= reached[i];
}

}  // namespace

NameIndex::NameIndex(const std::vector<std::string_view>& names) {
  for (size_t i = 0; i < names.size(); ++i) positions_.emplace(names[i], i);
}

void NameIndex::mark(std::string_view name, std::vector<uint8_t>& reached) const {
  reached.resize(positions_.size());
  for (auto [entry, end] = positions_.equal_range(name); entry != end; ++entry) reached[entry->second] = true;
}

std::vector<std::string_view> unreached(const std::vector<std::string_view>& names,
                                        const std::vector<uint8_t>& reached) {
  std::vector<std::string_view> missed;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i >= reached.size() || !reached[i]) missed.push_back(names[i]);
  }
  return missed;
}

void Reasons::add(const std::string& message, uint64_t test) {
  constexpr size_t most_reasons = 1000;  // Memory must stay flat even if every message is new.
  ++total_;
  std::string pattern = without_numbers(message);
  if (by_pattern_.size() == most_reasons && !by_pattern_.contains(pattern)) return;
  ++by_pattern_.try_emplace(std::move(pattern), Reason{message, test}).first->second.count;
}

std::vector<Reasons::Reason> Reasons::commonest(size_t how_many) const {
  std::vector<Reason> reasons;
  for (const auto& entry : by_pattern_) reasons.push_back(entry.second);
  std::sort(reasons.begin(), reasons.end(),
            [](const Reason& a, const Reason& b) { return a.count != b.count ? a.count > b.count : a.test < b.test; });
  reasons.resize(std::min(reasons.size(), how_many));
  return reasons;
}

void Tally::add(uint64_t test, const Verdict& verdict, const Coverage& reached) {
  ++tests;
  if (verdict.judgement == Judgement::pass || verdict.judgement == Judgement::finding) {
    stages += verdict.stages;
  } else {
    (verdict.judgement == Judgement::unsupported ? unsupported : inconclusive).add(verdict.message, test);
  }
  merge(coverage.passes, reached.passes);
  merge(coverage.rules, reached.rules);
}

}  // namespace lockstep
