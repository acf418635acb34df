// Swizzles, construction, dynamic components and reductions.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Value swizzle(Context& c, Value vector, unsigned components) {
  ir::Src src(vector);
  for (unsigned i = 0; i < components; ++i) src.set_component(i, c.random.below(c.type(vector).components));
  return c.know(c.b().read(src, components), c.facts(vector));
}

// Putting small floats of different scales side by side can make a bound that no longer fits.
Facts joined(Context& c, Value& a, Value& b) {
  const Type type = c.type(a);
  Facts facts = either(c.facts(a), c.facts(b));
  if (!type.is_float() || fits(c, facts, type.bits)) return facts;
  if (c.profile.is_strict()) return {.raw = facts.raw};
  a = storable(c, a);
  b = storable(c, b);
  return storage_bound(type.bits);
}

Value shuffle_of_two(Context& c, Value a, Type type) {
  Value b = operand(c, type.vector(some_width(c)), 0);
  const Facts facts = joined(c, a, b);
  std::vector<ir::Src> components;
  for (unsigned i = 0; i < type.components; ++i) {
    const Value from = i == 0 || (i > 1 && c.random.percent(50)) ? a : b;
    components.push_back(ir::Src(from).channel(c.random.below(c.type(from).components)));
  }
  return c.know(c.b().vec(components), facts);
}

// The whole of a vector with more after it or ahead of it.
Value lengthened(Context& c, Value vector) {
  const Type type = c.type(vector);
  Value more = operand(c, type.vector(c.random.between(1, 4U - type.components)), 0);
  const Facts facts = joined(c, vector, more);
  if (c.random.percent(50)) std::swap(vector, more);
  std::vector<ir::Src> components;
  for (Value part : {vector, more}) {
    for (unsigned i = 0; i < c.type(part).components; ++i) components.push_back(ir::Src(part).channel(i));
  }
  return c.know(c.b().vec(components), facts);
}

// By way of a vector with an undefined component, which is then overwritten or left out.
Value through_a_gap(Context& c, Value vector) {
  const Type type = c.type(vector);
  const unsigned gap = c.random.below(type.components);
  std::vector<ir::Src> components;
  for (unsigned i = 0; i < type.components; ++i) {
    components.push_back(i == gap ? ir::Src(c.fn().undef(type.scalar()))
                                  : ir::Src(vector).channel(c.random.below(type.components)));
  }
  ir::Src partial(c.b().vec(components));
  if (c.random.percent(50))
    return c.know(c.b().insert(partial.value, c.b().component(vector, gap), gap), c.facts(vector));
  partial.set_component(gap, (gap + 1) % type.components);
  return c.know(c.b().read(partial, type.components), c.facts(vector));
}

Value with_new_component(Context& c, Value vector, unsigned depth) {
  const Type type = c.type(vector);
  const uint32_t position = c.random.below(type.components);
  const bool negates = !type.is_bool() && c.random.percent(35);
  const Op sign_change = type.is_float() ? one_of(c, {Op::fneg, Op::fneg, Op::fabs}) : Op::ineg;
  Value element = negates ? apply(c, sign_change, {component(c, vector, position)}) : operand(c, type.scalar(), depth);
  Facts facts = joined(c, vector, element);
  if (negates || !indexes_at_run_time(c)) return c.know(c.b().insert(vector, element, position), facts);
  facts.uniform = false;
  return c.know(c.b().emit(Op::insert_dynamic, type, {vector, element, index_below(c, type.components)}), facts);
}

// OpenCL lets its `dot` err even on small integers, so there the pool gets the products and their sum.
Value exact_dot(Context& c, Value left, Value right) {
  ir::Builder& b = c.b();
  if (c.profile.rules != Rules::opencl) return b.reduction(Op::fdot, left, right);
  const Value products = b.alu(Op::fmul, left, right);
  Value sum = b.component(products, 0);
  for (unsigned i = 1; i < c.type(left).components; ++i) sum = b.alu(Op::fadd, sum, b.component(products, i));
  return sum;
}

Value dot_product(Context& c, Type type) {
  const Value left = small_operand(c, type);
  const Value right = c.random.percent(25) ? swizzle(c, left, type.components) : small_operand(c, type);
  const Facts facts = sum_of(type.components, product(c.facts(left), c.facts(right)));
  LOCKSTEP_CHECK(fits(c, facts, type.bits));
  const Value first = c.know(exact_dot(c, left, right), facts);
  const uint32_t roll = c.random.below(10);
  if (roll < 3) return first;
  if (roll < 7) return apply(c, one_of(c, {Op::fabs, Op::fneg, Op::fsat}), {first});
  // A second one that differs in a single component of the swizzle.
  ir::Src changed(left);
  const unsigned position = c.random.between(1, type.components - 1U);
  changed.set_component(position, c.random.below(position));
  const Value other = exact_dot(c, c.b().read(changed, type.components), right);
  return apply(c, Op::fsub, {first, c.know(other, facts)});
}

}  // namespace

Value component(Context& c, Value vector, unsigned i) { return c.know(c.b().component(vector, i), c.facts(vector)); }

Value dynamic_component(Context& c, Value vector, Value index) {
  Facts facts = c.facts(vector);
  facts.uniform = false;
  return c.know(c.b().emit(Op::extract_dynamic, c.type(vector).scalar(), {vector, index}), facts);
}

Value gather(Context& c, const std::vector<Value>& components) {
  const Type type = c.type(components[0]);
  Facts facts = c.facts(components[0]);
  for (Value each : components) facts = either(facts, c.facts(each));
  if (!type.is_float() || fits(c, facts, type.bits)) return c.know(c.b().vec(components), facts);
  std::vector<Value> stored;
  for (Value each : components) stored.push_back(storable(c, each));
  return c.know(c.b().vec(stored), c.stored_facts(type));
}

bool dot(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type scalar = some_float(c);
  c.offer(dot_product(c, scalar.vector(c.random.between(2, 4))));
  return true;
}

// Components move from vector to vector, and in the end only some may be wanted.
bool reshuffle(Context& c, uint32_t) {
  const Type scalar = some_numeric(c).scalar();
  Value vector = operand(c, scalar.vector(some_width(c)), 1);
  for (uint32_t n = c.random.between(1, 4); n > 0; --n) {
    const uint32_t roll = c.random.below(8);
    if (roll < 2) {
      vector = swizzle(c, vector, some_width(c));
    } else if (roll < 4) {
      vector = shuffle_of_two(c, vector, scalar.vector(some_width(c)));
    } else if (roll == 4) {
      vector = through_a_gap(c, vector);
    } else {
      vector = roll == 5 && c.type(vector).components < 4 ? lengthened(c, vector) : with_new_component(c, vector, 0);
    }
    if (c.random.percent(20)) c.share(vector);
  }
  c.offer(c.random.percent(50) ? vector : component(c, vector, c.random.below(c.type(vector).components)));
  return true;
}

// The bits of a number as several narrower ones, or the other way round.
bool repack(Context& c, uint32_t) {
  const Type first = some_integer(c), second = some_integer(c);
  const Type wide = first.bits > second.bits ? first : second, narrow = first.bits > second.bits ? second : first;
  const unsigned pieces = wide.bits / narrow.bits;
  if (pieces != 2 && pieces != 4) return false;
  const unsigned count = pieces == 2 ? c.random.between(1, 2) : 1;
  Type from = wide.vector(count), to = narrow.vector(count * pieces);
  if (c.random.percent(50)) std::swap(from, to);
  c.offer(reinterpret(c, c.random.percent(50) ? constant(c, from) : varying(c, from, 0), to));
  return true;
}

Value assembled_vector(Context& c, Type type, unsigned depth) {
  switch (c.random.below(5)) {
    case 0:
      return swizzle(c, varying(c, type.vector(c.random.percent(20) ? 1 : some_width(c)), depth), type.components);
    case 1: return shuffle_of_two(c, varying(c, type, depth), type);
    case 2: return with_new_component(c, varying(c, type, depth), depth);
    default: break;
  }
  if (type.components > 4) return Value::none;
  std::vector<Value> components{varying(c, type.scalar(), depth)};
  while (components.size() < type.components) components.push_back(operand(c, type.scalar(), 0));
  return gather(c, components);
}

Value reduced_vector(Context& c, Type scalar, unsigned depth) {
  const Type type = scalar.vector(some_width(c));
  if (scalar.is_float() && type.components <= 4 && c.random.percent(40)) return dot_product(c, type);
  const Value vector = varying(c, type, depth);
  if (scalar.is_bool() && c.random.percent(75)) return c.b().reduction(one_of(c, {Op::all, Op::any}), vector);
  if (!indexes_at_run_time(c)) return component(c, vector, c.random.below(type.components));
  return dynamic_component(c, vector, index_below(c, type.components));
}

}  // namespace lockstep::gen
