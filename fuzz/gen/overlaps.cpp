// Accesses close together that may or may not overlap, and copies whose two ends go their own ways. All the memory
// belongs to the invocation.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

constexpr uint32_t neighbours = 3;

Object some_array(Context& c) {
  if (c.random.percent(50)) return new_words(c);
  const Type element = some_numeric(c);
  const Type type = c.module.types.array(element.components > 4 ? element.scalar() : element, neighbours + 1);
  if (c.random.percent(55)) return new_buffer_object(c, type);
  const bool is_shared = element.components == 1 && c.has(Feature::shared_memory) && c.random.percent(50);
  c.frame->objects.push_back(new_variable(c, type, is_shared ? Space::shared : Space::function));
  return c.frame->objects.back();
}

// Loads and stores of a few neighbouring elements, with now and then something between them that a compiler must
// respect.
class Run {
 public:
  explicit Run(Context& c) : c_(c), array_(some_array(c)), whole_(object_pointer(c, array_)) {
    length_ = c.module.types.length(pointee(c, whole_));
    first_ = c.random.percent(35) ? index_below(c, length_ - neighbours + 1)
                                  : c.b().word(c.random.below(length_ - neighbours + 1));
    if (c.fn().op(first_) != Op::constant && c.random.percent(odds::memory::base_outside)) {
      bias_ = c.random.pick({1U, 2U, 0U - 1, 1U << 30, 1U << 31});
      first_ = apply_constant(c, Op::isub, first_, bias_);
    }
  }

  void add_access() { add_access(some_pointer()); }

  // What a compiler would make one wide access of, if nothing stood between.
  void add_row() {
    std::vector<uint32_t> steps{0, 1, 2};
    steps.resize(c_.random.between(2, neighbours));
    if (c_.random.percent(40)) c_.random.shuffle(steps);
    const bool stores = c_.random.percent(55);
    for (const uint32_t step : steps) {
      if (step != steps[0] && c_.random.percent(odds::memory::intruder))
        add_access(c_.random.percent(65) ? element_pointer(c_, whole_, index_below(c_, length_)) : some_pointer());
      const Value pointer = pointers_.emplace_back(element_pointer(c_, whole_, neighbour(step)));
      stores ? store(pointer) : c_.offer(load_stored(c_, pointer));
    }
  }

 private:
  void add_access(Value pointer) {
    const uint32_t roll = c_.random.below(20);
    if (roll < 7) {
      const ir::Flags flags = some_atomicity(c_, pointer);
      values_.push_back(c_.b().flagged(load_stored(c_, pointer), flags));
      c_.offer(values_.back());
    } else if (roll < 11 && takes_atomics(c_, pointer)) {
      const Value old = some_atomic(c_, pointer);
      if (c_.random.percent(50)) c_.offer(old);
    } else if (roll == 11 && c_.has(Feature::ifs)) {
      only_if(c_, condition(c_), [&] { overwrite(c_, pointer); });
    } else if (roll == 12) {
      const Value from = some_pointer();
      if (c_.type(from) == c_.type(pointer)) c_.b().store(pointer, load_stored(c_, from));
    } else {
      store(pointer);
    }
    if (!c_.profile.is_opencl() && c_.random.percent(6)) {
      c_.b().emit({.op = Op::memory_barrier, .mode = static_cast<uint8_t>(c_.random.between(1, ir::MemoryKinds::all))});
    }
  }

  Value neighbour(uint32_t step) {
    if (c_.fn().op(first_) == Op::constant) return c_.b().word(static_cast<uint32_t>(c_.fn()[first_].imm) + step);
    return step + bias_ == 0 ? first_ : apply_constant(c_, Op::iadd, first_, step + bias_);
  }

  Value some_pointer() {
    if (!pointers_.empty() && c_.random.percent(45)) return c_.random.pick(pointers_);
    // A pointer that is built afresh may go through another variable or descriptor that aliases the first.
    const Value whole = c_.random.percent(50) ? whole_ : object_pointer(c_, array_);
    pointers_.push_back(element_pointer(
        c_, whole, c_.random.percent(15) ? index_below(c_, length_) : neighbour(c_.random.below(neighbours))));
    if (pointee(c_, pointers_.back()).components > 1 && c_.random.percent(50))
      pointers_.push_back(step_into(c_, pointers_.back()));
    return pointers_.back();
  }

  // Sometimes stores a value that the memory held earlier, which tempts a compiler to drop the store.
  void store(Value pointer) {
    const Type type = pointee(c_, pointer);
    Value value = !values_.empty() && c_.random.percent(25) ? c_.random.pick(values_) : Value::none;
    if (c_.type(value) != type) value = storable(c_, operand(c_, type, 0));
    const ir::Flags flags = some_atomicity(c_, pointer);
    c_.b().flagged(c_.b().store(pointer, value), flags);
    values_.push_back(value);
  }

  Context& c_;
  const Object array_;
  const Value whole_;
  uint32_t length_ = 0;
  uint32_t bias_ = 0;  // By which `first_` falls short, so that it may be no valid index itself.
  Value first_ = Value::none;
  std::vector<Value> pointers_, values_;
};

// Each element is written, but one may come from its neighbour.
void copy_elements(Context& c, Value to, Value from) {
  const uint32_t length = c.module.types.length(pointee(c, to));
  const uint32_t stray = c.random.below(4 * length);
  for (uint32_t i = 0; i < length; ++i) {
    const Value element = c.b().load(c.b().deref_element(from, i == stray ? (i + 1) % length : i));
    c.b().store(c.b().deref_element(to, i), element);
  }
}

void assign_whole(Context& c, Value to, Value from) {
  const Type type = pointee(c, to);
  const bool is_array = c.module.types.has_shape(type, ir::Shape::array);
  const uint32_t roll = c.random.below(10);
  if (roll < 2 && is_array) {
    c.b().emit(Op::copy, ir::no_type, {c.b().deref_wildcard(to), c.b().deref_wildcard(from)});
  } else if (roll < 4 && is_array && c.module.types.length(type) <= 5) {
    copy_elements(c, to, from);
  } else if (roll == 4 && type.is_aggregate()) {
    c.b().store(to, rebuilt(c, c.b().load(from)));
  } else {
    c.b().emit(Op::copy, ir::no_type, {to, from});
  }
}

}  // namespace

bool overlapping_accesses(Context& c, uint32_t room) {
  if (room < 12) return false;
  Run run(c);
  const bool has_row = c.random.percent(odds::memory::in_a_row);
  if (has_row) run.add_row();
  for (uint32_t n = has_row ? c.random.between(0, 2) : c.random.between(3, 7); n > 0; --n) run.add_access();
  return true;
}

// A whole aggregate into a new variable, and perhaps back after a change.
bool copy_object(Context& c, uint32_t room) {
  const Object* found = room < 20 ? nullptr : some_object(c);
  if (found == nullptr) return false;
  const Object original = *found;
  Value from = object_pointer(c, original);
  const uint32_t most_scalars = c.random.percent(15) ? 48 : 12;
  while (pointee(c, from).is_aggregate() &&
         (c.module.types.scalar_count(pointee(c, from)) > most_scalars || c.random.percent(25))) {
    from = step_into(c, from);
  }
  const Type type = c.module.types.value_type(pointee(c, from));
  const Object copy{.variable = c.module.variables.add({.type = type, .space = Space::function, .owner = c.frame->id})};
  assign_whole(c, object_pointer(c, copy), from);
  c.frame->objects.push_back(copy);
  if (original.writable && c.random.percent(40)) {
    overwrite(c, some_part(c, from));
    c.offer(load_stored(c, some_part(c, object_pointer(c, copy))));
  } else {
    access(c, c.random.percent(50) ? copy : original);
  }
  if (original.writable && c.random.percent(40)) assign_whole(c, from, object_pointer(c, copy));
  return true;
}

}  // namespace lockstep::gen
