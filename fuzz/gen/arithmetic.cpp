// Integer and boolean operations.
#include "fuzz/gen/arithmetic.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/ir/signature.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Flag;

std::optional<uint64_t> constant_of(const Context& c, Value id) {
  return c.fn().op(id) == Op::constant ? std::optional(c.fn()[id].imm) : std::nullopt;
}

Value nonzero(Context& c, Value value) {
  if (c.facts(value).nonzero) return value;
  if (constant_of(c, value)) return c.b().constant(c.type(value), c.random.between(1, 9));
  if (Fill* fill = restrictable(c, value)) {
    Facts facts = c.facts(value);
    facts.nonzero = fill->nonzero = true;
    return c.know(value, facts);
  }
  return apply_constant(c, c.random.percent(50) ? Op::ior : Op::umax, value, 1);
}

Value not_negative(Context& c, Value value) { return at_most(c, value, low_mask(c.type(value).bits - 1U)); }

void guard_division(Context& c, Op op, Arguments& arguments) {
  Value &a = arguments[0], &b = arguments[1];
  const uint64_t minus_one = low_mask(c.type(a).bits), lowest = sign_bit(c.type(a).bits);
  if (op >= Op::irem && c.profile.rules == Rules::vulkan) {
    a = not_negative(c, a);
    b = not_negative(c, b);
  }
  const bool by_itself = a == b;
  b = nonzero(c, b);
  if (by_itself) a = b;
  // Without `partial` our IR lets the most negative number by -1 wrap.
  const bool wraps = c.profile.is_opencl() && c.profile.rules == Rules::ieee;
  if (op < Op::idiv || wraps || c.facts(b).max < minus_one || c.facts(a).max < lowest) return;
  if (Fill* fill = restrictable(c, a)) {
    fill->above_lowest = true;
  } else if (constant_of(c, a).value_or(lowest) == lowest) {
    a = apply_constant(c, Op::ior, a, 1);
  }
}

void guard_field(Context& c, Value& offset, Value& count, unsigned bits) {
  if (constant_of(c, count)) {
    count = at_most(c, count, bits);
    offset = at_most(c, offset, bits - c.facts(count).max);
  } else if (constant_of(c, offset) || c.random.percent(40)) {
    offset = at_most(c, offset, constant_of(c, offset) ? bits : bits / 2);
    count = at_most(c, count, bits - c.facts(offset).max);
  } else {
    count = at_most(c, count, bits);
    const Value room = apply(c, Op::isub, {c.b().word(bits), count});
    offset = apply(c, Op::umin, {at_most(c, offset, bits - 1), room});
  }
}

void order_limits(Context& c, Op op, Value& low, Value& high) {
  const unsigned bits = c.type(low).bits;
  const std::optional<uint64_t> least = constant_of(c, low), most = constant_of(c, high);
  if (!least || !most) {
    high = apply(c, op == Op::iclamp ? Op::imax : Op::umax, {low, high});
  } else if (op == Op::iclamp ? sign_extend(*least, bits) > sign_extend(*most, bits) : *least > *most) {
    std::swap(low, high);
  }
}

ir::Flags guard(Context& c, Op op, Arguments& arguments) {
  const ir::Flags partial = c.profile.is_opencl() ? 0 : Flag::partial;
  const unsigned bits = c.type(arguments[0]).bits;
  if (ir::is_integer_division(op)) {
    guard_division(c, op, arguments);
    return partial;
  }
  if (op >= Op::ishl && op <= Op::ushr) {
    if (partial != 0) arguments[1] = at_most(c, arguments[1], bits - 1);
    return partial;
  }
  if (op == Op::ubfe || op == Op::ibfe) guard_field(c, arguments[1], arguments[2], bits);
  if (op == Op::bfi) guard_field(c, arguments[2], arguments[3], bits);
  if (op == Op::iclamp || op == Op::uclamp) order_limits(c, op, arguments[1], arguments[2]);
  return 0;
}

// Perhaps a no-wrap flag, for an operation whose result is known to be at most `max`.
ir::Flags some_promise(Context& c, Op op, Value first, uint64_t max) {
  const unsigned bits = c.type(first).bits;
  if (op == Op::ineg) return c.facts(first).max < sign_bit(bits) && c.random.percent(15) ? Flag::no_signed_wrap : 0;
  if ((op != Op::iadd && op != Op::imul && op != Op::ishl) || max == low_mask(bits) || !c.random.percent(15)) return 0;
  return max < sign_bit(bits) && c.random.percent(50) ? Flag::no_signed_wrap : Flag::no_unsigned_wrap;
}

bool involves_floats(const Context& c, Op op, const Arguments& arguments) {
  return op == Op::b2f || op == Op::i2f || op == Op::u2f || c.type(arguments[op == Op::select]).is_float();
}

}  // namespace

Value emit_operation(Context& c, Op op, const Arguments& arguments, Type to) {
  ir::Builder& b = c.b();
  if (op >= Op::b2i && op <= Op::f2u) return b.convert(op, to, arguments[0]);
  if (ir::is_alu(op)) return b.alu(op, arguments[0], arguments[1], arguments[2], arguments[3]);
  // Unlike an ALU operation, a macro does not broadcast a scalar operand to a vector.
  const auto count = static_cast<size_t>(ir::info(op).sources);
  unsigned components = 1;
  for (size_t i = 0; i < count; ++i) components = std::max<unsigned>(components, c.type(arguments[i]).components);
  std::array<ir::Src, 4> srcs;
  for (size_t i = 0; i < count; ++i) {
    srcs[i] = c.type(arguments[i]).components == components ? arguments[i] : b.splat(arguments[i], components);
  }
  return b.emit({.op = op, .type = c.type(srcs[0].value)}, {srcs.data(), count});
}

OperandFacts facts_of(const Context& c, Op op, const Arguments& arguments) {
  OperandFacts facts;
  for (int i = 0; i < ir::info(op).sources; ++i) facts[i] = c.facts(arguments[i]);
  return facts;
}

Value apply(Context& c, Op op, Arguments arguments, Type to) {
  if (op >= Op::i2i && op <= Op::f2f && c.type(arguments[0]).scalar() == to) return arguments[0];
  if (op == Op::ineg && c.profile.avoids(op))
    return apply(c, Op::isub, {c.b().constant(c.type(arguments[0]).scalar(), 0), arguments[0]});
  for (const Value argument : arguments) watch_operand(c, op, argument);
  if (involves_floats(c, op, arguments)) return apply_to_floats(c, op, arguments, to);
  ir::Flags flags = guard(c, op, arguments);
  const Value id = emit_operation(c, op, arguments, to);
  const unsigned bits = c.type(id).bits;
  const Facts facts = integer_facts(op, bits, facts_of(c, op, arguments), constant_of(c, arguments[1]));
  flags |= some_promise(c, op, arguments[0], facts.max);
  return c.know(c.b().flagged(id, flags), facts);
}

Value apply_constant(Context& c, Op op, Value a, uint64_t bits) {
  const Type type = ir::alu_signature(op).source(1) == ir::TypeClass::int32 ? ir::u32 : c.type(a).scalar();
  return apply(c, op, {a, c.b().constant(type, bits & low_mask(type.bits))});
}

Value at_most(Context& c, Value integer, uint64_t max) {
  if (c.facts(integer).max <= max) return integer;
  if (const std::optional<uint64_t> bits = constant_of(c, integer))
    return c.b().constant(c.type(integer), *bits % (max + 1));
  if (Fill* fill = max != 0 ? restrictable(c, integer) : nullptr) {
    Facts facts = c.facts(integer);
    facts.max = fill->max = max;
    return c.know(integer, facts);
  }
  if (std::has_single_bit(max + 1) && c.random.percent(90)) return apply_constant(c, Op::iand, integer, max);
  const uint64_t mask = std::bit_ceil(max + 1) - 1;
  if (max == 0 || max > 0xFFFF || c.type(integer).bits == 64 || c.random.percent(40)) {
    return apply_constant(c, Op::umin, max > 0xFFFF ? integer : apply_constant(c, Op::iand, integer, mask), max);
  }
  return apply_constant(c, Op::umod, integer, max + 1);
}

Value compared(Context& c, Value a, Value b) {
  const Op op = c.type(a).is_float() ? op_between(c.random, Op::feq, Op::fge) : op_between(c.random, Op::ieq, Op::uge);
  return c.random.percent(35) ? apply(c, op, {b, a}) : apply(c, op, {a, b});
}

std::optional<Value> as_other_kind(Context& c, Value number) {
  const Type from = c.type(number), to = from.is_float() ? ir::int_type(from.bits) : ir::float_type(from.bits);
  if (!c.profile.has_type(to) || !c.profile.allows_any_bits(from.bits)) return std::nullopt;
  return reinterpret(c, number, from.of(to));
}

Value reinterpret(Context& c, Value value, Type to) {
  if (c.type(value).is_float() && !c.facts(value).raw) {
    value = apply(c, Op::u2u, {float_digest(c, value)}, ir::int_type(c.type(value).bits));
  }
  return c.type(value) == to ? value : c.know(c.b().bitcast(to, value), {.raw = true});
}

}  // namespace lockstep::gen
