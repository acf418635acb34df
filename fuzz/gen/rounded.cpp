// Float arithmetic on finite numbers of full precision, which needs no float controls. The rules leave a result or two
// to choose from, so each goes to an output of its own and never into the pool.
#include <algorithm>

#include "compiler/ir/floats.h"
#include "fuzz/gen/approximate.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

// The bounds stay below 2 even when they are rounded to 16 bits.
constexpr Domain up_to(uint32_t reach, bool is_signed = true) { return {is_signed ? -1.99 : 0, 1.99, false, reach}; }

Value packing(Context& c) {
  // A kernel has no instruction for packed halves, and converts to that type.
  const bool has_halves = !c.profile.is_opencl() || c.profile.can("shaderFloat16");
  const Op op = op_between(c.random, Op::pack_snorm4x8, has_halves ? Op::unpack_half2x16 : Op::unpack_unorm2x16);
  const std::string_view name = ir::name_of(op);
  const Type floats = ir::f32.vector(name.ends_with("4x8") ? 4 : 2);
  if (name.starts_with("pack")) {
    // Quarters are halves exactly, and lie far from the ties of the normalized formats but for 1/2.
    const Value small = small_operand(c, floats);
    return c.b().emit(op, ir::u32, {apply(c, Op::fmul, {small, c.b().number(ir::f32, 0.25)})});
  }
  Value word = operand(c, ir::u32, 0);
  if (op == Op::unpack_half2x16) word = apply_constant(c, Op::iand, word, 0xBFFFBFFF);  // No infinity and no NaN.
  return c.b().emit(op, floats, {word});
}

// Operands range up to the magnitude at which the format has no fraction bits left.
Value on_ordinary_numbers(Context& c, Type type) {
  const Op op =
      c.random.percent(70) ? op_between(c.random, Op::ffloor, Op::fround_even) : op_between(c.random, Op::feq, Op::fge);
  const Domain domain = up_to(static_cast<uint32_t>(ir::fraction_bits(type.bits)) + 1);
  Arguments arguments{};
  for (int i = 0; i < ir::info(op).sources; ++i) arguments[i] = operand_within(c, type, domain);
  return emit_operation(c, op, arguments);
}

Value to_integer(Context& c, Type from, bool is_signed) {
  const Type to = some_integer(c);
  const uint32_t reach = std::min(to.bits - 1U - is_signed, from.bits == 16 ? 14U : 63U);
  const Value number = operand_within(c, from, up_to(reach, is_signed));
  return c.b().flagged(c.b().convert(is_signed ? Op::f2i : Op::f2u, to, number), ir::Flag::partial);
}

// Vulkan lets a shader name a rounding mode only for a half that it stores. Two conversions of one value that differ in
// nothing else are two values.
void output_in_some_roundings(Context& c, Op op, Type to, Value from) {
  const bool may_name_mode = op == Op::f2f && to.bits == 16 &&
                             std::ranges::count(c.profile.limits->lacking, "shaderRoundingModeRTZFloat16") == 0;
  const auto last_mode = static_cast<uint32_t>(c.profile.is_opencl() ? ir::Rounding::down
                                               : may_name_mode       ? ir::Rounding::toward_zero
                                                                     : ir::Rounding::unspecified);
  const uint32_t first = c.random.between(0, last_mode), second = c.random.between(0, last_mode);
  const auto convert = [&](uint32_t mode) {
    const Value result = c.b().convert(op, to, from);
    c.fn()[result].mode = static_cast<uint8_t>(mode);
    output(c, c.b().flagged(result, op == Op::f2f || mode != 0 ? ir::Flag::exact : 0));
  };
  convert(first);
  if (second != first) convert(second);
}

Type narrow_vector(Context& c, Type scalar) {
  return c.random.percent(c.profile.vector_percent) ? scalar.vector(2) : scalar;
}

}  // namespace

// These are exact on most operands, but not on all.
bool rounding_operation(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = some_float(c);
  if (type == ir::f32 && c.random.percent(30)) {
    output(c, packing(c));
    return true;
  }
  if (c.random.percent(30)) {
    output(c, on_ordinary_numbers(c, type));
    return true;
  }
  const Op op =
      one_of(c, {Op::ffract, Op::ffract, Op::fsign, Op::frexp_sig, Op::frexp_exp, Op::fround, Op::fmodf_fraction,
                 Op::fquantize16, Op::fldexp, Op::fmin, Op::fmax, Op::fclamp, Op::fneg, Op::fabs});
  if (c.profile.avoids(op) || (op == Op::fquantize16 && type != ir::f32)) return false;
  const bool any_bits = c.profile.is_strict() && c.profile.rules == Rules::ieee;
  Arguments arguments{any_bits ? varying(c, type, 0) : operand_within(c, type, any_sign)};
  if (op == Op::fldexp) {
    const uint32_t reach = type.bits == 16 ? 8 : c.random.pick({8U, 64U, c.profile.is_opencl() ? 2048U : 64U});
    arguments[1] = apply_constant(c, Op::isub, index_below(c, 2 * reach), reach);
  } else if (op == Op::fclamp) {
    arguments[1] = c.b().number(type, c.random.pick({0.0, -1.0}));
    arguments[2] = c.b().number(type, 1);
  } else if (ir::info(op).sources == 2) {
    arguments[1] = any_bits ? operand(c, type, 0) : operand_within(c, type, any_sign);
  }
  const bool has_partial_form = op == Op::fldexp || op == Op::fmin || op == Op::fmax || op == Op::fclamp;
  const Value result = c.b().flagged(emit_operation(c, op, arguments), any_bits ? ir::Flag::strict : 0);
  output(c, c.b().flagged(result, has_partial_form && !c.profile.is_opencl() ? ir::Flag::partial : 0));
  // SPIR-V gives both parts at once.
  Op other_part = Op::none;
  if (op == Op::fmodf_fraction) other_part = Op::ftrunc;
  if (op == Op::frexp_sig) other_part = Op::frexp_exp;
  if (other_part != Op::none && !any_bits) output(c, emit_operation(c, other_part, arguments));
  return true;
}

// Where denormals are flushed, other code gets none, since a move may keep them. Here one meets a single operation.
bool flushed_operation(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = some_float(c), same_width = ir::int_type(type.bits);
  if (!c.profile.flushes(type.bits) || !c.profile.has_type(same_width)) return false;
  const uint64_t without_exponent = low_mask(type.bits) & ~ir::infinity_bits(type.bits);
  const Value bits = apply_constant(c, Op::iand, operand(c, same_width, 0), without_exponent);
  const Value tiny = c.b().bitcast(type, bits);
  for (uint32_t n = c.random.between(1, 3); n > 0; --n) {
    const Op op = one_of(c, {Op::fadd, Op::fsub, Op::fmul, Op::fmul, Op::fmin, Op::fmax, Op::fceil, Op::feq, Op::flt});
    Arguments arguments{tiny};
    if (ir::info(op).sources == 2)
      arguments[1] =
          c.random.percent(30) ? tiny : c.b().number(type, c.random.pick({0.0, -0.0, 1.0, 1.0, -1.0, 1024.0}));
    output(c, c.b().flagged(emit_operation(c, op, arguments), ir::Flag::strict));
  }
  return true;
}

bool rounded_conversion(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = narrow_vector(c, some_float(c));
  Type other = some_float(c);
  if (other == type.scalar()) other = some_float(c);
  const bool is_signed = c.random.percent(50);
  if (other != type.scalar() && c.random.percent(60)) {
    Domain domain = std::min(type.bits, other.bits) == 16 ? up_to(14) : c.random.pick({any_sign, up_to(30)});
    if (other.bits < type.bits) domain.narrowed_to = other.bits;
    output_in_some_roundings(c, Op::f2f, other, operand_within(c, type, domain));
    // A constant folder has conversions of its own.
    if (domain.narrowed_to == 0) return true;
    const Type several = c.has(Feature::vectors) ? type.scalar().vector(4) : type.scalar();
    output_in_some_roundings(c, Op::f2f, other, literal(c, several, {Fill::Kind::domain, domain}));
  } else if (c.random.percent(50)) {
    output(c, to_integer(c, type, is_signed));
  } else {
    const Value integer = varying(c, type.of(some_integer(c)), 0);
    output_in_some_roundings(c, is_signed ? Op::i2f : Op::u2f, type.scalar(),
                             type.bits == 16 ? at_most(c, integer, 0x7FFF) : integer);
  }
  return true;
}

// A value goes through a few steps with constants and with operands that recur. Steps that are `exact`, as GLSL's
// `precise` makes them, must keep their order, which shows where the terms differ widely in size.
bool rounded_chain(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = narrow_vector(c, some_float(c));
  const bool is_exact = c.random.percent(45), only_sums = is_exact && c.random.percent(40);
  const Fill fill{Fill::Kind::domain, only_sums ? any_sign : Domain{0.25, 3}};
  std::vector<Value> operands{input(c, type, fill)};
  Value result = operands[0];
  bool may_be_zero = false;
  const bool is_mixed = c.has(Feature::fast_math_flags) && c.random.percent(odds::fast_math::mixed_chain);
  for (uint32_t n = c.random.between(2, 3); n > 0; --n) {
    const Op op = only_sums
                      ? one_of(c, {Op::fadd, Op::fsub})
                      : one_of(c, {Op::fadd, Op::fsub, Op::fmul, Op::fmul, type.bits == 64 ? Op::fmul : Op::fdiv});
    if (c.random.percent(15)) result = c.b().alu(Op::fneg, result);
    if (!c.random.percent(25)) operands.push_back(c.random.percent(60) ? literal(c, type, fill) : input(c, type, fill));
    const Value other = c.random.percent(80) ? operands.back() : c.random.pick(operands);
    const bool flips = !(op == Op::fdiv && may_be_zero) && c.random.percent(40);
    result = c.b().flagged(flips ? c.b().alu(op, other, result) : c.b().alu(op, result, other),
                           is_exact ? ir::Flag::exact : 0);
    if (is_mixed && is_exact) c.fn()[result].imm = some_rewrites(c.random);
    may_be_zero |= op == Op::fadd || op == Op::fsub;
  }
  output(c, result);
  return true;
}

// Adding a far larger term and taking it away again rounds a value. Only a flag lets a compiler drop the two steps.
bool cancelling_sum(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Type type = narrow_vector(c, some_float(c));
  const Fill fill{Fill::Kind::domain, any_sign};
  Value result = input(c, type, fill);
  const Value term = c.random.percent(70) ? literal(c, type, fill) : input(c, type, fill);
  const bool adds_first = c.random.percent(50);
  for (const bool adds : {adds_first, !adds_first}) {
    result = c.b().flagged(c.b().alu(adds ? Op::fadd : Op::fsub, result, term), ir::Flag::exact);
    c.fn()[result].imm = some_rewrites(c.random);
  }
  output(c, result);
  return true;
}

}  // namespace lockstep::gen
