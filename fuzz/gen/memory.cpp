#include "fuzz/gen/memory.h"

#include <algorithm>
#include <utility>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

Object constant_table(Context& c) {
  const Type element = some_integer(c);
  const Type type = c.module.types.array(element, odds::memory::constant_table_length.draw(c.random));
  Bytes contents(c.module.types.size(type));
  for (size_t at = 0; at < contents.size(); at += element.component_bytes()) {
    write_bytes(&contents[at], element.component_bytes(), input_integer(c.bulk, element.bits));
  }
  return {.variable = c.module.variables.add({.type = type, .space = Space::global, .contents = std::move(contents)}),
          .writable = false};
}

// A table with an entry for every value of a byte. SPIR-V has only signed indices, so the byte is widened first, and
// only a source language can say it in another way.
void look_up_byte(Context& c) {
  const Field table = add_field(c, RecordKind::common, c.module.types.array(some_integer(c), 256));
  const Value index = apply(c, Op::u2u, {varying(c, ir::u8, 1)}, ir::u32);
  c.offer(c.b().load(element_pointer(c, field_pointer(c, table), index)));
}

Type some_object_type(Context& c) {
  if (c.has(Feature::arrays) && c.random.percent(odds::memory::word_array)) {
    const uint32_t longest = c.random.percent(20) ? 40 : 24;
    return c.module.types.array(ir::u32, c.random.between(6, longest));
  }
  const bool is_large = c.random.percent(odds::memory::large_object);
  return some_aggregate(c,
                        (is_large ? odds::memory::large_object_scalars : odds::memory::object_scalars).draw(c.random));
}

}  // namespace

Type pointee(const Context& c, Value pointer) { return c.module.types.pointee(c.type(pointer)); }

Value step_into(Context& c, Value pointer) {
  const Type type = pointee(c, pointer);
  const uint32_t length = c.module.types.length(type);
  if (c.module.types.has_shape(type, ir::Shape::structure)) return c.b().deref_struct(pointer, c.random.below(length));
  const bool dynamic = indexes_at_run_time(c) || length > 12;
  const Type index_type = c.random.percent(15) ? some_integer(c) : ir::u32;
  if (!dynamic) return element_pointer(c, pointer, c.b().constant(index_type, c.random.below(length)));
  return element_pointer(c, pointer, apply(c, Op::u2u, {index_below(c, length)}, index_type));
}

Value some_part(Context& c, Value pointer) {
  while (true) {
    const Type type = pointee(c, pointer);
    const bool is_large = type.is_aggregate() && c.module.types.scalar_count(type) > 6;
    uint32_t deeper_percent = type.components > 1 ? 35 : 0;
    if (type.is_aggregate()) deeper_percent = 90;
    if (!is_large && !c.random.percent(deeper_percent)) return pointer;
    pointer = step_into(c, pointer);
  }
}

const Object* some_object(Context& c) {
  const std::vector<Object>& own = c.frame->objects;
  if (!own.empty() && (c.globals.empty() || c.random.percent(65)))
    return c.random.percent(40) ? &own.back() : &c.random.pick(own);
  return c.globals.empty() ? nullptr : &c.random.pick(c.globals);
}

void overwrite(Context& c, Value pointer) {
  c.b().store(pointer, storable(c, varying(c, c.module.types.value_type(pointee(c, pointer)), 0)));
}

Value element_pointer(Context& c, Value pointer, Value index) {
  return c.b().flagged(c.b().deref_array(pointer, index), c.profile.is_opencl() ? 0 : ir::Flag::partial);
}

Value in_same_workgroup(Context& c, Value local) {
  if (c.profile.group_count() == 1) return local;
  return apply(c, Op::iadd, {apply(c, Op::isub, {global_index(c), local_index(c)}), local});
}

Value object_pointer(Context& c, const Object& object) {
  if (object.pointer != Value::none) return object.pointer;
  const bool anyones = !object.exclusive && !object.writable;
  Value owner = anyones ? index_below(c, c.profile.invocations()) : Value::none;
  if (object.variable == ir::Variable::none) {
    if (anyones) owner = in_same_workgroup(c, owner);
    return field_pointer(c, object.field, owner);
  }
  const Value whole = c.b().deref_var(object.variable);
  if (c.type(whole).space != Space::shared) return whole;
  return element_pointer(c, whole, anyones ? owner : local_index(c));
}

Value load_stored(Context& c, Value pointer) {
  const Value loaded = c.b().load(pointer);
  return c.know(loaded, c.stored_facts(c.type(loaded)));
}

ir::Variable shared_array(Context& c, Type element, uint32_t length) {
  return c.module.variables.add({.type = c.module.types.array(element, length), .space = Space::shared});
}

Object new_variable(Context& c, Type type, Space space) {
  const ir::FunctionId owner = space == Space::function ? c.frame->id : ir::FunctionId::none;
  const Object object{.variable = space == Space::shared
                                      ? shared_array(c, type, c.profile.invocations())
                                      : c.module.variables.add({.type = type, .space = space, .owner = owner})};
  const uint32_t length = type.is_aggregate() ? c.module.types.length(type) : 0;
  if (length != 0 && length <= 4 && c.random.percent(40)) {
    for (uint32_t i = 0; i < length; ++i) {
      const Value part = storable(c, operand(c, c.module.types.element(type, i), 0));
      c.b().store(c.b().deref_element(object_pointer(c, object), i), part);
    }
  } else {
    const Value initial = length > 5 ? constant_aggregate(c, type) : storable(c, operand(c, type, 0));
    c.b().store(object_pointer(c, object), initial);
  }
  return object;
}

Object new_buffer_object(Context& c, Type type) {
  if (c.profile.draws()) return new_variable(c, type, Space::function);
  RecordKind kind = RecordKind::work;
  if (c.has(Feature::device_addresses) && c.random.percent(odds::memory::by_address)) kind = RecordKind::addressed;
  if (c.has(Feature::descriptor_arrays) && c.random.percent(odds::memory::in_descriptor_array))
    kind = RecordKind::banks;
  return {.field = add_field(c, kind, type)};
}

void access(Context& c, const Object& object) {
  const Value pointer = some_part(c, object_pointer(c, object));
  const Type type = c.module.types.value_type(pointee(c, pointer));
  const bool is_local = c.type(pointer).space <= Space::private_;
  if (!object.writable || (c.scope().quiet && !is_local) || c.random.percent(odds::memory::load))
    return c.offer(load_stored(c, pointer));
  // Something is made from the old contents, and used only once they are gone.
  if (type.is_numeric() && c.frame->handed == Value::none && c.random.percent(odds::memory::outlives_store)) {
    const Value replacement = storable(c, varying(c, type, 0));
    c.frame->handed = load_stored(c, pointer);
    const Value made = expression(c, c.random.percent(60) ? type : some_numeric(c), 0);
    const Value unused = std::exchange(c.frame->handed, Value::none);
    c.b().store(pointer, replacement);
    if (unused != Value::none) c.offer(unused);
    return c.offer(made);
  }
  const bool updates = type.is_numeric() && c.random.percent(odds::memory::update);
  c.b().store(pointer, updates ? combined(c, load_stored(c, pointer)) : storable(c, varying(c, type, 1)));
}

void offer_contents(Context& c, const Object& object) {
  if (object.variable == ir::Variable::none || !object.writable || !object.exclusive || !object.observed) return;
  const Value pointer = object_pointer(c, object);
  if (c.module.types.scalar_count(pointee(c, pointer)) <= 12 && !c.scope().quiet)
    return c.offer(load_stored(c, pointer));
  for (int i = 0; i < 2; ++i) c.offer(load_stored(c, some_part(c, pointer)));
}

bool declare_object(Context& c, uint32_t room) {
  if (room < 20 || c.frame->objects.size() + c.globals.size() >= odds::memory::ample_objects) return false;
  if (c.profile.limits->starts_from_glsl && c.has(Feature::int8)) look_up_byte(c);
  const Type type = some_object_type(c);
  Object object;
  // A large structure takes many instructions to fill, unless it lies in a buffer.
  const bool is_dear = c.module.types.scalar_count(type) > 12 && c.module.types.element(type, 0) != ir::u32;
  const uint32_t roll = c.random.below(is_dear && c.random.percent(70) ? 5 : 10);
  if (roll < 2 && c.profile.is_opencl()) {
    object = constant_table(c);
  } else if (roll < 2) {
    object = {.field = add_field(c, c.has(Feature::uniform_buffers) ? RecordKind::uniform : RecordKind::input, type),
              .writable = false};
  } else if (roll < 5 || ((c.has(Feature::device_addresses) || c.has(Feature::descriptor_arrays)) && roll < 8)) {
    object = new_buffer_object(c, type);
  } else {
    object = new_variable(c, type, roll == 9 && c.has(Feature::shared_memory) ? Space::shared : Space::function);
  }
  object.observed = c.random.percent(odds::memory::observed);
  if (object.variable == ir::Variable::none) {
    c.globals.push_back(object);
  } else {
    c.frame->objects.push_back(object);
  }
  access(c, object);
  return true;
}

bool access_object(Context& c, uint32_t) {
  const Object* object = some_object(c);
  if (object != nullptr) access(c, Object(*object));
  return object != nullptr;
}

// One invocation of the whole dispatch has a fixed place in a buffer to itself.
bool lone_writer(Context& c, uint32_t) {
  if (c.profile.draws()) return false;
  const Object object{.field = add_field(c, RecordKind::counters, some_aggregate(c, c.random.between(1, 6)))};
  const uint32_t chosen = c.random.percent(50) ? 0 : c.random.below(c.profile.invocations());
  only_if(c, apply_constant(c, Op::ieq, global_index(c), chosen), [&] {
    for (uint32_t left = c.random.between(1, 4); left != 0; --left) access(c, object);
  });
  return true;
}

// A large array that starts as zeros and is used in a few places, as a histogram is.
bool sparse_table(Context& c, uint32_t) {
  const Type scalar = some_integer(c);
  const unsigned components = c.has(Feature::vectors) ? c.random.pick({1U, 1U, 2U, 3U, 4U}) : 1;
  const uint32_t scalars = odds::memory::sparse_table_length.draw(c.random);
  const Type element = scalar.vector(components), type = c.module.types.array(element, scalars / components);
  const Object table{.variable =
                         c.module.variables.add({.type = type, .space = Space::function, .owner = c.frame->id})};
  const Value initial =
      c.b().construct(type, std::vector<Value>(c.module.types.length(type), c.b().constant(element, 0)));
  c.b().store(object_pointer(c, table), initial);
  for (uint32_t left = c.random.between(1, 3); left != 0; --left) access(c, table);
  offer_contents(c, table);
  return true;
}

// Memory is written, used inside a loop or a branch, and then overwritten, read or abandoned. Whether the first write
// is needed, and whether a load can leave the construct, then depends on its inside alone.
bool memory_across_construct(Context& c, uint32_t room) {
  if (c.scope().quiet || room < 30) return false;
  Nested nested(c);
  const Object* known = c.random.percent(50) ? some_object(c) : nullptr;
  Object focus;
  const uint32_t length = c.random.between(2, 4);
  if (known != nullptr && known->writable && known->exclusive) {
    focus = {.pointer = some_part(c, object_pointer(c, Object(*known)))};
    overwrite(c, focus.pointer);
  } else if (c.random.percent(35)) {
    focus = {.pointer = object_pointer(c, new_buffer_object(c, some_numeric(c)))};
    overwrite(c, focus.pointer);
  } else {
    focus = new_variable(c, c.has(Feature::arrays) ? c.module.types.array(some_integer(c), length) : some_numeric(c),
                         Space::function);
  }
  focus.writable = c.random.percent(40);
  c.scope().focus = focus;
  const uint32_t inner = std::min(room, 60U);
  const bool looped = c.has(Feature::loops) && c.random.percent(odds::memory::across_loop) && loop(c, inner);
  if (!looped && c.has(Feature::ifs)) branch(c, inner);
  if (focus.pointer != Value::none && c.random.percent(65)) {
    overwrite(c, focus.pointer);
  } else if (!looped || c.random.percent(35)) {
    access(c, focus);
  }
  nested.close();
  return true;
}

}  // namespace lockstep::gen
