// After I/O lowering, leaves only the atomics that the data port has: integer ones, in memory that others can see.
// The rest become plain accesses, an exchange of bits, or a loop around a compare-and-exchange.
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_native(const Instr& atomic) {
  constexpr std::array operations{Op::mov,  Op::iadd, Op::isub, Op::imin, Op::imax,
                                  Op::umin, Op::umax, Op::iand, Op::ior,  Op::ixor};
  if (atomic.space == Space::private_ || !atomic.type.is_int()) return false;
  for (Op op : operations) {
    if (atomic.combine == op) return true;
  }
  return atomic.op == Op::atomic_cmpxchg_at;
}

Instr access(Op op, Type type, const Instr& atomic) {
  return {.op = op, .type = type, .space = atomic.space, .imm = atomic.imm};
}

Value bits_of(Builder& builder, Value value) { return builder.bitcast(int_type(builder.fn.type(value).bits), value); }

Value updated(Builder& builder, Value atomic, Value old) {
  const Function& fn = builder.fn;
  const Value operand = fn.operand(atomic, 1);
  if (fn.op(atomic) == Op::atomic_at) {
    return fn[atomic].combine == Op::mov ? operand : builder.alu(fn[atomic].combine, old, operand);
  }
  const Value expected = bits_of(builder, operand);
  return builder.select(builder.alu(Op::ieq, bits_of(builder, old), expected), fn.operand(atomic, 2), old);
}

Value lower_private(Builder& builder, Value id) {
  const Instr atomic = builder.fn[id];
  const Value address = builder.fn.operand(id, 0);
  const Value old = builder.emit(access(Op::load_at, atomic.type, atomic), {address});
  builder.emit(access(Op::store_at, no_type, atomic), {address, updated(builder, id, old)});
  return old;
}

Value lower_float_exchange(Builder& builder, Value id) {
  Instr atomic = builder.fn[id];
  const Type type = std::exchange(atomic.type, int_type(atomic.type.bits));
  std::vector<Src> srcs{builder.fn.src(id, 0)};
  for (unsigned i = 1; i < atomic.num_srcs; ++i) srcs.emplace_back(bits_of(builder, builder.fn.operand(id, i)));
  atomic.flags = 0;
  return builder.bitcast(type, builder.emit(atomic, srcs));
}

// It compares bits, since a NaN would never equal itself.
Value lower_to_loop(Builder& builder, Value id) {
  Function& fn = builder.fn;
  const Instr atomic = fn[id];
  const Type bits = int_type(atomic.type.bits);
  const Value address = fn.operand(id, 0);
  const Value guess = builder.flagged(builder.emit(access(Op::load_at, bits, atomic), {address}), Flag::atomic);
  const Node loop = builder.begin_loop();
  const Value expected = builder.phi(first_block(fn, loop), bits, {{guess, fn[loop].before}});
  const Value old = builder.bitcast(atomic.type, expected);
  const Value desired = bits_of(builder, updated(builder, id, old));
  const Value found = builder.emit(access(Op::atomic_cmpxchg_at, bits, atomic), {address, expected, desired});
  builder.jump_if(builder.alu(Op::ieq, found, expected), Op::jump_break);
  add_src(fn, expected, {found, last_block(fn, loop)});
  return old;
}

}  // namespace

bool lower_atomics(Function& fn, const PassContext& ctx) {
  Builder builder(ctx.module, fn);
  Replacements results;
  for (Value id : instrs_safe(fn)) {
    const Instr instr = fn[id];
    if ((instr.op != Op::atomic_at && instr.op != Op::atomic_cmpxchg_at) || is_native(instr)) continue;
    builder.replace_at(id);
    const bool exchanges = instr.op == Op::atomic_cmpxchg_at || instr.combine == Op::mov;
    const auto lower = instr.space == Space::private_ ? lower_private : exchanges ? lower_float_exchange : lower_to_loop;
    results.add(id, lower(builder, id));
    remove(fn, id);
  }
  return results.apply(fn);
}

}  // namespace lockstep::passes
