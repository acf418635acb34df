// What a campaign counts beside its findings: how tests were judged, why some were not, and what they reached.
// Every figure is a sum of integers, so it does not depend on how the tests were split among shards and resumed runs.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.h"
#include "support/result.h"

namespace lockstep {

// A list for each kind of thing that a test can reach.
template <class List>
struct ByAspect {
  List passes;        // By changing the test.
  List rules;         // By firing.
  List opcodes;       // Of the IR, by being in the test.
  List instructions;  // Of SPIR-V, likewise.
  List pairs;         // Of features, by meeting in its dataflow.

  std::array<List*, 5> all() { return {&passes, &rules, &opcodes, &instructions, &pairs}; }
  std::array<const List*, 5> all() const { return {&passes, &rules, &opcodes, &instructions, &pairs}; }
};
// In the order of `all`.
inline constexpr std::array<std::string_view, 5> aspect_names{"passes", "rules", "opcodes", "instructions", "pairs"};

using CoverageNames = ByAspect<std::vector<std::string>>;

// What one test reached.
struct Coverage {
  ByAspect<std::vector<uint8_t>> reached;  // A flag for each of the `CoverageNames`; missing flags are clear.
  double live_share = -1;                  // As in `Reference`; negative unless this test was sampled.
};

// How many tests reached each of some named things.
struct Reach {
  struct Entry {
    std::string name;
    uint64_t tests = 0;
  };
  std::vector<Entry> entries;

  size_t size() const { return entries.size(); }
  size_t reached() const { return size() - unreached().size(); }
  std::vector<std::string> unreached() const;
  void merge(const Reach& other);  // By name. New names go last.
};

// Messages, grouped so that those which differ only in their numbers are one reason.
class Reasons {
 public:
  struct Reason {
    std::string message;  // Of the first test that gave it,
    uint64_t test = 0;    // and that test's number.
    uint64_t count = 0;
  };

  void add(const Reason& reason);
  void add_unnamed(uint64_t count) { total_ += count; }
  void merge(const Reasons& other);
  uint64_t total() const { return total_; }
  std::vector<Reason> commonest(size_t how_many = SIZE_MAX) const;

 private:
  std::map<std::string, Reason> by_pattern_;
  uint64_t total_ = 0;
};

struct Tally : ByAspect<Reach> {
  Tally() = default;
  explicit Tally(const CoverageNames& names);  // Those that each `Coverage` given to `add` refers to.

  uint64_t tests = 0;
  uint64_t failed = 0;  // With a finding.
  uint64_t stages = 0;  // Over the judged tests.
  Reasons inconclusive, unsupported;
  uint64_t live_samples = 0, live_millionths = 0;

  void add(uint64_t test, const Verdict& verdict, const Coverage& coverage);
  void merge(const Tally& other);  // Of other tests.

  uint64_t judged() const { return tests - inconclusive.total() - unsupported.total(); }
  double mean_stages() const { return judged() ? static_cast<double>(stages) / static_cast<double>(judged()) : 0; }
  // Of executed instructions, those whose result reaches a checked word: the mean over the sampled tests, or 0.
  double live_share() const;
};

}  // namespace lockstep
