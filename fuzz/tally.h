// What a campaign counts beside its findings: how tests were judged, why some were not, and what they reached.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "oracle/verdict.h"

namespace lockstep {

struct CoverageNames {
  std::vector<std::string_view> passes, rules;
};

// For each of the `CoverageNames`, whether a test reached it: a pass by changing it, a rule by firing.
struct Coverage {
  std::vector<uint8_t> passes, rules;
};

class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string_view>& names);
  void mark(std::string_view name, std::vector<uint8_t>& reached) const;  // Ignores names that it does not have.

 private:
  std::unordered_multimap<std::string_view, size_t> positions_;
};

std::vector<std::string_view> unreached(const std::vector<std::string_view>& names,
                                        const std::vector<uint8_t>& reached);

// Messages, grouped so that those which differ only in their numbers are one reason.
class Reasons {
 public:
  struct Reason {
    std::string message;  // Of the first test that gave it,
    uint64_t test = 0;    // and that test's number.
    uint64_t count = 0;
  };

  void add(const std::string& message, uint64_t test);
  uint64_t total() const { return total_; }
  std::vector<Reason> commonest(size_t how_many) const;

 private:
  std::map<std::string, Reason> by_pattern_;
  uint64_t total_ = 0;
};

struct Tally {
  uint64_t tests = 0;
  uint64_t stages = 0;  // Over the judged tests.
  Reasons inconclusive, unsupported;
  Coverage coverage;

  void add(uint64_t test, const Verdict& verdict, const Coverage& reached);
  uint64_t judged() const { return tests - inconclusive.total() - unsupported.total(); }
  double mean_stages() const { return judged() ? static_cast<double>(stages) / static_cast<double>(judged()) : 0; }
};

}  // namespace lockstep
