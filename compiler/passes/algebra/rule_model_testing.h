// Interprets the two sides of a rule under the float law, which docs/rules.md states.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/algebra/matcher.h"

namespace lockstep::testing {

using Typing = std::vector<ir::Type>;  // A scalar type for each term of a pattern.

std::vector<Typing> typings_of(const ir::Formula& pattern);

// The legal values of one component.
struct Legal {
  uint64_t bits = 0;
  bool any_nan = false, either_zero = false, undefined = false;
};
using Pair = std::array<Legal, 2>;  // Two components, so that a dot product is more than a product.

// One rule at one typing, with `flags` on every instruction of its pattern.
class RuleModel {
 public:
  RuleModel(const passes::ParsedRule& rule, const Typing& typing, const ir::Module& module, ir::Flags flags);

  // Gives the pattern's parameters new values. Returns whether its result is defined and the guards hold.
  bool draw(Random& random);
  uint64_t value_of(uint8_t term) const { return pattern_values_[term][0].bits; }
  // Why the replacement is not a legal result of the pattern, if it is not.
  std::optional<std::string> counterexample() const;

 private:
  std::vector<Pair> interpret(const ir::Formula& formula, const Typing& types, const std::vector<Pair>& parameters,
                              ir::Flags flags) const;
  Pair draw_parameter(ir::Type type, Random& random) const;

  const passes::ParsedRule& rule_;
  const Typing& typing_;
  const ir::Module& module_;
  ir::Flags flags_;
  std::vector<ir::Operand> argument_types_;
  Typing replacement_types_;
  std::vector<Typing> guard_types_;
  std::vector<Pair> pattern_values_, arguments_;
};

}  // namespace lockstep::testing
