// Two ways to the same small piece of memory: two variables on one buffer, two descriptors or addresses, two indices,
// or a whole and its part. Accesses by the one way stand between two by the other, so whether a compiler may forward,
// merge or drop those depends on what it knows of aliasing alone.
#include "fuzz/gen/inductions.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Type small_type(Context& c, bool has_parts) {
  const Type scalar = some_numeric(c).scalar();
  if (!has_parts) return scalar;
  if (c.has(Feature::vectors) && c.random.percent(35)) return scalar.vector(2);
  return c.random.percent(60) ? c.module.types.array(scalar, 2) : some_aggregate(c, 3);
}

std::array<Value, 2> two_ways(Context& c) {
  std::array<Value, 2> ways{};
  if (c.random.percent(odds::memory::through_two_variables)) {
    const Field field = add_field(c, RecordKind::work, small_type(c, c.random.percent(50)));
    const uint32_t first = c.random.below(2);
    ways = {field_pointer_through(c, field, first), field_pointer_through(c, field, 1 - first)};
  } else {
    const Type type = small_type(c, true);
    const bool is_shared = c.has(Feature::shared_memory) && c.random.percent(40);
    const Object object = !is_shared && c.random.percent(60)
                              ? new_buffer_object(c, type)
                              : new_variable(c, type, is_shared ? ir::Space::shared : ir::Space::function);
    if (object.variable != ir::Variable::none) c.frame->objects.push_back(object);
    ways = {object_pointer(c, object), object_pointer(c, object)};
  }
  for (Value& way : ways) {
    while (pointee(c, way).components != 1 && c.random.percent(70)) way = step_into(c, way);
  }
  return ways;
}

void intervene(Context& c, Value pointer) {
  const uint32_t roll = c.random.below(12);
  if (roll < 3) {
    c.offer(load_stored(c, pointer));
  } else if (roll == 3 && takes_atomics(c, pointer)) {
    c.b().flagged(c.b().store(pointer, varying(c, ir::u32, 0)), ir::Flag::atomic);
  } else if (roll < 6 && takes_atomics(c, pointer)) {
    some_atomic(c, pointer);
  } else if (roll == 6 && c.has(Feature::ifs)) {
    only_if(c, condition(c), [&] { access(c, {.pointer = pointer}); });
  } else if (roll == 7 && c.has(Feature::loops) && 3 * c.scope().weight <= max_weight) {
    count_up_to(c, some_limit(c, 2), [&] { access(c, {.pointer = pointer}); });
  } else {
    overwrite(c, pointer);
  }
}

}  // namespace

bool aliased_accesses(Context& c, uint32_t room) {
  if (room < 12) return false;
  const auto [outer, inner] = two_ways(c);
  const Type type = c.module.types.value_type(pointee(c, outer));
  const bool begins_with_load = c.random.percent(35);
  const Value held = begins_with_load ? load_stored(c, outer) : storable(c, operand(c, type, 0));
  if (!begins_with_load) c.b().store(outer, held);
  for (uint32_t n = c.random.pick({1, 1, 1, 2}); n > 0; --n) intervene(c, inner);

  const uint32_t roll = c.random.below(10);
  if (roll < 6) {
    c.offer(load_stored(c, outer));
  } else if (roll < 8) {
    c.b().store(outer, held);
  } else {
    overwrite(c, outer);
  }
  if (begins_with_load) c.offer(held);
  return true;
}

}  // namespace lockstep::gen
