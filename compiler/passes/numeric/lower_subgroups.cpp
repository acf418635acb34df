// Brings the subgroup operations that carry a value to scalars of 32 bits, or of 64 for reductions and scans.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// A copy of the instruction `id` that works on `value`.
Value apply_to(Builder& b, Value id, Value value) {
  Instr instr = b.fn[id];
  instr.type = b.fn.type(value);
  return instr.op == Op::shuffle ? b.emit(instr, {value, b.fn.operand(id, 1)}) : b.emit(instr, {value});
}

Value on_small_integer(Builder& b, Value id, Value value) {
  const Type type = b.fn.type(value);
  const Op combine = b.fn[id].combine;
  const Value wide = b.convert(Op::u2u, u32, value);
  if (combine != Op::imin && combine != Op::imax) return b.convert(Op::u2u, type, apply_to(b, id, wide));
  // In the top bits. Extending the sign would spoil a scan's identity: 0x7fffffff truncates to -1.
  const unsigned spare = 32 - type.bits;
  const Value result = apply_to(b, id, b.alu_imm(Op::ishl, wide, spare));
  return b.convert(Op::u2u, type, b.alu_imm(Op::ushr, result, spare));
}

Value on_halves(Builder& b, Value id, Value value) {
  const Value low = apply_to(b, id, b.alu(Op::unpack64_lo, value));
  const Value high = apply_to(b, id, b.alu(Op::unpack64_hi, value));
  return b.alu(Op::pack64, low, high);
}

Value lowered_subgroup_operation(const PassContext& ctx, Builder& b, Value id) {
  const Op op = b.fn.op(id);
  const bool moves = op == Op::shuffle || op == Op::broadcast_first;
  if (!moves && op != Op::reduce && op != Op::inclusive_scan && op != Op::exclusive_scan) return Value::none;
  const Type type = b.fn.type(id);
  const Value value = b.fn.operand(id, 0);

  if (type.components > 1) {
    return by_component(b, type.components, [&](unsigned i) { return apply_to(b, id, b.component(value, i)); });
  }
  if (type.bits == 32 || (type.bits == 64 && !moves)) return Value::none;
  if (type.is_bool()) return b.alu_imm(Op::ine, apply_to(b, id, b.convert(Op::b2i, u32, value)), 0);
  if (type.is_int()) return type.bits == 64 ? on_halves(b, id, value) : on_small_integer(b, id, value);
  if (moves) return b.bitcast(type, apply_to(b, id, b.bitcast(int_type(type.bits), value)));

  // The conversions must carry the infinity that an exclusive scan of fmin gives its first lane.
  b.flags = Flag::strict;
  const Value wide = apply_to(b, id, b.convert(Op::f2f, f32, value));
  if (ctx.planted(Bug::half_scan_truncated)) {
    return b.bitcast(type, b.convert(Op::u2u, int_type(type.bits), b.bitcast(u32, wide)));
  }
  return b.convert(Op::f2f, type, wide);
}

}  // namespace

bool lower_subgroups(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn,
                        [&](Builder& builder, Value id) { return lowered_subgroup_operation(ctx, builder, id); });
}

}  // namespace lockstep::passes
