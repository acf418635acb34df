// What one test of a campaign reached, so that the campaign can say what none did.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fuzz/checker.h"
#include "oracle/target_kind.h"
#include "reports/findings/tally.h"

namespace lockstep {

CoverageNames coverage_names(const TargetKind& target);

inline auto fields(Coverage& c) {
  return std::tie(c.reached.passes, c.reached.rules, c.reached.opcodes, c.reached.instructions, c.reached.pairs,
                  c.live_share);
}

// Checks tests and notes what they reach.
class CoverageProbe {
 public:
  // Measuring the live share takes a second reference run, so only tests whose number is a multiple of this get one.
  // It is a prime, so that every shard has its part of them.
  static constexpr uint64_t sampling_period = 47;

  explicit CoverageProbe(const CoverageNames& names);  // Which must outlive it.

  Verdict check(const Test& test, uint64_t number, const Checker& checker, Activity& activity,
                Coverage& coverage) const;

 private:
  // Where a name's flag is. For opcodes the key is their number, since there are hundreds in each test.
  using ByName = std::unordered_map<std::string_view, uint32_t>;
  using ByNumber = std::vector<uint32_t>;

  void note_contents(const Program& program, Coverage& coverage) const;

  const CoverageNames& names_;
  ByName passes_, rules_;
  ByNumber opcodes_, instructions_;
};

}  // namespace lockstep
