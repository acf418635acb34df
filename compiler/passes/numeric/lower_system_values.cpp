// Derives the system values that the hardware does not supply, and makes constants of those that the module fixes.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value local_id(Builder& b) {
  const Value index = b.system_value(Op::local_index);
  uint32_t stride = 1;
  return by_component(b, 3, [&](unsigned axis) {
    const uint32_t size = b.module.workgroup_size[axis];
    if (size == 1) return b.word(0);
    const Value steps = stride == 1 ? index : b.alu_imm(Op::udiv, index, stride);
    stride *= size;
    return stride == b.module.invocations() ? steps : b.alu_imm(Op::umod, steps, size);
  });
}

Value global_id(const PassContext& ctx, Builder& b) {
  const Value size = by_component(b, 3, [&](unsigned axis) { return b.word(b.module.workgroup_size[axis]); });
  const Value origin = b.alu(Op::imul, b.system_value(Op::workgroup_id), size);
  return ctx.planted(Bug::global_id_lacks_local) ? origin : b.alu(Op::iadd, origin, local_id(b));
}

Value num_subgroups(Builder& b) {
  static const Formula rounded_up("iadd(udiv(isub(a, 1), b), 1)");
  const uint32_t pinned = b.module.subgroup_size;
  const Operand arguments[] = {whole(b.fn, b.word(b.module.invocations())),
                               whole(b.fn, pinned != 0 ? b.word(pinned) : b.system_value(Op::subgroup_size))};
  return rounded_up.build(b, arguments, u32, {.fold = true});
}

Value lowered_system_value(const PassContext& ctx, Builder& b, Op op) {
  const uint32_t invocations = b.module.invocations(), pinned = b.module.subgroup_size;
  switch (op) {
    case Op::local_id: return local_id(b);
    case Op::global_id: return global_id(ctx, b);
    case Op::num_subgroups: return num_subgroups(b);
    case Op::subgroup_size: return pinned != 0 ? b.word(pinned) : Value::none;
    case Op::subgroup_id: return invocations <= pinned ? b.word(0) : Value::none;
    case Op::local_index:
    case Op::subgroup_lane: return invocations == 1 ? b.word(0) : Value::none;
    default: return Value::none;
  }
}

}  // namespace

bool lower_system_values(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn,
                        [&](Builder& builder, Value id) { return lowered_system_value(ctx, builder, fn.op(id)); });
}

}  // namespace lockstep::passes
