// Values of which a compiler can work out the sign, the bounds, the low bits, or that they are whole or finite; a step
// or two on them; and a question that it would like to answer from that knowledge. The question lies at the bound,
// where a slip in the analysis shows.
#include "compiler/ir/floats.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

// A constant to keep something off zero. In a strict test it may be so small that its square is zero.
Value epsilon(Context& c, Type type) {
  if (!c.profile.is_strict() || c.random.percent(30)) return c.b().number(type, c.random.pick({0.5, 1.0}));
  const auto reach = static_cast<uint32_t>(-ir::min_exponent(type.bits));
  return c.b().number(type, power_of_two(-static_cast<int>(c.random.between(reach / 3, reach))));
}

Value signed_float(Context& c, Type type) {
  const Value x = varying(c, type, 0);
  const Op op = one_of(c, {Op::fabs, Op::fabs, Op::fabs, Op::fmul, Op::fsat, Op::fmax});
  Value known = apply(c, op, {x, op == Op::fmul ? x : op == Op::fmax ? epsilon(c, type) : Value::none});
  if (op != Op::fmax && c.random.percent(50)) known = apply(c, Op::fadd, {known, epsilon(c, type)});
  return c.random.percent(25) ? apply(c, Op::fneg, {known}) : known;
}

Value bounded_integer(Context& c, Type type) {
  if (c.random.percent(12)) return apply(c, Op::u2u, {system_word(c)}, type);
  const Value x = varying(c, type, 0);
  const Op op = one_of(c, {Op::iand, Op::iand, Op::ushr, Op::ishr, Op::umin, Op::umod, Op::ior, Op::imax, Op::imin});
  return apply(c, op, {x, op == Op::ushr || op == Op::ishr ? shift_count(c, type.bits) : constant(c, type)});
}

// Whole, finite, or from 0 to 1.
Value tame_float(Context& c, Type type) {
  const Op op =
      one_of(c, {Op::ffloor, Op::fceil, Op::ftrunc, Op::fround_even, Op::fsign, Op::ffract, Op::i2f, Op::u2f, Op::b2f});
  if (op == Op::b2f) return apply(c, op, {condition(c)}, type);
  return apply(c, op, {varying(c, op == Op::i2f || op == Op::u2f ? some_integer(c) : type, 0)}, type);
}

// A count, a field, a narrower integer, or a multiple of a constant.
Value shaped_integer(Context& c, Type type) {
  const Op op = one_of(c, {Op::bit_count, Op::find_lsb, Op::ufind_msb, Op::ubfe, Op::ibfe, Op::b2i, Op::u2u, Op::i2i,
                           Op::iabs, Op::isign, Op::ishl, Op::imul});
  if (op == Op::b2i) return apply(c, op, {condition(c)}, type);
  if (op == Op::u2u || op == Op::i2i) return apply(c, op, {varying(c, some_integer(c), 0)}, type);
  if (op == Op::ishl || op == Op::imul) {
    const Value x = varying(c, type, 0);
    return apply_constant(c, op, x, c.random.between(1, 6));
  }
  if (op == Op::iabs || op == Op::isign) return apply(c, op, {varying(c, type, 0)});
  Arguments arguments{varying(c, ir::u32, 0)};
  for (int i = 1; i < ir::info(op).sources; ++i) arguments[i] = shift_count(c, 32);
  const Value word = apply(c, op, arguments);
  return apply(c, one_of(c, {Op::u2u, Op::i2i}), {word}, type);
}

Value known_value(Context& c, Type type) {
  if (c.random.percent(40)) return type.is_float() ? tame_float(c, type) : shaped_integer(c, type);
  return type.is_float() ? signed_float(c, type) : bounded_integer(c, type);
}

// What is known of it must hold for both sides of a select or a phi.
Value one_or_another(Context& c, Value value) {
  const Type type = c.type(value);
  const Value other = c.random.percent(50) ? constant(c, type) : known_value(c, type), test = condition(c);
  if (!c.has(Feature::ifs) || c.random.percent(50))
    return apply(c, Op::select, c.random.percent(50) ? Arguments{test, value, other} : Arguments{test, other, value});
  const Local local = new_local(c, type);
  write(c, local, storable(c, value));
  only_if(c, test, [&] { write(c, local, storable(c, other)); });
  return read(c, local);
}

Value next_step(Context& c, Value value) {
  const Type type = c.type(value);
  if (c.random.percent(25)) {
    if (const std::optional<Value> other = as_other_kind(c, value)) return *other;
  }
  if (c.random.percent(15)) return one_or_another(c, value);
  if (c.random.percent(12)) {
    if (type.is_float()) return apply(c, Op::f2f, {value}, some_float(c));
    const Op op = one_of(c, {Op::i2i, Op::u2u});
    return apply(c, op, {value}, some_integer(c));
  }
  const Op op = type.is_float()
                    ? one_of(c, {Op::fmul, Op::fmul, Op::fmul, Op::fadd, Op::fsub, Op::fmin, Op::fmax, Op::ffloor,
                                 Op::fceil, Op::fneg, Op::fsat})
                    : one_of(c, {Op::iadd, Op::isub, Op::imul, Op::ior, Op::ixor, Op::ishl, Op::udiv, Op::iabs,
                                 Op::ineg, Op::iand, Op::umod, Op::imin, Op::imax, Op::umax, Op::ushr, Op::ishr});
  if (ir::info(op).sources == 1) return apply(c, op, {value});
  if (op >= Op::ishl && op <= Op::ushr) return apply(c, op, {value, shift_count(c, type.bits)});
  if (!ir::is_integer_division(op) && c.random.percent(op == Op::fmul || op == Op::imul ? 35 : 5))
    return apply(c, op, {value, value});
  return apply(c, op,
               {value, ir::is_integer_division(op) || c.random.percent(30) ? constant(c, type) : known_value(c, type)});
}

Value question(Context& c, Value value) {
  const Type type = c.type(value);
  if (type.is_float()) {
    const Value limit = c.b().number(type, c.random.pick({0.0, 0.0, 0.0, 0.0, 1.0, 1.0, -1.0}));
    if (c.random.percent(50)) return compared(c, value, c.random.percent(10) ? value : limit);
    const Op op = one_of(c, {Op::fabs, Op::fsat, Op::fmax, Op::fmin, Op::ffloor, Op::fceil, Op::ftrunc, Op::ffract,
                             Op::fsign, Op::fisnan, Op::fisinf});
    return apply(c, op, {value, ir::info(op).sources == 2 ? limit : Value::none});
  }
  if (c.random.percent(12)) return apply_constant(c, Op::iand, value, low_mask(c.random.between(1, 7)));
  if (c.random.percent(12)) {
    const Op op = one_of(c, {Op::i2i, Op::u2u});
    return apply(c, op, {apply(c, op, {value}, some_integer(c))}, type);
  }
  const uint64_t max = c.facts(value).max;
  const Value limit = c.random.percent(25)
                          ? constant(c, type)
                          : c.b().constant(type, c.random.pick<uint64_t>({0, 0, max, max, max + 1, max - 1, max / 2}) &
                                                     low_mask(type.bits));
  if (c.random.percent(65)) return compared(c, value, limit);
  const Op op = one_of(c, {Op::iand, Op::umin, Op::imin, Op::imax, Op::umod, Op::idiv, Op::irem, Op::iabs});
  return apply(c, op, {value, op == Op::iabs ? Value::none : limit});
}

}  // namespace

bool range_question(Context& c, uint32_t room) {
  if (room < 12) return false;
  Value value = known_value(c, prefers_floats(c) ? some_float(c) : some_integer(c));
  for (uint32_t n = c.random.pick({0, 1, 1, 1, 2}); n > 0; --n) value = next_step(c, value);
  if (!c.has(Feature::ifs) || !c.random.percent(12)) {
    for (uint32_t n = c.random.between(1, 3); n > 0; --n) c.offer(question(c, value));
    return true;
  }
  // A branch tells something too.
  only_if(c, compared(c, value, constant(c, c.type(value))), [&] { c.offer(question(c, value)); });
  return true;
}

}  // namespace lockstep::gen
