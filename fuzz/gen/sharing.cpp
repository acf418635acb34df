// Communication between barriers. Each statement has memory of its own, in which an invocation writes only its own
// element, and reads the others' only in a phase in which nobody writes.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::MemoryKinds;

void barrier(Context& c, uint8_t kinds) {
  if (!c.profile.is_opencl() && c.random.percent(odds::sharing::separate_memory_barrier)) {
    c.b().emit({.op = Op::memory_barrier, .mode = kinds});
    // As GLSL's barrier(), which orders shared memory whatever precedes it.
    c.b().barrier(c.random.percent(50) ? MemoryKinds::shared : 0);
  } else {
    c.b().barrier(c.random.percent(20) ? MemoryKinds::all : kinds);
  }
}

// All invocations must go on to the barrier that ends the phase.
Nested begin_phase(Context& c, const Object& object) {
  Nested nested(c);
  forbid_jumps(c.scope());
  ++c.scope().depth;
  c.frame->objects.push_back(object);
  return nested;
}

void write_phase(Context& c, const Object& own, uint32_t size, bool must_write) {
  Nested phase = begin_phase(c, own);
  if (size > 20 && c.random.percent(50)) statements(c, size / 2);
  if (must_write || c.random.percent(60)) {
    only_if(c, condition(c), [&] {
      const Value pointer = object_pointer(c, own);
      c.b().store(pointer, combined(c, load_stored(c, pointer)));
    });
  }
  phase.close();
}

// The local index of another invocation, and a different one for each.
Value partner_index(Context& c) {
  const uint32_t all = c.profile.invocations();
  const Value me = local_index(c);
  if (c.random.percent(50)) return c.know(apply(c, Op::isub, {c.b().word(all - 1), me}), at_most(all - 1));
  const Value ahead = apply_constant(c, Op::iadd, me, c.random.between(1, all - 1));
  return apply_constant(c, Op::umod, ahead, all);
}

void read_phase(Context& c, const Object& own, uint32_t size) {
  Object all = own;
  all.writable = false;
  c.share(partner_index(c));
  c.offer(load_stored(c, object_pointer(c, all)));
  if (size < 20 || c.random.percent(50)) return;
  Nested phase = begin_phase(c, all);
  statements(c, size / 2);
  phase.close();
}

}  // namespace

bool exchange(Context& c, uint32_t room) {
  if (!c.is_uniform_flow() || c.scope().quiet) return false;
  Type type = some_numeric(c);
  if (type.components > 4) type = type.scalar();
  const bool in_buffer = c.random.percent(odds::sharing::exchange_in_buffer);
  const uint8_t kinds = in_buffer ? MemoryKinds::buffers : MemoryKinds::shared;
  Object own{.exclusive = false};
  if (in_buffer) {
    own.field = add_field(c, RecordKind::exchange, type);
  } else {
    own.variable = shared_array(c, type, c.profile.invocations());
  }
  const Value initial = storable(c, varying(c, type, 1));
  c.b().store(object_pointer(c, own), initial);

  const uint32_t rounds = room > 50 && c.random.percent(odds::sharing::second_exchange) ? 2 : 1,
                 size = std::min(room, 80U) / rounds;
  for (uint32_t round = 0; round < rounds; ++round) {
    write_phase(c, own, size, round > 0);
    barrier(c, kinds);
    read_phase(c, own, size);
    if (round + 1 < rounds || c.scope().repeats) barrier(c, kinds);
  }
  return true;
}

// A cell goes back and forth between two invocations. With no branch between its accesses, only the barriers keep a
// compiler from forwarding a value or dropping a store.
bool hand_over(Context& c, uint32_t room) {
  if (!c.is_uniform_flow() || room < 16) return false;
  const Type type = some_integer(c);
  const bool in_buffer = c.random.percent(odds::sharing::hand_over_in_buffer);
  const Value partner = partner_index(c);
  std::array<Value, 2> cells{};
  if (in_buffer) {
    const Field field = add_field(c, RecordKind::exchange, type);
    cells = {field_pointer(c, field), field_pointer(c, field, in_same_workgroup(c, partner))};
  } else {
    const Value array = c.b().deref_var(shared_array(c, type, c.profile.invocations()));
    cells = {element_pointer(c, array, local_index(c)), element_pointer(c, array, partner)};
  }
  const uint8_t kinds = in_buffer ? MemoryKinds::buffers : MemoryKinds::shared;
  overwrite(c, cells[0]);
  const uint32_t turns = odds::sharing::hand_over_turns.draw(c.random);
  for (uint32_t turn = 1; turn <= turns; ++turn) {
    barrier(c, kinds);
    const Value cell = cells[turn % 2];
    const bool reads = turn == turns || c.random.percent(70);
    if (reads) c.offer(c.b().load(cell));
    if (turn == turns || (reads && c.random.percent(40))) continue;
    if (type == ir::u32 && c.has(Feature::atomics) && c.random.percent(30)) {
      some_atomic(c, cell);
    } else {
      overwrite(c, cell);
    }
  }
  if (c.scope().repeats) barrier(c, kinds);
  return true;
}

// for (step = n; step > 0; step /= 2) { if (me < step && me + step < all) sums[me] op= sums[me + step]; barrier; }
bool tree_reduction(Context& c, uint32_t) {
  if (!c.is_uniform_flow() || c.scope().quiet || c.scope().weight > 2) return false;
  ir::Builder& b = c.b();
  const Type type = some_integer(c);
  const uint32_t all = c.profile.invocations();
  const ir::Variable sums = shared_array(c, type, all);
  const auto cell = [&](Value index) { return element_pointer(c, b.deref_var(sums), index); };
  const Value me = local_index(c), initial = varying(c, type, 1);
  b.store(cell(me), initial);
  barrier(c, MemoryKinds::shared);

  const Local stride = new_local(c, ir::u32);
  write(c, stride, b.word(std::bit_ceil(all) / 2));
  const ir::Node loop = b.begin_loop();
  const Value step = read(c, stride);
  b.jump_if(apply_constant(c, Op::ieq, step, 0), Op::jump_break);
  const Value partner = apply(c, Op::iadd, {me, step});
  Value takes_part = apply(c, Op::ult, {me, step});
  if (!std::has_single_bit(all))
    takes_part = apply(c, Op::iand, {takes_part, apply_constant(c, Op::ult, partner, all)});
  const ir::Node active = b.begin_if(takes_part);
  const Op op = one_of(c, {Op::iadd, Op::iadd, Op::ixor, Op::imax, Op::umin});
  const Value total = apply(c, op, {b.load(cell(me)), b.load(cell(partner))});
  b.store(cell(me), total);
  b.end(active);
  barrier(c, MemoryKinds::shared);
  b.begin_continue(loop);
  write(c, stride, apply_constant(c, Op::ushr, read(c, stride), 1));
  b.end(loop);

  c.offer(b.load(cell(c.random.percent(50) ? b.word(0) : index_below(c, all))));
  if (c.scope().repeats) barrier(c, MemoryKinds::shared);
  return true;
}

}  // namespace lockstep::gen
