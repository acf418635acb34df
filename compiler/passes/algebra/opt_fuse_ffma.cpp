// Fuses a product into the sum that is its only use.
#include "compiler/passes/algebra/matcher.h"
#include "compiler/passes/arithmetic.h"

namespace lockstep::passes {

const RuleSet& fusion_rule_set() {
  static constexpr Rule table[] = {
      rule("fuse_sum", "fadd(once(fmul(a, b)), c)", "ffma(a, b, c)").inexact(Fp::anything),
      rule("fuse_minuend", "fsub(once(fmul(a, b)), c)", "ffma(a, b, fneg(c))").inexact(Fp::anything),
      rule("fuse_subtrahend", "fsub(c, once(fmul(a, b)))", "ffma(fneg(a), b, c)").inexact(Fp::anything),
  };
  static const RuleSet rules{table};
  return rules;
}

bool opt_fuse_ffma(ir::Function& fn, const PassContext& ctx) { return apply_rules(fn, ctx, fusion_rule_set()); }

}  // namespace lockstep::passes
