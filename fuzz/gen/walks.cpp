#include "fuzz/gen/walks.h"

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

Indexable new_indexable(Context& c, Type type) {
  const uint32_t length = c.module.types.length(type), roll = c.random.below(10);
  if (type.is_numeric() && roll < 5) {
    declare_local(c, type);
    return {.length = length, .vector = c.frame->locals.back()};
  }
  if (roll % 2 == 1 && !c.profile.draws() && !c.scope().quiet)
    return {length, object_pointer(c, new_buffer_object(c, type))};
  const bool is_shared =
      roll == 8 && c.has(Feature::shared_memory) && !c.scope().quiet && c.module.types.size(type) <= 32;
  c.frame->objects.push_back(new_variable(c, type, is_shared ? Space::shared : Space::function));
  return {length, object_pointer(c, c.frame->objects.back())};
}

// None if the way that is drawn into the object passes nothing that has an index.
std::optional<Indexable> indexable_within(Context& c, const Object& object) {
  Value pointer = object_pointer(c, object);
  while (pointee(c, pointer).components != 1) {
    const Type type = pointee(c, pointer);
    const bool is_structure = c.module.types.has_shape(type, ir::Shape::structure);
    if (!is_structure && (c.module.types.element(type, 0).components == 1 || c.random.percent(60)))
      return Indexable{c.module.types.length(type), pointer, object.writable};
    pointer = step_into(c, pointer);
  }
  return std::nullopt;
}

Type element_of(Context& c, const Indexable& subject) {
  const Type whole = subject.pointer != Value::none ? pointee(c, subject.pointer) : subject.vector.type;
  return c.module.types.value_type(c.module.types.element(whole, 0));
}

bool may_write(const Context& c, const Indexable& subject) {
  return subject.pointer == Value::none ||
         (subject.writable && (!c.scope().quiet || c.type(subject.pointer).space <= Space::private_));
}

Value get(Context& c, const Indexable& subject, Value index) {
  if (subject.pointer != Value::none) return load_stored(c, element_pointer(c, subject.pointer, index));
  return dynamic_component(c, read(c, subject.vector), index);
}

void put(Context& c, const Indexable& subject, Value index, Value element) {
  if (subject.pointer != Value::none) {
    c.b().store(element_pointer(c, subject.pointer, index), element);
  } else {
    write(c, subject.vector,
          c.b().emit(Op::insert_dynamic, subject.vector.type, {read(c, subject.vector), element, index}));
  }
}

void visit_at(Context& c, const Indexable& from, const Indexable& to, Value index) {
  const Type element = element_of(c, from);
  const uint32_t roll = c.random.below(10);
  if (from.pointer != Value::none && element.components != 1 && (roll < 6 || c.module.types.scalar_count(element) > 4))
    return access(c, {.pointer = element_pointer(c, from.pointer, index), .writable = from.writable});
  if (roll < 2 || !may_write(c, to)) return c.offer(get(c, from, index));
  const Value old = roll == 2 ? storable(c, varying(c, element, 0)) : get(c, from, index);
  const Value value = roll < 5 ? old : combined(c, old);
  // With another index, iterations depend on each other.
  put(c, to, c.random.percent(roll < 5 ? 65 : 30) ? index_below(c, to.length) : index, value);
}

}  // namespace

std::optional<Indexable> some_indexable(Context& c) {
  if (const Object* known = c.random.percent(40) ? some_object(c) : nullptr) {
    if (const std::optional<Indexable> found = indexable_within(c, Object(*known))) return found;
  }
  if (c.has(Feature::vectors) && (!c.has(Feature::arrays) || c.random.percent(30))) {
    const Type scalar = some_numeric(c).scalar();
    return new_indexable(c, scalar.vector(c.random.between(2, 4)));
  }
  if (!c.has(Feature::arrays)) return std::nullopt;
  const Type any = c.random.percent(25) ? some_aggregate(c, 8) : Type();
  if (any.is_aggregate() && !c.module.types.has_shape(any, ir::Shape::structure)) return new_indexable(c, any);
  const Type element = c.random.percent(60) ? some_integer(c) : some_numeric(c).scalar();
  return new_indexable(c, c.module.types.array(element, odds::loops::array_length.draw(c.random)));
}

Indexable another_like(Context& c, const Indexable& first) {
  const Type type = first.pointer != Value::none ? pointee(c, first.pointer) : first.vector.type;
  return c.module.types.scalar_count(type) > 8 ? first : new_indexable(c, c.module.types.value_type(type));
}

void visit_element(Context& c, const std::vector<Indexable>& subjects) {
  const Indexable &from = c.random.pick(subjects), &to = c.random.pick(subjects);
  const Value counter = c.scope().counter;
  if (counter == Value::none) return visit_at(c, from, to, index_below(c, from.length));
  if (c.facts(counter).max < from.length || !c.has(Feature::ifs) || c.random.percent(30))
    return visit_at(c, from, to, counted_index(c, from.length));
  // The loop runs past the end. A compiler that infers the trip count from the length is then wrong.
  only_if(c, apply_constant(c, Op::ult, counter, from.length), [&] { visit_at(c, from, to, counter); });
}

}  // namespace lockstep::gen
