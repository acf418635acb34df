// What a target implements, beside `Target`, if some of its stages rewrite IR by named rules. The oracle then narrows
// the blame from the stage to one application of one rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/analysis/range.h"
#include "oracle/test/test.h"

namespace lockstep {

class RuleBased {
 public:
  virtual ~RuleBased() = default;
  // Runs a stage that reports its rules to the sink on its input, and stops it after `most` applications, at least
  // one. Returns the rule of each.
  virtual std::vector<std::string_view> apply_rules(ir::Module& module, const std::string& stage,
                                                    const Settings& settings, size_t most) const = 0;
  // What the guards of the rules take the function's values to be.
  virtual analysis::Ranges ranges_of(const ir::Module& module, const ir::Function& fn) const { return {module, fn}; }
};

}  // namespace lockstep
