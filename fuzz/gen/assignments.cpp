// Statements of plain arithmetic on the pool and on locals.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr size_t ample_locals = 6;

// Half of the time, a type that a value without a use has, so that results build on each other.
Type next_type(Context& c) {
  const std::vector<Value>& pool = c.frame->pool;
  if (!pool.empty() && c.type(pool.back()).is_numeric() && c.frame->uses[pool.back()] == Use::none &&
      c.random.percent(50)) {
    return c.type(pool.back());
  }
  return some_numeric(c);
}

Op combiner(Context& c, Type type) {
  if (type.is_float()) return one_of(c, {Op::fadd, Op::fadd, Op::fsub, Op::fmul, Op::fmax, Op::fmin});
  if (type.is_bool()) return one_of(c, {Op::ixor, Op::ixor, Op::ieq, Op::ior, Op::iand});
  return one_of(c,
                {Op::iadd, Op::iadd, Op::iadd, Op::ixor, Op::ixor, Op::isub, Op::isub, Op::imul, Op::umax, Op::imin});
}

}  // namespace

bool compute(Context& c, uint32_t room) {
  const Type type = next_type(c);
  c.offer(expression(c, type, room < 12 ? 0 : c.random.between(1, 2)));
  return true;
}

// An earlier operation again, the same or nearly so: work for value numbering, and traps for it.
bool recompute(Context& c, uint32_t) {
  const std::vector<Value>& pool = c.frame->pool;
  if (pool.empty()) return false;
  const Value earlier = pool[pool.size() - 1 - c.random.below(std::min<size_t>(pool.size(), 12))];
  const ir::Instr instr = c.fn()[earlier];
  if (!ir::is_alu(instr.op) || instr.op == Op::mov || !instr.type.is_numeric()) return false;
  Arguments arguments{};
  for (unsigned i = 0; i < instr.num_srcs; ++i) {
    arguments[i] = c.fn().operand(earlier, i);
    if (!c.is_usable(arguments[i])) return false;
  }
  Op op = instr.op;
  Value& changed = arguments[c.random.below(instr.num_srcs)];
  switch (c.random.below(5)) {
    case 0:
      if (instr.num_srcs == 2 && c.type(arguments[0]) == c.type(arguments[1])) std::swap(arguments[0], arguments[1]);
      break;
    case 1:
      changed = apply(c,
                      c.type(changed).is_float() ? Op::fneg
                      : c.type(changed).is_int() ? Op::ineg
                                                 : Op::inot,
                      {changed});
      break;
    case 2: changed = operand(c, c.type(changed), 0); break;
    case 3:
      if (op == Op::isub || op == Op::iadd) op = one_of(c, {Op::ilt, Op::ige, Op::ult, Op::ieq, Op::uadd_carry});
      if (op == Op::fsub || op == Op::fadd) op = one_of(c, {Op::flt, Op::fge, Op::feq, Op::fneu});
      break;
    default: break;
  }
  c.offer(apply(c, op, arguments, op == instr.op ? instr.type.scalar() : Type()));
  return true;
}

void declare_local(Context& c, Type type) {
  const Local local = new_local(c, type);
  write(c, local, storable(c, operand(c, type, 0)));
  c.frame->locals.push_back(local);
}

bool declare(Context& c, uint32_t) {
  if (c.frame->locals.size() >= ample_locals) return false;
  declare_local(c, next_type(c));
  return true;
}

Value combined(Context& c, Value old) {
  if (c.type(old).is_aggregate()) {
    const uint32_t index = c.random.below(c.module.types.length(c.type(old)));
    return c.b().insert(old, combined(c, extract(c, old, index)), index);
  }
  const Op op = combiner(c, c.type(old));
  return storable(c, apply(c, op, {old, operand(c, c.type(old), 1)}));
}

void update(Context& c, const Local& local) {
  // Overwriting it for all lanes would waste the work in the old value.
  if (!c.scope().uniform && c.random.percent(35)) return write(c, local, storable(c, operand(c, local.type, 1)));
  write(c, local, c.share(combined(c, read(c, local))));
}

bool assign(Context& c, uint32_t) {
  if (c.frame->locals.empty()) return false;
  update(c, Local(c.random.pick(c.frame->locals)));
  return true;
}

// Locals of one type change places, which out of SSA is a cycle of copies.
bool rotate(Context& c, uint32_t) {
  if (c.frame->locals.empty() || c.scope().depth == 0) return false;
  const Type type = c.random.pick(c.frame->locals).type;
  std::vector<Local> ring;
  for (const Local& local : c.frame->locals) {
    if (local.type == type && ring.size() < 4) ring.push_back(local);
  }
  if (ring.size() >= 2) rotate_locals(c, ring);
  return ring.size() >= 2;
}

void rotate_locals(Context& c, const std::vector<Local>& ring) {
  std::vector<Value> values;
  for (const Local& local : ring) values.push_back(read(c, local));
  if (c.random.percent(30)) values[0] = combined(c, values[0]);
  for (size_t i = 0; i < ring.size(); ++i) write(c, ring[i], values[(i + 1) % ring.size()]);
}

}  // namespace lockstep::gen
