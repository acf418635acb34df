// Folds fsat into the instruction that feeds it, and fneg and fabs into the instructions that they feed.
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value fold_saturate(Function& fn, const analysis::Uses& uses, Value id) {
  if (fn.op(id) != Op::fsat || !is_plain(fn, fn.src(id, 0), fn.type(id).components)) return Value::none;
  const Value producer = fn.operand(id, 0);
  // Any other reader would see the clamped value too.
  if (!is_alu(fn.op(producer)) || is_bit_exact(fn.op(producer)) || uses.count(producer) != 1) return Value::none;
  fn[producer].flags |= static_cast<Flags>(Flag::saturate | (fn[id].flags & Flag::strict));
  return producer;
}

bool is_foldable_sign(const Instr& instr, const CompileOptions& options) {
  if ((instr.op != Op::fneg && instr.op != Op::fabs) || instr.has(Flag::saturate)) return false;
  // As a modifier it would slip past `lower_doubles`.
  return instr.type.bits != 64 || !options.lowers(instr.op == Op::fneg ? Lower::dneg : Lower::dabs);
}

// For `Bug::sat_of_sign_lost`: what is left if the clamp and the sign under it each count on the other to stay.
Value without_clamp_and_sign(Builder& b, const analysis::Uses& uses, Value id, const CompileOptions& options) {
  const Function& fn = b.fn;
  if (fn.op(id) != Op::fsat || !is_plain(fn, fn.src(id, 0), fn.type(id).components)) return Value::none;
  const Value sign = fn.operand(id, 0);
  return is_foldable_sign(fn[sign], options) && uses.count(sign) == 1 ? b.read_src(sign, 0) : Value::none;
}

bool fold_signs(Function& fn, Value id, const CompileOptions& options) {
  bool progress = false;
  for (Src& src : fn.srcs(id)) {
    while (is_foldable_sign(fn[src.value], options)) {
      Src modifier;
      modifier.tag = fn.op(src.value) == Op::fneg ? Src::negate : Src::abs;
      src = compose(src, compose(modifier, fn.src(src.value, 0)));
      progress = true;
    }
  }
  return progress;
}

}  // namespace

bool opt_source_modifiers(Function& fn, const PassContext& ctx) {
  // First, while the counts of uses are still right.
  const analysis::Uses& uses = ctx.analyses.uses();
  bool progress = rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const Value left =
        ctx.planted(Bug::sat_of_sign_lost) ? without_clamp_and_sign(builder, uses, id, ctx.options) : Value::none;
    return left != Value::none ? left : fold_saturate(fn, uses, id);
  });
  for (Value id : instrs(fn)) {
    if (takes_swizzles(fn.op(id))) progress |= fold_signs(fn, id, ctx.options);
  }
  return progress;
}

}  // namespace lockstep::passes
