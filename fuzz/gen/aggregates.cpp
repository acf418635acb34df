// Arrays, structures and matrices as values. The floats in them are storable.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Value part_operand(Context& c, Type type) { return storable(c, operand(c, type, 0)); }

// Replaces a part at some depth.
Value with_new_part(Context& c, Value whole) {
  const uint32_t index = c.random.below(c.module.types.length(c.type(whole)));
  const Type part = c.module.types.element(c.type(whole), index);
  const bool deeper = part.is_aggregate() && c.random.percent(65);
  return c.b().insert(whole, deeper ? with_new_part(c, extract(c, whole, index)) : part_operand(c, part), index);
}

Value zeros(Context& c, Type type) {
  if (!type.is_aggregate()) return c.b().constant(type, 0);
  std::vector<Value> parts;
  for (uint32_t i = 0; i < c.module.types.length(type); ++i) parts.push_back(zeros(c, c.module.types.element(type, i)));
  return c.b().construct(type, parts);
}

Value reshaped(Context& c, Value whole) {
  const uint32_t roll = c.random.below(10);
  if (roll < 2) return rebuilt(c, whole);
  // The remaining form needs SPIR-V 1.4, and has no flag that would preserve a NaN.
  if (roll > 2 || c.profile.limits->abilities || c.profile.is_strict()) return with_new_part(c, whole);
  const Value other = operand(c, c.type(whole), 0);
  return c.b().select(condition(c), whole, other);
}

}  // namespace

Value extract(Context& c, Value aggregate, uint32_t index) {
  const Value part = c.b().extract(aggregate, index);
  return c.know(part, c.stored_facts(c.type(part)));
}

Value constant_aggregate(Context& c, Type type) {
  if (!type.is_aggregate()) return constant(c, type);
  if (c.random.percent(15)) return zeros(c, type);
  std::vector<Value> parts;
  for (uint32_t i = 0; i < c.module.types.length(type); ++i) {
    parts.push_back(constant_aggregate(c, c.module.types.element(type, i)));
  }
  return c.b().construct(type, parts);
}

Value rebuilt(Context& c, Value aggregate) {
  const Type type = c.type(aggregate);
  std::vector<Value> parts;
  for (uint32_t i = 0; i < c.module.types.length(type); ++i) {
    const Value part = extract(c, aggregate, i);
    parts.push_back(c.type(part).is_aggregate() && c.random.percent(30) ? rebuilt(c, part) : part);
  }
  if (c.random.percent(50)) {
    Value& changed = parts[c.random.below(parts.size())];
    const Value other = c.random.pick(parts);
    changed = c.type(other) == c.type(changed) && other != changed ? other : part_operand(c, c.type(changed));
  }
  if (c.random.percent(70)) return c.b().construct(type, parts);
  Value whole = c.random.percent(50) ? c.fn().undef(type) : constant_aggregate(c, type);
  for (uint32_t i = 0; i < parts.size(); ++i) whole = c.b().insert(whole, parts[i], i);
  return whole;
}

Value aggregate_operand(Context& c, Type type, unsigned depth) {
  const uint32_t length = c.module.types.length(type);
  if (depth > 0 && c.random.percent(30)) return c.share(with_new_part(c, operand(c, type, depth - 1)));
  if (length > 5 || (c.frame->handed == Value::none && c.random.percent(45))) return c.share(input(c, type));
  const bool by_inserts = c.random.percent(20);
  Value whole = by_inserts ? c.fn().undef(type) : Value::none;
  std::vector<Value> parts;
  for (uint32_t i = 0; i < length; ++i) {
    parts.push_back(part_operand(c, c.module.types.element(type, i)));
    if (by_inserts) whole = c.b().insert(whole, parts.back(), i);
  }
  return c.share(by_inserts ? whole : c.b().construct(type, parts));
}

bool reshape_aggregate(Context& c, uint32_t room) {
  if (room < 12) return false;
  const Type type = some_aggregate(c, 8);
  if (!type.is_aggregate()) return false;
  Value whole = operand(c, type, 0);
  for (uint32_t n = c.random.between(1, 3); n > 0; --n) whole = reshaped(c, whole);
  for (uint32_t n = 2; n > 0; --n) {
    Value part = whole;
    do {
      part = extract(c, part, c.random.below(c.module.types.length(c.type(part))));
    } while (c.type(part).is_aggregate() && c.random.percent(85));
    c.offer(part);
  }
  if (c.random.percent(40)) c.offer(whole);
  return true;
}

}  // namespace lockstep::gen
