// ALU and macro operations: operators, conversions and built-in functions.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/glsl/function_writer.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

using ir::Op;

constexpr std::optional<bool> any_sign = std::nullopt, signed_only = true, unsigned_only = false;

struct OperationRow {
  Op op;
  std::string_view spelling;
  std::optional<bool> is_signed;  // What its integer operands must be.
};

// GLSL leaves % undefined for a negative operand, as Vulkan does OpSMod.
constexpr OperationRow operator_rows[] = {
    {Op::iadd, "+"},
    {Op::isub, "-"},
    {Op::imul, "*"},
    {Op::udiv, "/", unsigned_only},
    {Op::umod, "%", unsigned_only},
    {Op::idiv, "/", signed_only},
    {Op::imod, "%", signed_only},
    {Op::iand, "&"},
    {Op::ior, "|"},
    {Op::ixor, "^"},
    {Op::ishl, "<<"},
    {Op::ishr, ">>", signed_only},
    {Op::ushr, ">>", unsigned_only},
    {Op::fadd, "+"},
    {Op::fsub, "-"},
    {Op::fmul, "*"},
    {Op::fdiv, "/"},
};

constexpr OperationRow comparison_rows[] = {
    {Op::ieq, "=="},
    {Op::ine, "!="},
    {Op::ilt, "<", signed_only},
    {Op::ige, ">=", signed_only},
    {Op::ult, "<", unsigned_only},
    {Op::uge, ">=", unsigned_only},
    {Op::feq, "=="},
    {Op::fneu, "!="},
    {Op::flt, "<"},
    {Op::fge, ">="},
};

constexpr std::pair<std::string_view, std::string_view> vector_comparisons[] = {
    {"==", "equal"},      {"!=", "notEqual"},      {"<", "lessThan"},
    {">", "greaterThan"}, {"<=", "lessThanEqual"}, {">=", "greaterThanEqual"}};

// clang-format off
constexpr OperationRow function_rows[] = {
    {Op::iabs, "abs", signed_only}, {Op::isign, "sign", signed_only},
    {Op::imin, "min", signed_only}, {Op::imax, "max", signed_only}, {Op::iclamp, "clamp", signed_only},
    {Op::umin, "min", unsigned_only}, {Op::umax, "max", unsigned_only}, {Op::uclamp, "clamp", unsigned_only},
    {Op::ubfe, "bitfieldExtract", unsigned_only}, {Op::ibfe, "bitfieldExtract", signed_only},
    {Op::bfi, "bitfieldInsert"}, {Op::bit_reverse, "bitfieldReverse"},
    {Op::bit_count, "bitCount"}, {Op::find_lsb, "findLSB"},
    {Op::ufind_msb, "findMSB", unsigned_only}, {Op::ifind_msb, "findMSB", signed_only},
    {Op::fabs, "abs"}, {Op::ffma, "fma"}, {Op::ffloor, "floor"}, {Op::fceil, "ceil"}, {Op::ftrunc, "trunc"},
    {Op::fround_even, "roundEven"}, {Op::fround, "round"}, {Op::ffract, "fract"}, {Op::fsign, "sign"},
    {Op::fmin, "min"}, {Op::fmax, "max"}, {Op::fclamp, "clamp"}, {Op::fldexp, "ldexp", signed_only},
    {Op::fsqrt, "sqrt"}, {Op::frsq, "inversesqrt"}, {Op::fmod, "mod"},
    {Op::fexp2, "exp2"}, {Op::flog2, "log2"}, {Op::fexp, "exp"}, {Op::flog, "log"}, {Op::fpow, "pow"},
    {Op::fsin, "sin"}, {Op::fcos, "cos"}, {Op::ftan, "tan"},
    {Op::fasin, "asin"}, {Op::facos, "acos"}, {Op::fatan, "atan"}, {Op::fatan2, "atan"},
    {Op::fsinh, "sinh"}, {Op::fcosh, "cosh"}, {Op::ftanh, "tanh"},
    {Op::fasinh, "asinh"}, {Op::facosh, "acosh"}, {Op::fatanh, "atanh"},
    {Op::fradians, "radians"}, {Op::fdegrees, "degrees"}, {Op::fisnan, "isnan"}, {Op::fisinf, "isinf"},
    {Op::fmix, "mix"}, {Op::fstep, "step"}, {Op::fsmoothstep, "smoothstep"},
    {Op::fdot, "dot"}, {Op::flength, "length"}, {Op::fdistance, "distance"}, {Op::fcross, "cross"},
    {Op::fnormalize, "normalize"}, {Op::ffaceforward, "faceforward"}, {Op::freflect, "reflect"},
    {Op::frefract, "refract"},
    {Op::pack_snorm4x8, "packSnorm4x8"}, {Op::unpack_snorm4x8, "unpackSnorm4x8", unsigned_only},
    {Op::pack_unorm4x8, "packUnorm4x8"}, {Op::unpack_unorm4x8, "unpackUnorm4x8", unsigned_only},
    {Op::pack_snorm2x16, "packSnorm2x16"}, {Op::unpack_snorm2x16, "unpackSnorm2x16", unsigned_only},
    {Op::pack_unorm2x16, "packUnorm2x16"}, {Op::unpack_unorm2x16, "unpackUnorm2x16", unsigned_only},
    {Op::pack_half2x16, "packHalf2x16"}, {Op::unpack_half2x16, "unpackHalf2x16", unsigned_only},
    {Op::outer_product, "outerProduct"}, {Op::transpose, "transpose"},
    {Op::determinant, "determinant"}, {Op::matrix_inverse, "inverse"},
};
// clang-format on

const OperationRow* row_for(std::span<const OperationRow> rows, Op op) {
  const auto found = std::ranges::find(rows, op, &OperationRow::op);
  return found == rows.end() ? nullptr : &*found;
}

bool is_zero(const Expression& a) { return !a.bits.empty() && std::ranges::count(a.bits, 0) == std::ssize(a.bits); }

}  // namespace

// Where any sign will do, that of the first which is no literal.
void FunctionWriter::give_one_sign(Arguments& arguments, std::optional<bool> is_signed) {
  for (const Expression& argument : arguments) {
    if (!is_signed && argument.type.is_int() && argument.bits.empty()) is_signed = argument.is_signed;
  }
  for (Expression& argument : arguments)
    argument = make_.with_sign(argument, is_signed.value_or(arguments[0].is_signed));
}

Expression FunctionWriter::write_operator(Value id, std::string_view symbol, std::optional<bool> is_signed) {
  const unsigned components = fn_.type(id).components;
  Arguments sides = style_.uses(Spelling::spread_scalars)
                        ? operands(id)
                        : Arguments{operand_or_scalar(id, 0), operand_or_scalar(id, 1)};
  const bool shifts = fn_.op(id) >= Op::ishl && fn_.op(id) <= Op::ushr;
  if (shifts || sides[1].type.components == 1) sides[0] = make_.spread(sides[0], components);
  if (shifts) return make_.binary(make_.with_sign(sides[0], is_signed.value_or(sides[0].is_signed)), symbol, sides[1]);
  give_one_sign(sides, is_signed);
  return make_.binary(sides[0], symbol, sides[1]);
}

Expression FunctionWriter::write_comparison(Value id, std::string_view symbol, std::optional<bool> is_signed) {
  Arguments sides = operands(id);
  if (fn_.op(id) == Op::ine && is_zero(sides[1]) && style_.uses(Spelling::boolean_constructors))
    return make_.convert(sides[0], ir::b1, false);
  give_one_sign(sides, is_signed);
  if (style_.uses(Spelling::mirrored_comparisons, static_cast<uint64_t>(fn_.op(id)))) {
    std::swap(sides[0], sides[1]);
    symbol = symbol == "<" ? ">" : symbol == ">=" ? "<=" : symbol;
  }
  Expression whole = make_.binary(sides[0], symbol, sides[1]);
  if (fn_.type(id).components == 1) return whole;
  const auto* row =
      std::ranges::find(vector_comparisons, symbol, &std::pair<std::string_view, std::string_view>::first);
  Expression each = make_.call(row->second, fn_.type(id), false, sides);
  if (whole.precedence == Precedence::equality) each.whole = std::make_shared<Expression>(std::move(whole));
  return each;
}

// GLSL has no && or || of vectors.
Expression FunctionWriter::write_logic(Value id) {
  const Op op = fn_.op(id);
  const ir::Type type = fn_.type(id);
  const Arguments sides = operands(id);
  if (op == Op::inot) return type == ir::b1 ? make_.prefix("!", sides[0]) : make_.call("not", type, false, sides);
  if (op == Op::ixor)
    return type == ir::b1 ? make_.binary(sides[0], "^^", sides[1]) : make_.call("notEqual", type, false, sides);
  if (type == ir::b1) return make_.binary(sides[0], op == Op::iand ? "&&" : "||", unconditional(sides[1]));
  const Expression fixed = make_.literal(type, op == Op::ior, false);
  return make_.call("mix", type, false,
                    op == Op::iand ? Arguments{fixed, sides[1], sides[0]} : Arguments{sides[1], fixed, sides[0]});
}

Expression FunctionWriter::write_select(Value id) {
  const ir::Type type = fn_.type(id);
  const Expression condition = operand_or_scalar(id, 0);
  Arguments arms{operand(id, 1), operand(id, 2)};
  give_one_sign(arms, any_sign);
  if (condition.type != ir::b1 || (type.is_numeric() && style_.uses(Spelling::mix_for_select)))
    return make_.call("mix", type, arms[0].is_signed, {arms[1], arms[0], make_.spread(condition, type.components)});
  for (Expression& arm : arms) arm = unconditional(arm);
  return make_.conditional(condition, arms[0], arms[1]);
}

Expression FunctionWriter::write_conversion(Value id) {
  const Op op = fn_.op(id);
  const ir::Type to = fn_.type(id);
  Expression from = operand(id, 0);
  bool is_signed = declarations_.is_signed(to);
  if (from.type == ir::b1 && style_.uses(Spelling::boolean_constructors)) {
    const Expression one = make_.literal(to, to.is_int() ? 1 : ir::from_double(1, to.bits), is_signed);
    return make_.conditional(from, one, make_.literal(to, 0, is_signed));
  }
  const bool narrows = from.type.is_int() && to.is_int() && to.bits <= from.type.bits;
  if (from.type.is_int() && !narrows) from = make_.with_sign(from, op == Op::i2i || op == Op::i2f);
  if (op == Op::f2i || op == Op::f2u) is_signed = op == Op::f2i;
  return make_.convert(from, to, is_signed);
}

// Built-ins that give a second result through a parameter.
Expression FunctionWriter::write_two_results(Value id) {
  const Op op = fn_.op(id);
  const ir::Type type = fn_.type(id);
  Arguments arguments = operands(id);
  const bool is_signed = op == Op::imul_high || op == Op::frexp_sig || op == Op::frexp_exp;
  give_one_sign(arguments, is_signed);
  Expression second = new_variable(op == Op::frexp_sig ? type.of(ir::u32) : type, is_signed);
  arguments.push_back(second);
  const bool multiplies = op == Op::umul_high || op == Op::imul_high;
  if (multiplies) arguments.push_back(new_variable(type, is_signed));
  const std::string_view function = multiplies                 ? (is_signed ? "imulExtended" : "umulExtended")
                                    : op == Op::uadd_carry     ? "uaddCarry"
                                    : op == Op::usub_borrow    ? "usubBorrow"
                                    : op == Op::fmodf_fraction ? "modf"
                                                               : "frexp";
  Expression call = make_.call(function, type, false, arguments);
  if (op == Op::frexp_sig || op == Op::fmodf_fraction) return call;
  emit({.text = call.text});
  return second;
}

Expression FunctionWriter::write_reduction(Value id) {
  const bool is_all = fn_.op(id) == Op::all;
  const Expression each = operand(id, 0);
  if (!style_.uses(Spelling::whole_comparisons)) return make_.call(is_all ? "all" : "any", ir::b1, false, {each});
  if (each.whole && each.text.starts_with(is_all ? "equal" : "notEqual")) return *each.whole;
  return make_.binary(each, is_all ? "==" : "!=", make_.literal(each.type, is_all, false));
}

Expression FunctionWriter::write_built_in(Value id) {
  const Op op = fn_.op(id);
  const OperationRow* row = row_for(function_rows, op);
  if (!row) unsupported(fmt::format("{} in GLSL", ir::name_of(op)));
  const unsigned fields = op >= Op::ubfe && op <= Op::bfi ? 2 : 0, others = fn_[id].num_srcs - fields;
  Arguments arguments;
  for (unsigned i = 0; i < others; ++i) arguments.push_back(operand(id, i));
  give_one_sign(arguments, row->is_signed);
  for (unsigned i = 0; i < fields; ++i) arguments.push_back(make_.with_sign(read(fn_.src(id, others + i), 1), true));
  const bool counts_bits = op >= Op::bit_count && op <= Op::ifind_msb;
  const bool is_loose = op == Op::fround_even && fn_[id].has(ir::Flag::partial);
  return make_.call(is_loose ? "round" : row->spelling, fn_.type(id), counts_bits || arguments[0].is_signed, arguments);
}

Expression FunctionWriter::write_operation(Value id) {
  const Op op = fn_.op(id);
  const ir::Type type = fn_.type(id);
  Expression result;
  if (type.is_bool() && op >= Op::iand && op <= Op::inot) {
    result = write_logic(id);
  } else if (const OperationRow* row = row_for(operator_rows, op)) {
    result = write_operator(id, row->spelling, row->is_signed);
  } else if (const OperationRow* comparison = row_for(comparison_rows, op)) {
    result = write_comparison(id, comparison->spelling, comparison->is_signed);
  } else if (op >= Op::b2i && op <= Op::f2u) {
    result = write_conversion(id);
  } else if ((op >= Op::umul_high && op <= Op::usub_borrow) || op == Op::frexp_sig || op == Op::frexp_exp ||
             op == Op::fmodf_fraction) {
    result = write_two_results(id);
  } else if (op >= Op::matrix_times_scalar && op <= Op::matrix_times_matrix) {
    const Arguments factors = operands(id);
    result = make_.binary(factors[0], "*", factors[1]);
    result.type = type;
  } else if (op == Op::ineg || op == Op::fneg || op == Op::inot) {
    result = make_.prefix(op == Op::inot ? "~" : "-", operand(id, 0));
  } else if (op == Op::mov || op == Op::fsat) {
    result = operand(id, 0);
  } else if (op == Op::all || op == Op::any) {
    result = write_reduction(id);
  } else {
    result = op == Op::select ? write_select(id) : write_built_in(id);
  }
  if (op != Op::fsat && !fn_[id].has(ir::Flag::saturate)) return result;
  return make_.call("clamp", type, false,
                    {result, make_.literal(type.scalar(), 0, false),
                     make_.literal(type.scalar(), ir::from_double(1, type.bits), false)});
}

}  // namespace lockstep::glsl
