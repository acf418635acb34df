// Float operations with one legal result. A strict one carries the flags that pin it on any operand. A relaxed one has
// no flags, and operands so small that nothing rounds however a compiler rearranges it.
#include "compiler/ir/floats.h"

#include <algorithm>

#include "fuzz/gen/arithmetic.h"

namespace lockstep::gen {
namespace {

using ir::Flag;

bool is_comparison(Op op) { return op >= Op::feq && op <= Op::fisinf; }
bool is_sign_operation(Op op) { return op == Op::fneg || op == Op::fabs; }

// Whether the rules fix the result for every operand, given the flags.
bool may_be_strict(const Context& c, Op op) {
  if (!c.profile.is_strict()) return false;
  const bool is_core = op == Op::select || op == Op::fneg || (op >= Op::fadd && op <= Op::fmul) || is_comparison(op) ||
                       (op >= Op::b2f && op <= Op::f2u);
  if (is_core || c.profile.rules == Rules::vulkan) return is_core;
  return op != Op::ffract && op != Op::fsign && op != Op::fldexp && op != Op::fmix && op != Op::fclamp &&
         op != Op::fstep;
}

// What is known of the result if the operation is relaxed. For a comparison this describes the operands' difference,
// since a compiler may compare by subtracting.
Facts relaxed_facts(Op op, const OperandFacts& operands) {
  const auto& [a, b, third, fourth] = operands;
  const Facts one = small_facts(1, 0);
  switch (op) {
    case Op::select: return either(b, third);
    case Op::b2f: return one;
    case Op::i2f:
    case Op::u2f: return small_facts(a.max, 0);
    case Op::fmul: return product(a, b);
    case Op::ffma: return sum(product(a, b), third);
    case Op::fmix: return sum(product(a, sum(one, third)), product(b, third));
    case Op::fclamp: return sum(sum(a, b), third);
    case Op::fldexp: return product(a, small_facts(8, 0));
    case Op::ffloor:
    case Op::fceil:
    case Op::ftrunc:
    case Op::fround_even:
    case Op::ffract:
    case Op::fsat: return sum(a, one);
    default: return ir::info(op).sources == 2 ? sum(a, b) : a;
  }
}

Facts result_facts(Op op, const Facts& relaxed, const OperandFacts& operands) {
  if (op >= Op::ffloor && op <= Op::fround_even) return small_facts(whole_bound(relaxed), 0);
  if (op == Op::ffract || op == Op::fsat) return small_facts(uint64_t{1} << relaxed.scale, relaxed.scale);
  if (op == Op::fsign || op == Op::fstep) return small_facts(1, 0);
  if (op == Op::fmin || op == Op::fmax) return either(operands[0], operands[1]);
  return relaxed;
}

unsigned narrowest_float(const Context& c, const Arguments& arguments, Type to) {
  unsigned bits = to.is_float() ? to.bits : 64;
  for (Value argument : arguments) {
    if (c.type(argument).is_float()) bits = std::min<unsigned>(bits, c.type(argument).bits);
  }
  return bits;
}

// Makes the largest operand smaller.
void shrink_operand(Context& c, Op op, Arguments& arguments, unsigned bits) {
  if (op == Op::i2f || op == Op::u2f) {
    arguments[0] = at_most(c, arguments[0], bits == 16 ? 15 : 127);
    return;
  }
  const auto size = [&](Value id) {
    const Facts facts = c.facts(id);
    if (!c.type(id).is_float()) return uint64_t{0};
    return facts.small ? (facts.max + 1) << facts.scale : ~uint64_t{0};
  };
  Value& largest =
      *std::max_element(arguments.begin(), arguments.end(), [&](Value a, Value b) { return size(a) < size(b); });
  largest = within(c, largest, small_facts(bits == 16 ? 7 : 63, 0));
}

Value strict_operation(Context& c, Op op, const Arguments& arguments, Type to) {
  const Value id = emit_operation(c, op, arguments, to);
  // GLSL's `precise` does not reach comparisons. One that is not exact may move a term of a relaxed sum across.
  // Under fast-math flags it could merge with a strict sum too.
  const bool may_be_inexact = is_comparison(op) && !c.has(Feature::fast_math_flags) &&
                              std::none_of(arguments.begin(), arguments.end(), [&](Value argument) {
                                return c.facts(argument).small && c.fn().op(argument) != Op::constant;
                              });
  c.b().flagged(id, op == Op::select || (may_be_inexact && c.random.percent(50)) ? Flag::preserve : Flag::strict);
  if (op >= Op::i2f && op <= Op::f2f && c.profile.is_opencl() && c.random.percent(50)) {
    c.fn()[id].mode = static_cast<uint8_t>(c.random.between(1, static_cast<uint32_t>(ir::Rounding::down)));
  }
  return id;
}

// The operand, or a replacement whose whole part the integer type can hold.
Value convertible(Context& c, Op op, Value number, Type to) {
  const Type type = c.type(number).scalar();
  const bool is_signed = op == Op::f2i;
  const Facts facts = c.facts(number);
  if (facts.small || !c.profile.is_strict()) {
    if (whole_bound(facts) > low_mask(to.bits - is_signed)) number = within(c, number, small_facts(63, 0));
    const Op source = c.fn().op(number);
    const bool is_positive = source == Op::fabs || source == Op::u2f || source == Op::b2f || source == Op::fsat;
    if (is_signed || is_positive) return number;
    // A rounding stays next to the conversion, as people write it.
    const bool rounds = source >= Op::ffloor && source <= Op::fround_even;
    if (!rounds) return apply(c, Op::fabs, {number});
    return apply(c, source, {apply(c, Op::fabs, {number})});
  }
  const double limit = power_of_two(to.bits - is_signed);
  const Value inside = apply(c, Op::iand,
                             {apply(c, Op::flt, {number, c.b().number(type, limit)}),
                              apply(c, Op::flt, {c.b().number(type, is_signed ? -limit : -1), number})});
  return apply(c, Op::select, {inside, number, c.b().number(type, 3)});
}

Value to_integer(Context& c, Op op, Value number, Type to) {
  const bool saturates = c.profile.is_opencl() && c.random.percent(75);
  if (!saturates) number = convertible(c, op, number, to);
  const Facts facts = c.facts(number);
  const Value id = facts.small ? c.b().convert(op, to, number) : strict_operation(c, op, {number}, to);
  c.b().flagged(id, saturates ? 0 : Flag::partial);
  return op == Op::f2u && facts.small ? c.know(id, at_most(whole_bound(facts))) : id;
}

void guard_floats(Context& c, Op op, Arguments& arguments) {
  if (op == Op::fldexp) arguments[1] = at_most(c, arguments[1], 3);
  if (op != Op::fclamp) return;
  const ir::Instr low = c.fn()[arguments[1]], high = c.fn()[arguments[2]];
  const bool ordered = low.op == Op::constant && high.op == Op::constant &&
                       ir::to_double(low.imm, low.type.bits) <= ir::to_double(high.imm, high.type.bits);
  if (!ordered) arguments[2] = apply(c, Op::fmax, {arguments[1], arguments[2]});
}

// SignedZeroInfNanPreserve does not cover a conversion from an integer, so one that overflows is undefined.
Value within_halves(Context& c, Op op, Value integer) {
  const unsigned bits = c.type(integer).bits;
  if (op == Op::u2f) return bits < 16 ? integer : at_most(c, integer, 0x7FFF);
  return bits <= 16 || c.facts(integer).max <= 0x7FFF ? integer : apply_constant(c, Op::ishr, integer, bits - 16);
}

bool is_exact_when_relaxed(const Context& c, Op op, const Arguments& arguments, unsigned bits) {
  return fits(c, relaxed_facts(op, facts_of(c, op, arguments)), bits);
}

}  // namespace

bool fits(const Context& c, const Facts& facts, unsigned bits) {
  // Vulkan promises no more of a double than of a float.
  unsigned significand = bits == 16 ? 11 : 24;
  if (bits == 64 && c.profile.rules != Rules::vulkan) significand = 30;
  return facts.small && facts.max < uint64_t{1} << significand && facts.scale <= 10;
}

Value apply_to_floats(Context& c, Op op, Arguments arguments, Type to) {
  if (op == Op::f2i || op == Op::f2u) return to_integer(c, op, arguments[0], to);
  const unsigned bits = narrowest_float(c, arguments, to);
  const bool exact = is_exact_when_relaxed(c, op, arguments, bits);
  const bool strict = may_be_strict(c, op) && !(exact && c.has(Feature::relaxed_floats) && c.random.percent(70));
  if (!strict) {
    while (!is_exact_when_relaxed(c, op, arguments, bits)) shrink_operand(c, op, arguments, bits);
    guard_floats(c, op, arguments);
  }
  if (strict && to.bits == 16 && (op == Op::i2f || op == Op::u2f) && c.profile.rules == Rules::vulkan) {
    arguments[0] = within_halves(c, op, arguments[0]);
  }
  const OperandFacts operands = facts_of(c, op, arguments);
  const Value id = strict ? strict_operation(c, op, arguments, to) : emit_operation(c, op, arguments, to);
  const bool has_partial_form = op == Op::fmin || op == Op::fmax || op == Op::fclamp;
  if (!c.profile.is_opencl() && (op == Op::fldexp || (has_partial_form && !strict && c.random.percent(70)))) {
    c.b().flagged(id, Flag::partial);
  }
  if (is_comparison(op)) return id;

  Facts facts = exact || !strict ? result_facts(op, relaxed_facts(op, operands), operands) : Facts();
  facts.raw =
      strict && (is_sign_operation(op) ? operands[0].raw : op == Op::select && operands[1].raw && operands[2].raw);
  return c.know(id, facts);
}

Value within(Context& c, Value number, const Facts& bound) {
  if (is_within(c.facts(number), bound)) return number;
  const Type type = c.type(number);
  const uint64_t most = bound.max >> bound.scale;
  if (c.fn().op(number) == Op::constant) {
    return c.b().constant(type, small_float(c.random, type.bits, static_cast<uint32_t>(most), 0));
  }
  Value whole = float_digest(c, number);
  if (!c.facts(number).small) {
    whole = apply(c, Op::ixor, {whole, apply_constant(c, Op::ushr, whole, type.bits == 16 ? 8 : 20)});
  }
  const auto width = static_cast<uint32_t>(std::bit_width(most + 1) - 1);
  if (c.random.percent(50)) {
    return c.know(c.b().convert(Op::u2f, type, apply_constant(c, Op::iand, whole, low_mask(width))),
                  small_facts(low_mask(width), 0));
  }
  const Value field = apply(c, Op::ibfe, {whole, c.b().word(0), c.b().word(width)});
  return c.know(c.b().convert(Op::i2f, type, field), small_facts(low_mask(width), 0));
}

Value float_digest(Context& c, Value number) {
  ir::Builder& b = c.b();
  const Type type = c.type(number);
  const Facts facts = c.facts(number);
  if (facts.small) {
    if (facts.scale != 0) number = b.alu(Op::fmul, number, b.number(type.scalar(), power_of_two(facts.scale)));
    if (c.profile.avoids(Op::f2i))
      return b.flagged(b.convert(Op::f2u, ir::u32, b.alu(Op::fabs, number)), Flag::partial);
    return b.flagged(b.convert(Op::f2i, ir::u32, number), Flag::partial);
  }
  if (!facts.raw) {
    // Neither a NaN's bits nor a zero's sign are fixed.
    const Value zero = b.constant(type.scalar(), 0);
    const Value is_fixed = apply(c, Op::ior, {apply(c, Op::flt, {number, zero}), apply(c, Op::flt, {zero, number})});
    number = apply(c, Op::select, {is_fixed, number, b.number(type.scalar(), 1.25)});
  }
  const Value bits = b.bitcast(type.of(ir::int_type(type.bits)), number);
  if (type.bits != 64) return apply(c, Op::u2u, {bits}, ir::u32);
  return apply(c, Op::ixor, {apply(c, Op::unpack64_lo, {bits}), apply(c, Op::unpack64_hi, {bits})});
}

}  // namespace lockstep::gen
