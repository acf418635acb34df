// Expands macro instructions. The reductions stay, so that the optimizer can match them whole.
#include "compiler/ir/macros.h"
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

bool lower_macros(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const Op op = fn.op(id);
    if (op == Op::fround) return builder.alu(Op::fround_even, fn.operand(id, 0));  // Our choice at a tie.
    if (op == Op::vote_equal && ctx.planted(Bug::all_equal_by_bits)) {
      const Value value = fn.operand(id, 0);
      const Type type = fn.type(value);
      if (type.is_float()) return builder.emit(op, b1, {builder.bitcast(int_type(type.bits, type.components), value)});
    }
    if ((op == Op::subgroup_ge_mask || op == Op::subgroup_gt_mask) && ctx.planted(Bug::lane_mask_unbounded)) {
      static const Formula from_own("vec(ishl(-1@32, subgroup_lane()), -1, 0, 0)");
      static const Formula above_own("vec(ishl(-2@32, subgroup_lane()), -1, 0, 0)");
      return (op == Op::subgroup_ge_mask ? from_own : above_own).build_for(builder, id);
    }
    if (op == Op::fmodf_fraction && ctx.planted(Bug::modf_of_infinity)) {
      static const Formula of_magnitude("t = ffract(fabs(a)); select(ilt(bitcast(a), 0), fneg(t), t)");
      return of_magnitude.build_for(builder, id);
    }
    if ((op == Op::ballot_bit_count || op == Op::ballot_find_msb) && ctx.planted(Bug::ballot_beyond_subgroup)) {
      static const Formula count("u2u(bit_count(a.x))"), highest("u2u(ufind_msb(a.x))");
      return (op == Op::ballot_bit_count ? count : highest).build_for(builder, id);
    }
    return is_macro(op) && !is_reduction(op) ? expand_macro(builder, id) : Value::none;
  });
}

}  // namespace lockstep::passes
