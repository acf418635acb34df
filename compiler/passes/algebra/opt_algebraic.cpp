// Simplifies ALU instructions by the rules in rules_*.cpp.
#include "compiler/passes/algebra/matcher.h"
#include "compiler/passes/arithmetic.h"

namespace lockstep::passes {

const RuleSet& algebraic_rule_set() {
  static const RuleSet rules{integer_rules(), bit_rules(),   comparison_rules(),
                             select_rules(),  float_rules(), conversion_rules()};
  return rules;
}

bool opt_algebraic(ir::Function& fn, const PassContext& ctx) {
  return apply_rules(fn, ctx, algebraic_rule_set(ctx.plants));
}

}  // namespace lockstep::passes
