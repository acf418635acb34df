// Atomics whose outcome does not depend on the order of the invocations: any on a cell of one's own, and on a common
// cell one commutative operation whose result goes unused.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr uint32_t cell_count = 4;

Op commutative_operation(Context& c) {
  return one_of(c, {Op::iadd, Op::iadd, Op::iadd, Op::imin, Op::imax, Op::umin, Op::umax, Op::iand, Op::ior, Op::ixor});
}

Value atomic(Context& c, Op combine, Value pointer) {
  const Type type = c.module.types.pointee(c.type(pointer));
  const bool counts = combine == Op::iadd && c.random.percent(35);
  Value amount =
      counts ? c.b().constant(type, c.random.pick<uint64_t>({1, 1, low_mask(type.bits)})) : operand(c, type, 0);
  if (combine == Op::iadd && !counts && c.random.percent(25)) amount = apply(c, Op::ineg, {amount});
  return c.b().emit({.op = Op::atomic, .type = type, .combine = combine}, {pointer, amount});
}

Value compare_exchange(Context& c, Value pointer) {
  const Type type = pointee(c, pointer);
  Value expected = c.b().load(pointer);
  if (c.random.percent(70)) expected = apply(c, Op::ixor, {expected, apply(c, Op::u2u, {index_below(c, 2)}, type)});
  return c.b().emit(Op::atomic_cmpxchg, type, {pointer, expected, operand(c, type, 0)});
}

Value some_cell(Context& c, Value cells) { return element_pointer(c, cells, some_index(c, cell_count)); }

Type cell_type(Context& c, std::string_view ability_for_64_bits) {
  return c.profile.has_integer(64) && c.profile.can(ability_for_64_bits) && c.random.percent(odds::sharing::wide_atomic)
             ? ir::u64
             : ir::u32;
}

}  // namespace

Value some_atomic(Context& c, Value pointer) {
  const uint32_t roll = c.random.below(10);
  if (roll < 2) return compare_exchange(c, pointer);
  return atomic(c, roll < 4 ? Op::mov : commutative_operation(c), pointer);
}

bool takes_atomics(const Context& c, Value pointer) {
  return c.has(Feature::atomics) && pointee(c, pointer) == ir::u32 && c.type(pointer).space >= ir::Space::shared;
}

ir::Flags some_atomicity(Context& c, Value pointer) {
  return takes_atomics(c, pointer) && c.random.percent(25) ? ir::Flag::atomic : 0;
}

bool own_atomic(Context& c, uint32_t) {
  const Type type = cell_type(c, "shaderBufferInt64Atomics");
  const Value array =
      object_pointer(c, type == ir::u32 ? new_words(c) : new_buffer_object(c, c.module.types.array(type, 2)));
  const Value cell = element_pointer(c, array, some_index(c, 2));
  // Atomic and plain accesses in any order, with at least one update.
  const uint32_t count = c.random.between(1, 5), update = c.random.below(count);
  for (uint32_t i = 0; i < count; ++i) {
    const ir::Flags flags = c.random.percent(40) ? ir::Flag::atomic : 0;
    if (i == update) {
      c.offer(some_atomic(c, cell));
    } else if (c.random.percent(55)) {
      c.b().flagged(c.b().store(cell, operand(c, type, 0)), flags);
    } else {
      c.offer(c.b().flagged(c.b().load(cell), flags));
    }
  }
  return true;
}

// Vulkan has only the exchange without an extension that few devices offer.
bool float_atomic(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = some_float(c);
  const bool portable = c.profile.rules == Rules::vulkan || c.profile.limits->abilities;
  if (type.bits == 16 || (portable && type.bits == 64) || !c.profile.can("shaderBufferFloat32Atomics")) return false;
  const Value cell = field_pointer(c, add_field(c, RecordKind::work, type, {Fill::Kind::small}));
  const Value old = small_operand(c, type), amount = small_operand(c, type);
  c.b().store(cell, old);
  const Op combine = portable ? Op::mov : one_of(c, {Op::mov, Op::fadd, Op::fadd, Op::fmin, Op::fmax});
  c.offer(c.know(c.b().emit({.op = Op::atomic, .type = type, .combine = combine}, {cell, amount}),
                 small_facts(c.facts(old).max, c.facts(old).scale)));
  return true;
}

bool contended_atomic(Context& c, uint32_t) {
  const Type type = cell_type(c, "shaderBufferInt64Atomics");
  const Field cells = add_field(c, RecordKind::counters, c.module.types.array(type, cell_count));
  const Op combine = commutative_operation(c);
  atomic(c, combine, some_cell(c, field_pointer(c, cells)));
  return true;
}

// Cells in shared memory are set, worked on and read, with barriers between.
bool shared_atomics(Context& c, uint32_t) {
  if (!c.is_uniform_flow() || c.scope().quiet || !c.has(Feature::atomics)) return false;
  ir::Builder& b = c.b();
  const Type type = cell_type(c, "shaderSharedInt64Atomics");
  const ir::Variable cells = shared_array(c, type, cell_count);
  const Value me = local_index(c);
  only_if(c, apply_constant(c, Op::ult, me, cell_count), [&] {
    const Value initial = operand(c, type, 0);
    b.store(element_pointer(c, b.deref_var(cells), me), initial);
  });
  b.barrier(ir::MemoryKinds::shared);
  if (c.random.percent(30)) {
    // One invocation alone may do anything.
    const Value chosen = uniform_below(c, 32);
    only_if(c, apply(c, Op::ieq, {me, chosen}), [&] { compare_exchange(c, some_cell(c, b.deref_var(cells))); });
  } else {
    const Op combine = commutative_operation(c);
    const auto contribute = [&] { atomic(c, combine, some_cell(c, b.deref_var(cells))); };
    if (c.random.percent(odds::sharing::conditional_atomic)) {
      only_if(c, condition(c), contribute);
    } else {
      contribute();
    }
  }
  b.barrier(ir::MemoryKinds::shared);
  c.offer(b.load(some_cell(c, b.deref_var(cells))));
  if (c.scope().repeats) b.barrier(ir::MemoryKinds::shared);
  return true;
}

}  // namespace lockstep::gen
