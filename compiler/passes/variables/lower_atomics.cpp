// After I/O lowering, leaves only the atomics that the data port has: integer ones, in memory that others can see.
// The rest become plain accesses, an exchange of bits, a loop around a compare-and-exchange, or, for 64 bits of shared
// memory, 32-bit accesses under a lock.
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

bool needs_lock(const Function& fn, Value id) {
  const Instr& instr = fn[id];
  const bool is_atomic = instr.op == Op::atomic_at || instr.op == Op::atomic_cmpxchg_at ||
                         ((instr.op == Op::load_at || instr.op == Op::store_at) && instr.has(Flag::atomic));
  if (!is_atomic || instr.space != Space::shared) return false;
  return (instr.op == Op::store_at ? fn.type(fn.operand(id, 1)) : instr.type).bits == 64;
}

Value shared_atomic(Builder& builder, Op combine, Value address, Value operand) {
  return builder.emit({.op = Op::atomic_at, .type = u32, .combine = combine, .space = Space::shared},
                      {address, operand});
}

// A word of shared memory that is 0 when the shader proper starts.
Value add_lock(Module& module, Function& fn) {
  Builder builder(module, fn, after_phis(fn, first_block(fn)));
  const uint32_t offset = align_up(module.shared_bytes, 4);
  module.shared_bytes = offset + 4;
  const Value lock = builder.word(offset);
  shared_atomic(builder, Op::mov, lock, builder.word(0));
  builder.barrier(MemoryKinds::shared);
  return lock;
}

// Every lane runs the release, which changes nothing for those that found the lock taken. Were it beside the break,
// a pass could move it behind the loop, where the owner would wait for lanes that are waiting for the lock.
Value lower_under_lock(Builder& builder, Value id, Value lock) {
  Function& fn = builder.fn;
  const bool stores = fn.op(id) == Op::store_at;
  const Type type = fn.type(stores ? fn.operand(id, 1) : id);
  const Value low = fn.operand(id, 0), high = builder.alu_imm(Op::iadd, low, 4), zero = builder.word(0);
  builder.begin_loop();
  const Value taken = shared_atomic(builder, Op::mov, lock, builder.word(1));
  const Value owns = builder.alu(Op::ieq, taken, zero);
  const Node guard = builder.begin_if(owns);
  const Value low_bits = shared_atomic(builder, Op::ior, low, zero);
  const Value old =
      builder.bitcast(type, builder.alu(Op::pack64, low_bits, shared_atomic(builder, Op::ior, high, zero)));
  if (fn.op(id) != Op::load_at) {
    const Value bits = bits_of(builder, stores ? fn.operand(id, 1) : updated(builder, id, old));
    shared_atomic(builder, Op::mov, low, builder.alu(Op::unpack64_lo, bits));
    shared_atomic(builder, Op::mov, high, builder.alu(Op::unpack64_hi, bits));
  }
  builder.end(guard);
  const Value result = builder.if_phi(guard, old, fn.constant(type, 0));
  shared_atomic(builder, Op::iand, lock, taken);
  builder.jump_if(owns, Op::jump_break);
  return result;
}

}  // namespace

bool lower_atomics(Function& fn, const PassContext& ctx) {
  Builder builder(ctx.module, fn);
  Replacements results;
  Value lock = Value::none;
  for (Value id : instrs_safe(fn)) {
    if (needs_lock(fn, id)) {
      if (lock == Value::none) lock = add_lock(ctx.module, fn);
      builder.replace_at(id);
      results.add(id, lower_under_lock(builder, id, lock));
      remove(fn, id);
      continue;
    }
    const Instr instr = fn[id];
    if ((instr.op != Op::atomic_at && instr.op != Op::atomic_cmpxchg_at) || is_native(instr)) continue;
    builder.replace_at(id);
    const bool exchanges = instr.op == Op::atomic_cmpxchg_at || instr.combine == Op::mov;
    const auto lower = instr.space == Space::private_ ? lower_private
                       : exchanges                    ? lower_float_exchange
                                                      : lower_to_loop;
    results.add(id, lower(builder, id));
    remove(fn, id);
  }
  return results.apply(fn);
}

}  // namespace lockstep::passes
