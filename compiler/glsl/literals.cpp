// Literals, and the global and specialization constants that may stand for them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/glsl/expressions.h"
#include "compiler/ir/floats.h"

namespace lockstep::glsl {
namespace {

constexpr uint32_t constant_id_limit = 2047;  // glslang's.
constexpr uint64_t longest_decimal = 9999;

Expression number_text(std::string text, ir::Type type, bool is_signed) {
  const Precedence precedence = text.starts_with('-') ? Precedence::prefix : Precedence::postfix;
  return {.text = std::move(text), .type = type, .is_signed = is_signed, .is_atom = true, .precedence = precedence};
}

std::shared_ptr<const Expression> plain_int(int64_t value) {
  return std::make_shared<Expression>(number_text(std::to_string(value), ir::u32, true));
}

}  // namespace

Expression Expressions::integer_literal(ir::Type type, uint64_t bits, bool is_signed) {
  const std::string name = declarations_.name(type, is_signed).base;
  const int64_t value = is_signed ? sign_extend(bits, type.bits) : static_cast<int64_t>(bits);
  if (type.bits == 8) return number_text(fmt::format("{}({})", name, value), type, is_signed);
  // A minus sign is an operator, and the least number has no opposite.
  if (is_signed && bits == sign_bit(type.bits))
    return number_text(fmt::format("{}({})", name, integer_literal(type, bits, false).text), type, true);

  const bool is_negative = is_signed && value < 0;
  const uint64_t size = is_negative ? 0 - static_cast<uint64_t>(value) : bits;
  const bool is_other = style_.uses(Spelling::other_radix, bits);
  std::string digits = std::to_string(size);
  if (is_other && size < 64) {
    digits = fmt::format("{:#o}", size);
  } else if ((size > longest_decimal) != is_other) {
    digits = fmt::format("{:#x}", size);
  }
  const std::string_view width = type.bits == 16 ? "s" : type.bits == 64 ? "l" : "";
  Expression result = number_text(fmt::format("{}{}{}{}", is_negative ? "-" : "", digits, is_signed ? "" : "u", width),
                                  type, is_signed);
  const int64_t as_int = sign_extend(bits, type.bits);
  const bool is_plain_int = type.bits == 32 && is_signed;
  if (type.bits >= 32 && !is_plain_int && as_int > INT32_MIN && as_int <= INT32_MAX)
    result.unconverted = plain_int(as_int);
  return result;
}

// The digits give the value to a double's precision, because a front end may keep that much of any literal.
Expression Expressions::float_literal(ir::Type type, uint64_t bits) {
  declarations_.name(type);
  if (!ir::is_finite(bits, type.bits) || (type.bits == 64 && ir::is_denormal(bits, 64)))
    return reinterpret(integer_literal(ir::int_type(type.bits), bits, false), type);
  const double value = ir::to_double(bits, type.bits);
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  Expression result = number_text(text + (type.bits == 16 ? "hf" : type.bits == 64 ? "lf" : ""), type, false);
  if (type.bits >= 32 && value == std::trunc(value) && std::fabs(value) <= longest_decimal &&
      bits != sign_bit(type.bits))
    result.unconverted = plain_int(static_cast<int64_t>(value));
  return result;
}

Expression Expressions::literal(ir::Type type, uint64_t bits, bool is_signed) {
  return literal(type, std::vector<uint64_t>(type.components, bits), is_signed);
}

Expression Expressions::literal(ir::Type type, const std::vector<uint64_t>& bits, bool is_signed) {
  Expression result;
  if (type.components > 1) {
    const bool is_uniform = std::ranges::count(bits, bits[0]) == type.components;
    Arguments parts;
    for (size_t i = 0; i < (is_uniform ? 1 : bits.size()); ++i)
      parts.push_back(literal(type.scalar(), bits[i], is_signed));
    result = construct(type, is_signed, parts);
    result.is_atom = true;
  } else if (type.is_bool()) {
    result = number_text(bits[0] != 0 ? "true" : "false", type, false);
  } else {
    result = type.is_int() ? integer_literal(type, bits[0], is_signed) : float_literal(type, bits[0]);
  }
  result.bits = bits;
  return result;
}

Expression Expressions::zero(ir::Type type) {
  if (type.is_numeric()) return literal(type, 0, declarations_.is_signed(type));
  if (type.is_pointer()) return call(declarations_.name(type).base, type, false, {literal(ir::u64, 0, false)});
  const ir::TypeTable& types = declarations_.module.types;
  Arguments parts;
  for (uint32_t i = 0; i < types.length(type); ++i) parts.push_back(zero(types.element(type, i)));
  return construct(type, false, parts);
}

Expression Expressions::declare_constant(const std::string& qualifiers, const Expression& value) {
  const std::string name = fmt::format("K{}", ++constants_);
  declarations_.add_constant(fmt::format(
      "{}const {} = {};", qualifiers, declarations_.declarator(declarations_.name(value.type, value.is_signed), name),
      qualifiers.empty() ? assigned(value) : value.text));
  return {name, value.type, value.is_signed, 0, true};
}

Expression Expressions::global_constant(const Expression& value) { return declare_constant("", value); }

// Where the pipeline sets one to this value, the default is another, so that a front end that folds it is found out.
Expression Expressions::specialization_constant(const Expression& value) {
  const auto declare = [&](uint32_t id, const Expression& by_default) {
    used_ids_.push_back(id);
    return declare_constant(fmt::format("layout(constant_id = {}) ", id), by_default);
  };
  const auto is_free = [&](uint32_t id) { return id < constant_id_limit && std::ranges::count(used_ids_, id) == 0; };
  for (const spirv::Specialization& given : specializations_) {
    if (given.bits == value.bits[0] && given.size == value.type.component_bytes() && is_free(given.id))
      return declare(given.id, literal(value.type, given.bits ^ 1, value.is_signed));
  }
  for (uint32_t id = 0; id < constant_id_limit; ++id) {
    if (is_free(id) && std::ranges::count(specializations_, id, &spirv::Specialization::id) == 0)
      return declare(id, value);
  }
  return value;
}

Expression Expressions::named_scalar(ir::Type type, uint64_t bits, bool is_signed) {
  Expression value = literal(type, bits, is_signed);
  const bool specializes = style_.uses(Spelling::spec_constants, bits);
  if (!value.is_atom || (!specializes && !style_.uses(Spelling::named_constants, bits))) return value;
  const auto [entry, is_new] = named_.try_emplace(literal(type, bits, false).text);
  if (is_new) entry->second = specializes ? specialization_constant(value) : global_constant(value);
  return entry->second;
}

Expression Expressions::constant(ir::Type type, const std::vector<uint64_t>& bits, bool is_signed) {
  Arguments parts;
  for (const uint64_t one : bits) parts.push_back(computed_scalar(type.scalar(), one, is_signed));
  if (parts.size() == 1) return parts[0];
  const bool are_literals = std::ranges::none_of(parts, [](const Expression& part) { return part.bits.empty(); });
  return are_literals ? literal(type, bits, is_signed) : construct(type, is_signed, parts);
}

}  // namespace lockstep::glsl
