#include "reports/findings/tally.h"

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

constexpr double million = 1e6;

}  // namespace

std::vector<std::string> Reach::unreached() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.tests == 0) names.push_back(entry.name);
  }
  return names;
}

void Reach::merge(const Reach& other) {
  for (const Entry& theirs : other.entries) {
    const auto ours =
        std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.name == theirs.name; });
    if (ours == entries.end()) {
      entries.push_back(theirs);
    } else {
      ours->tests += theirs.tests;
    }
  }
}

void Reasons::add(const Reason& reason) {
  constexpr size_t most_reasons = 1000;  // Memory must stay flat even if every message is new.
  total_ += reason.count;
  std::string pattern = without_numbers(reason.message);
  if (by_pattern_.size() == most_reasons && !by_pattern_.contains(pattern)) return;
  Reason& known = by_pattern_[std::move(pattern)];
  const uint64_t count = known.count + reason.count;
  if (known.count == 0 || reason.test < known.test) known = reason;
  known.count = count;
}

void Reasons::merge(const Reasons& other) {
  const uint64_t total = total_ + other.total_;
  for (const auto& entry : other.by_pattern_) add(entry.second);
  total_ = total;
}

std::vector<Reasons::Reason> Reasons::commonest(size_t how_many) const {
  std::vector<Reason> reasons;
  for (const auto& entry : by_pattern_) reasons.push_back(entry.second);
  std::sort(reasons.begin(), reasons.end(),
            [](const Reason& a, const Reason& b) { return a.count != b.count ? a.count > b.count : a.test < b.test; });
  reasons.resize(std::min(reasons.size(), how_many));
  return reasons;
}

Tally::Tally(const CoverageNames& names) {
  for (size_t i = 0; i < aspect_names.size(); ++i) {
    for (const std::string& name : *names.all()[i]) all()[i]->entries.push_back({name});
  }
}

void Tally::add(uint64_t test, const Verdict& verdict, const Coverage& coverage) {
  ++tests;
  failed += verdict.judgement == Judgement::finding;
  if (verdict.judgement == Judgement::pass || verdict.judgement == Judgement::finding) {
    stages += verdict.stages;
  } else {
    (verdict.judgement == Judgement::unsupported ? unsupported : inconclusive).add({verdict.message, test, 1});
  }
  for (size_t i = 0; i < aspect_names.size(); ++i) {
    const std::vector<uint8_t>& flags = *coverage.reached.all()[i];
    std::vector<Reach::Entry>& entries = all()[i]->entries;
    LOCKSTEP_CHECK(flags.size() <= entries.size());
    for (size_t k = 0; k < flags.size(); ++k) entries[k].tests += flags[k];
  }
  if (coverage.live_share < 0) return;
  ++live_samples;
  live_millionths += static_cast<uint64_t>(coverage.live_share * million);
}

void Tally::merge(const Tally& other) {
  tests += other.tests;
  failed += other.failed;
  stages += other.stages;
  inconclusive.merge(other.inconclusive);
  unsupported.merge(other.unsupported);
  for (size_t i = 0; i < aspect_names.size(); ++i) all()[i]->merge(*other.all()[i]);
  live_samples += other.live_samples;
  live_millionths += other.live_millionths;
}

double Tally::live_share() const {
  return live_samples ? static_cast<double>(live_millionths) / million / static_cast<double>(live_samples) : 0;
}

}  // namespace lockstep
