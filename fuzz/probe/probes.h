// Makes the tests that a tool is probed with, and runs them in workers.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fuzz/checker.h"
#include "fuzz/probe/tool_profile.h"

namespace lockstep {

// A test, by what makes it again.
struct ProbeTest {
  uint64_t index = 0;
  // 0 for a test as a campaign makes it. Any other is a thin one, with only some of the features and spellings.
  uint32_t size = 0;
  std::shared_ptr<const GeneratorPolicy> policy;
  std::shared_ptr<const ToolProfile> profile;  // That the policy has been narrowed by.
  std::vector<Ingredient> ingredients;         // Sorted. Empty until they have been found.
  std::optional<uint64_t> seed;                // Of the draw that fits the profile, once that has been searched for.

  bool has(Ingredient ingredient) const;
};

class Prober {
 public:
  Prober(const Checker& checker, unsigned jobs);

  std::vector<ProbeTest> new_tests(size_t count, uint32_t size, const GeneratorPolicy& policy,
                                   const ToolProfile& profile);
  // Spellings take by far the longest to find.
  void find_ingredients(std::vector<ProbeTest>& tests, bool with_spellings) const;
  std::vector<Verdict> run(std::span<ProbeTest> tests);

  uint64_t runs() const { return runs_; }
  bool has_given_up() const { return has_given_up_; }  // The tool keeps hanging, or the user has interrupted.

 private:
  ToolProfile::Draw test_for(const ProbeTest& probe, Activity& activity) const;

  Checker checker_;
  unsigned jobs_;
  uint64_t next_index_ = 0, runs_ = 0;
  bool has_given_up_ = false;
};

}  // namespace lockstep
