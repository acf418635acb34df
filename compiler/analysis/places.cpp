#include "compiler/analysis/places.h"

#include <numeric>

#include "compiler/ir/query.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

constexpr int64_t max_constant_index = int64_t{1} << 28;  // Keeps sums of offsets far from overflow.

std::optional<int64_t> small_constant(const Function& fn, Value id) {
  const std::optional<uint64_t> bits = constant_component(fn, id);
  if (!bits) return std::nullopt;
  const int64_t value = sign_extend(*bits, fn.type(id).bits);
  return value > -max_constant_index && value < max_constant_index ? std::optional(value) : std::nullopt;
}

// The MemoryKinds bit under which other invocations can see the space; 0 if none can write or read what this one does.
uint8_t memory_kind(Space space) {
  if (is_per_invocation(space)) return 0;
  return space == Space::shared ? MemoryKinds::shared : MemoryKinds::buffers;
}

void add_dynamic_step(const Module& module, const Function& fn, Value deref, uint32_t stride, Place& place) {
  const uint32_t length = module.types.length(module.types.pointee(fn.type(fn.operand(deref, 0))));
  // Without the promise, a[0][i] may be an element of a[1].
  const bool is_bounded = fn.op(deref) == Op::deref_wildcard ||
                          (fn.op(deref) == Op::deref_array && fn[deref].has(Flag::partial) && length != 0);
  if (place.anchor == Value::none) place.anchor = deref;
  place.period = std::gcd(place.period, uint64_t{stride});
  place.reach =
      is_bounded && place.reach != Place::unbounded ? place.reach + uint64_t{length - 1} * stride : Place::unbounded;
}

Place place_of_lowered(const Module& module, const Function& fn, Value id) {
  const Type type = fn.type(fn.op(id) == Op::store_at ? fn.operand(id, 1) : id);
  Place place{.space = fn[id].space, .size = module.types.size(type), .type = type};
  place.resource = static_cast<uint32_t>(fn[id].imm);
  Value address = fn.operand(id, 0);
  if (const auto constant = small_constant(fn, address)) {
    place.offset = *constant;
    return place;
  }
  if (fn.op(address) == Op::iadd && is_plain(fn, fn.src(address, 0), 1) && is_plain(fn, fn.src(address, 1), 1)) {
    if (const auto constant = small_constant(fn, fn.operand(address, 1))) {
      place.offset = *constant;
      address = fn.operand(address, 0);
    }
  }
  place.pointer = address;
  return place;
}

bool same_root(const Place& a, const Place& b) {
  return a.space == b.space && a.variable == b.variable && a.resource == b.resource && a.pointer == b.pointer;
}

bool roots_may_overlap(const Module& module, const Place& a, const Place& b) {
  if (memory_kind(a.space) != memory_kind(b.space)) return false;
  if (a.variable == Variable::none || b.variable == Variable::none) return true;
  const VariableData &first = module.variables[a.variable], &second = module.variables[b.variable];
  const bool are_bound = a.space == Space::storage && b.space == Space::storage;
  return (first.aliased && second.aliased) ||
         (are_bound && first.resource.set == second.resource.set && first.resource.binding == second.resource.binding);
}

bool ranges_overlap(int64_t a, uint64_t a_size, int64_t b, uint64_t b_size) {
  return a <= b ? static_cast<uint64_t>(b - a) < a_size : static_cast<uint64_t>(a - b) < b_size;
}

}  // namespace

Step step_of(const Module& module, const Function& fn, Value deref) {
  const Type parent = module.types.pointee(fn.type(fn.operand(deref, 0)));
  const Instr& instr = fn[deref];
  if (instr.op == Op::deref_struct) return {.offset = module.types.offset(parent, static_cast<uint32_t>(instr.imm))};
  const uint32_t stride = instr.op == Op::deref_offset ? static_cast<uint32_t>(instr.imm) : module.types.stride(parent);
  if (instr.op == Op::deref_wildcard) return {.stride = stride};
  const Value index = fn.operand(deref, 1);
  if (const auto constant = small_constant(fn, index)) return {.offset = *constant * stride};
  return {.index = index, .stride = stride};
}

Place place_of_pointer(const Module& module, const Function& fn, Value pointer) {
  const Type type = module.types.pointee(fn.type(pointer));
  Place place{.space = fn.type(pointer).space, .size = module.types.size(type), .type = type};
  for (; is_deref(fn.op(pointer)); pointer = fn.operand(pointer, 0)) {
    if (fn.op(pointer) == Op::deref_var) {
      place.variable = fn[pointer].variable();
      if (fn[pointer].num_srcs == 0) return place;
      if (place.anchor == Value::none) place.anchor = pointer;
      if (module.variables[place.variable].aliased) {  // Two descriptors may be bound at any distance.
        place.period = 1;
        place.reach = Place::unbounded;
      }
      return place;
    }
    if (fn.op(pointer) == Op::deref_cast) {
      if (fn.type(fn.operand(pointer, 0)).space != place.space) break;
      continue;
    }
    const Step step = step_of(module, fn, pointer);
    place.offset += step.offset;
    if (step.stride != 0) add_dynamic_step(module, fn, pointer, step.stride, place);
  }
  place.pointer = pointer;
  return place;
}

Place place_of_variable(const Module& module, Variable variable) {
  const VariableData& data = module.variables[variable];
  return {.space = data.space, .variable = variable, .size = module.types.size(data.type), .type = data.type};
}

std::optional<Place> place_read(const Module& module, const Function& fn, Value id) {
  const Op op = fn.op(id);
  if (op < Op::load || op > Op::atomic_cmpxchg_at || op == Op::store || op == Op::store_at) return std::nullopt;
  if (op >= Op::load_at) return place_of_lowered(module, fn, id);
  return place_of_pointer(module, fn, fn.operand(id, op == Op::copy ? 1 : 0));
}

std::optional<Place> place_written(const Module& module, const Function& fn, Value id) {
  const Op op = fn.op(id);
  if (op < Op::store || op > Op::atomic_cmpxchg_at || op == Op::load_at) return std::nullopt;
  return op >= Op::load_at ? place_of_lowered(module, fn, id) : place_of_pointer(module, fn, fn.operand(id, 0));
}

bool may_overlap(const Module& module, const Place& a, const Place& b) {
  if (!same_root(a, b)) return roots_may_overlap(module, a, b);
  if (a.anchor == Value::none && b.anchor == Value::none) return ranges_overlap(a.offset, a.size, b.offset, b.size);
  const bool are_bounded = a.reach != Place::unbounded && b.reach != Place::unbounded;
  if (are_bounded && !ranges_overlap(a.offset, a.reach + a.size, b.offset, b.reach + b.size)) return false;
  // s[i].x and s[j].y: different bytes of whichever elements.
  const auto period = static_cast<int64_t>(std::gcd(a.period, b.period));
  if (period == 0) return true;
  const int64_t distance = ((b.offset - a.offset) % period + period) % period;
  return distance < a.size || period - distance < b.size;
}

bool covers(const Place& outer, const Place& inner) {
  if (!same_root(outer, inner) || inner.offset < outer.offset) return false;
  const bool has_same_part = outer.anchor == inner.anchor;
  if (!has_same_part && (outer.anchor != Value::none || inner.reach == Place::unbounded)) return false;
  return static_cast<uint64_t>(inner.offset - outer.offset) + (has_same_part ? 0 : inner.reach) + inner.size <=
         outer.size;
}

bool is_in_bounds(const Module& module, const Place& place) {
  return place.is_direct() && covers(place_of_variable(module, place.variable), place);
}

bool synchronizes(const Instr& instr, const Place& place) {
  if (instr.op == Op::call) return true;
  // The stores that follow a discard may never happen, and a texel buffer may be a view of any other.
  if (instr.op == Op::discard || instr.op == Op::demote || (instr.op >= Op::image_load && is_graphics(instr.op))) {
    return memory_kind(place.space) != 0;
  }
  if (instr.op == Op::memory_barrier) return (instr.mode & memory_kind(place.space)) != 0;
  // A barrier also orders the kinds of any memory barrier that came before it.
  return (instr.op == Op::barrier || instr.op == Op::subgroup_barrier) && memory_kind(place.space) != 0;
}

}  // namespace lockstep::analysis
