// Constants. Many derive from one just before, since rewrites ask how two constants relate.
#include <algorithm>
#include <cmath>

#include "compiler/ir/floats.h"
#include "fuzz/gen/contents.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr size_t recent_constants = 3;

// One of the latest of that kind of number.
std::optional<uint64_t> recent(Context& c, Type type) {
  if (c.constants.empty()) return std::nullopt;
  const Constant& one =
      c.constants[c.constants.size() - 1 - c.random.below(std::min(c.constants.size(), recent_constants))];
  return one.type == type || (one.type.is_int() && type.is_int()) ? std::optional(one.bits) : std::nullopt;
}

Value remembered(Context& c, Type type, uint64_t bits) {
  c.constants.push_back({type, bits});
  return c.b().constant(type, bits);
}

uint64_t scalar_bits(Context& c, Type type) {
  const unsigned bits = type.bits;
  if (const std::optional<uint64_t> other = c.random.percent(25) ? recent(c, type) : std::nullopt) {
    return type.is_int() ? related_integer(c.random, *other, bits) : *other ^ c.random.below(2) * sign_bit(bits);
  }
  if (type.is_int()) return edge_integer(c.random, bits);
  if (c.profile.is_strict() && c.random.percent(60)) return c.profile.admitted(edge_float(c.random, bits), bits);
  return small_float(c.random, bits, bits == 16 ? 7 : 16, bits == 16 ? 1 : 2);
}

// Zeros, or a single 1 among them.
Value sparse_vector(Context& c, Type type) {
  std::vector<Value> components(type.components, c.b().constant(type.scalar(), 0));
  if (c.random.percent(65)) {
    const Value one = type.is_float() ? c.b().number(type.scalar(), 1) : c.b().constant(type.scalar(), 1);
    components[c.random.below(type.components)] = one;
  }
  return gather(c, components);
}

Value disguised_integer(Context& c, Value constant) {
  ir::Builder& b = c.b();
  const Type type = c.type(constant);
  const uint64_t bits = c.fn()[constant].imm, other = edge_integer(c.random, type.bits);
  if (type == ir::u32 && c.random.percent(35)) {
    const Value unknown = local_index(c);
    return b.alu(Op::iadd, c.random.percent(50) ? b.alu(Op::isub, unknown, unknown) : b.alu_imm(Op::iand, unknown, 0),
                 constant);
  }
  const bool adds = c.random.percent(50);
  const Value rest = b.constant(type, (adds ? bits - other : bits ^ other) & low_mask(type.bits));
  return b.alu_imm(adds ? Op::iadd : Op::ixor, rest, other);
}

std::array<uint64_t, 2> float_pair(Context& c, Type scalar) {
  const auto landmark = [&] { return c.random.pick({0.0, 0.0, 0.0, -0.0, 1.0, 1.0, 1.0, -1.0, -1.0, 0.5, 2.0}); };
  const auto bits_of = [&](double number) {
    return c.profile.admitted(ir::from_double(number, scalar.bits), scalar.bits);
  };
  uint64_t first = bits_of(landmark());
  if (c.random.percent(25)) {
    const Value any = constant(c, scalar);
    first = c.fn()[any].imm;
  }
  const double a = ir::to_double(first, scalar.bits);
  if (!std::isfinite(a) || c.random.percent(30)) return {first, bits_of(landmark())};
  const double gap = c.random.pick({0.25, 0.5, 1.0, 3.0});
  return {first, bits_of(c.random.pick({a, -a, 1 - a, 2 * a, a == 0 ? 1 : 1 / a, a + gap, a + gap, a - gap, a - gap}))};
}

std::array<uint64_t, 2> integer_pair(Context& c, unsigned bits) {
  const uint64_t top = sign_bit(bits);
  const auto landmark = [&] { return c.random.pick<uint64_t>({0, 0, 1, 1, ~uint64_t{0}, ~uint64_t{0}, top, top - 1}); };
  const uint64_t a = (c.random.percent(35) ? landmark() : edge_integer(c.random, bits)) & low_mask(bits);
  const uint64_t gap = c.random.between(2, 9), mask = c.random.next();
  if (c.random.percent(20)) return {a, landmark()};
  if (c.random.percent(50)) return {a, related_integer(c.random, a, bits)};
  // Greater or less, a multiple, a subset or a superset of its bits or none of them, or so that the sum just overflows.
  return {a, c.random.pick({a + gap, a - gap, a * gap, a & mask, a | mask, ~a & mask, top - a, top - 1 - a})};
}

}  // namespace

Value constant(Context& c, Type type) {
  if (type.components == 1) {
    return type.is_bool() ? c.b().boolean(c.random.percent(50)) : remembered(c, type, scalar_bits(c, type));
  }
  if (c.random.percent(15)) return sparse_vector(c, type);
  std::vector<Value> components(type.components, constant(c, type.scalar()));
  for (size_t i = c.random.percent(40) ? components.size() : 1; i < components.size(); ++i) {
    components[i] = constant(c, type.scalar());
  }
  return gather(c, components);
}

Value shift_count(Context& c, unsigned bits) {
  if (const std::optional<uint64_t> other = c.random.percent(35) ? recent(c, ir::u32) : std::nullopt) {
    const auto ones = static_cast<uint64_t>(std::popcount(*other)),
               zeros = static_cast<uint64_t>(std::countr_zero(*other));
    const uint64_t count = *other < bits ? *other : c.random.pick({ones, zeros}) % bits;
    return remembered(c, ir::u32, c.random.pick({count, count, bits - count, bits - 1 - count}));
  }
  return remembered(c, ir::u32,
                    c.random.pick({c.random.below(bits), c.random.below(8), 8 * c.random.below(9), c.random.below(80),
                                   bits + c.random.below(bits), c.random.pick({bits - 1, bits / 2, 1U})}));
}

Key draw_key(Context& c, unsigned bits) {
  // Code that was widened keeps the constants of 32 bits.
  const uint32_t width = bits == 64 && c.random.percent(50) ? 32 : bits;
  return {width, c.random.pick({width / 4 * c.random.between(1, 3), width / 4 * c.random.between(1, 3),
                                c.random.between(1, 7), c.random.between(1, 7), c.random.between(1, width - 1)})};
}

Value keyed_count(Context& c, const Key& key) {
  if (c.random.percent(15)) return shift_count(c, key.width);
  return c.b().word(c.random.pick({key.count, key.count, key.count, key.count, key.count, key.width - key.count,
                                   key.width - key.count, key.width - 1}));
}

Value keyed_constant(Context& c, Op user, Type scalar, const Key& key) {
  if (scalar.is_bool() || c.random.percent(25)) return constant(c, scalar);
  if (scalar.is_float()) return c.b().number(scalar, c.random.pick({0.0, 0.0, 0.0, -0.0, 1.0, 1.0, -1.0, 0.5, 2.0}));
  const uint64_t power = uint64_t{1} << key.count, rest = low_mask(key.width - key.count);
  const uint64_t edge = c.random.pick<uint64_t>({0, 0, 1, ~uint64_t{0}, sign_bit(scalar.bits)});
  uint64_t bits = c.random.pick({edge, edge, edge, power, power - 1, 0 - power, rest});
  if (user >= Op::iand && user <= Op::ixor)
    bits = c.random.pick({edge, power, power - 1, power - 1, 0 - power, rest, rest, rest});
  if (user == Op::imul || (user >= Op::udiv && user <= Op::imod))
    bits = c.random.pick({edge, power, power, 0 - power, power - 1});
  return c.b().constant(scalar, bits & low_mask(scalar.bits));
}

std::array<uint64_t, 2> related_pair(Context& c, Type scalar) {
  std::array<uint64_t, 2> pair = scalar.is_float() ? float_pair(c, scalar) : integer_pair(c, scalar.bits);
  pair[1] &= low_mask(scalar.bits);
  if (c.random.percent(50)) std::swap(pair[0], pair[1]);
  return pair;
}

Value literal(Context& c, Type type, const Fill& fill) {
  if (type.components == 1) return c.b().constant(type, draw_scalar(c.random, c.profile, type, fill));
  if (type.is_numeric() && fill.kind != Fill::Kind::domain && c.random.percent(20)) return sparse_vector(c, type);
  std::vector<Value> parts;
  for (uint32_t i = 0; i < c.module.types.length(type); ++i)
    parts.push_back(literal(c, c.module.types.element(type, i), fill));
  return c.know(c.b().construct(type, parts), input_facts(c, type, fill));
}

Value disguised(Context& c, Value constant) {
  ir::Builder& b = c.b();
  const Type type = c.type(constant);
  const Facts facts = c.facts(constant);
  if (type.components == 1 && type.is_int() && c.random.percent(50))
    return c.know(disguised_integer(c, constant), facts);
  if (type.components == 1 && c.has(Feature::vectors) && c.random.percent(40)) {
    return c.know(b.component(b.vec(std::vector{b.constant(type, 0), constant}), 1), facts);
  }
  const Value pointer =
      b.deref_var(c.module.variables.add({.type = type, .space = ir::Space::function, .owner = c.frame->id}));
  b.store(pointer, constant);
  return c.know(b.load(pointer), facts);
}

}  // namespace lockstep::gen
