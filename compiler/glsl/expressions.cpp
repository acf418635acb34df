#include "compiler/glsl/expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace lockstep::glsl {
namespace {

struct Operator {
  std::string_view symbol;
  Precedence precedence;
  std::string_view opposite;
};

constexpr Operator operators[] = {
    {"||", Precedence::logical_or},
    {"^^", Precedence::logical_xor},
    {"&&", Precedence::logical_and},
    {"|", Precedence::bit_or},
    {"^", Precedence::bit_xor},
    {"&", Precedence::bit_and},
    {"==", Precedence::equality, "!="},
    {"!=", Precedence::equality, "=="},
    {"<", Precedence::relation, ">="},
    {">", Precedence::relation, "<="},
    {"<=", Precedence::relation, ">"},
    {">=", Precedence::relation, "<"},
    {"<<", Precedence::shift},
    {">>", Precedence::shift},
    {"+", Precedence::sum},
    {"-", Precedence::sum},
    {"*", Precedence::product},
    {"/", Precedence::product},
    {"%", Precedence::product},
};

// Operators on these may have specialization constants as operands, and still give a constant.
Traits traits_of_operator_on(ir::Type type) { return type == ir::u32 || type == ir::b1 ? 0 : Trait::local; }

// Conversions to narrow types are left out: specifications differ on whether operators promote those.
bool is_implicit(const Expression& from, ir::Type to, bool to_signed) {
  const ir::Type type = from.type;
  if (type.is_bool() || to.bits < 32) return false;
  if (to.is_float()) return type.bits < to.bits || (type.is_int() && type.bits == to.bits);
  return type.is_int() && (type.bits < to.bits || (type.bits == to.bits && from.is_signed && !to_signed));
}

bool is_leading_part(const std::vector<unsigned>& components) {
  for (unsigned i = 0; i < components.size(); ++i) {
    if (components[i] != i) return false;
  }
  return true;
}

}  // namespace

Expression variable(std::string name, ir::Type type, bool is_signed) {
  return {std::move(name), type, is_signed, Trait::run_time, true};
}

const std::string& Expressions::assigned(const Expression& a) const {
  return a.unconverted && style_.uses(Spelling::implicit_conversions) ? a.unconverted->text : a.text;
}

std::string Expressions::operand(const Expression& a, Precedence of_operator, bool is_left) const {
  const bool needs_none = a.precedence > of_operator || (a.precedence == of_operator && is_left);
  const bool is_familiar = a.precedence >= Precedence::prefix ||
                           (a.precedence >= Precedence::sum && of_operator == Precedence::sum) ||
                           (a.precedence >= Precedence::sum && of_operator == Precedence::relation) ||
                           (a.precedence >= Precedence::equality && of_operator <= Precedence::logical_and);
  return needs_none && (is_familiar || style_.uses(Spelling::few_parentheses)) ? a.text : '(' + a.text + ')';
}

Expression Expressions::call(std::string_view function, ir::Type type, bool is_signed,
                             const Arguments& arguments) const {
  Expression result{std::string(function) + '(', type, is_signed && type.is_int(), Trait::local};
  for (const Expression& argument : arguments) {
    if (&argument != arguments.data()) result.text += ", ";
    result.text += argument.text;
    result.traits |= argument.traits;
  }
  result.text += ')';
  return result;
}

Expression Expressions::construct(ir::Type type, bool is_signed, const Arguments& parts) {
  Arguments arguments;
  for (const Expression& part : parts) {
    Expression& argument = arguments.emplace_back(type.is_numeric() ? with_sign(part, is_signed) : as_stored(part));
    argument.text = std::string(assigned(argument));
  }
  const std::string name = declarations_.name(type, is_signed).text();
  Expression result = call(name, type, is_signed, arguments);
  if (type.is_aggregate()) result.list = result.text.substr(name.size() + 1, result.text.size() - name.size() - 2);
  return result;
}

Expression Expressions::binary(const Expression& a, std::string_view symbol, const Expression& b) const {
  const Operator& row = *std::ranges::find(operators, symbol, &Operator::symbol);
  // One operand must keep the type that the other is to be converted to.
  const bool converts = row.precedence != Precedence::shift && style_.uses(Spelling::implicit_conversions);
  const Expression& right = converts && b.unconverted ? *b.unconverted : b;
  const Expression& left = converts && a.unconverted && !b.unconverted ? *a.unconverted : a;
  const std::string left_text = operand(left, row.precedence, true), right_text = operand(right, row.precedence, false);

  const bool compares = !row.opposite.empty();
  Expression result{.text = fmt::format("{} {} {}", left_text, symbol, right_text),
                    .type = compares ? ir::b1 : a.type.vector(std::max(a.type.components, b.type.components)),
                    .is_signed = a.is_signed && !compares,
                    .traits = static_cast<Traits>(a.traits | b.traits | traits_of_operator_on(a.type)),
                    .precedence = row.precedence};
  if (compares && !a.type.is_float()) {
    Expression other = result;
    other.text = fmt::format("{} {} {}", left_text, row.opposite, right_text);
    result.opposite = std::make_shared<Expression>(std::move(other));
  } else if (!result.type.is_bool()) {
    result.left = left.text;
    result.symbol = symbol;
    result.right = right.text;
  }
  return result;
}

Expression Expressions::prefix(std::string_view symbol, const Expression& a) const {
  // Two minus signs in a row would be a decrement.
  const std::string text = a.text.starts_with('-') ? '(' + a.text + ')' : operand(a, Precedence::prefix, true);
  Expression result{.text = std::string(symbol) + text,
                    .type = a.type,
                    .is_signed = a.is_signed,
                    .traits = static_cast<Traits>(a.traits | traits_of_operator_on(a.type)),
                    .precedence = Precedence::prefix};
  if (symbol == "!") result.opposite = std::make_shared<Expression>(a);
  return result;
}

Expression Expressions::opposite(const Expression& condition) const {
  return condition.opposite ? *condition.opposite : prefix("!", condition);
}

Expression Expressions::conditional(const Expression& condition, const Expression& a, const Expression& b) const {
  constexpr Precedence own = Precedence::conditional;
  const bool converts = style_.uses(Spelling::implicit_conversions) && b.unconverted;
  return {.text = fmt::format("{} ? {} : {}", operand(condition, own, false), operand(a, own, true),
                              operand(converts ? *b.unconverted : b, own, true)),
          .type = a.type,
          .is_signed = a.is_signed,
          .traits = static_cast<Traits>(condition.traits | a.traits | b.traits | traits_of_operator_on(a.type)),
          .precedence = own};
}

Expression Expressions::convert(const Expression& a, ir::Type scalar, bool is_signed) {
  const ir::Type to = a.type.of(scalar);
  is_signed &= to.is_int();
  if (to == a.type && is_signed == a.is_signed) return a;
  Expression result = call(declarations_.name(to, is_signed).base, to, is_signed, {a});
  result.traits = a.traits | traits_of_operator_on(a.type) | traits_of_operator_on(to);
  if (is_implicit(a, to, is_signed)) result.unconverted = std::make_shared<Expression>(a);
  return result;
}

Expression Expressions::with_sign(const Expression& a, bool is_signed) {
  if (!a.type.is_int() || a.is_signed == is_signed) return a;
  if (!a.bits.empty()) return literal(a.type, a.bits, is_signed);
  if (a.unconverted && a.unconverted->type.is_int()) return convert(*a.unconverted, a.type, is_signed);
  return convert(a, a.type, is_signed);
}

Expression Expressions::reinterpret(const Expression& a, ir::Type scalar) {
  if (a.type.kind == scalar.kind) return a;
  const ir::Type to = a.type.of(scalar);
  const bool is_signed = a.is_signed || declarations_.is_signed(to);
  declarations_.name(to);
  const std::string_view number = to.bits == 16 ? "float16" : to.bits == 32 ? "float" : "double";
  const std::string width = to.bits == 32 ? "" : std::to_string(to.bits);
  if (to.is_int())
    return call(fmt::format("{}BitsTo{}{}", number, is_signed ? "Int" : "Uint", width), to, is_signed, {a});
  const std::string_view capitalized = to.bits == 16 ? "Float16" : to.bits == 32 ? "Float" : "Double";
  return call(fmt::format("{}{}BitsTo{}", is_signed ? "int" : "uint", width, capitalized), to, false, {a});
}

std::string Expressions::selector(unsigned from, const std::vector<unsigned>& components) const {
  constexpr std::array<std::string_view, 3> alphabets{"xyzw", "rgba", "stpq"};
  const size_t which = style_.uses(Spelling::colour_swizzles) + style_.uses(Spelling::colour_swizzles, from);
  const bool reverses = from > 1 && style_.uses(Spelling::nested_swizzles);
  std::string text;
  if (reverses) {
    text += '.';
    for (unsigned i = from; i-- > 0;) text += alphabets[which][i];
  }
  const auto position = [&](unsigned component) { return reverses ? from - 1 - component : component; };
  if (components.size() == 1 && from > 1 && style_.uses(Spelling::indexed_components))
    return fmt::format("{}[{}]", text, position(components[0]));
  text += '.';
  for (const unsigned component : components) text += alphabets[which][position(component)];
  return text;
}

Expression Expressions::postfix(const Expression& whole, const std::string& suffix, ir::Type type) const {
  return {operand(whole, Precedence::postfix, true) + suffix, type,
          whole.type.is_numeric() ? whole.is_signed : declarations_.is_signed(type),
          static_cast<Traits>(whole.traits | Trait::local)};
}

Expression Expressions::swizzle(const Expression& vector, const std::vector<unsigned>& components) {
  const auto count = static_cast<unsigned>(components.size());
  const ir::Type type = vector.type.vector(count);
  if (vector.type.components == 1) return spread(vector, count);
  if (is_leading_part(components) && count == vector.type.components) return vector;
  if (is_leading_part(components) && style_.uses(Spelling::truncating_constructors))
    return call(declarations_.name(type, vector.is_signed).base, type, vector.is_signed, {vector});
  return postfix(vector, selector(vector.type.components, components), type);
}

Expression Expressions::spread(const Expression& scalar, unsigned components) {
  if (scalar.type.components == components) return scalar;
  const ir::Type type = scalar.type.vector(components);
  if (!scalar.bits.empty()) return literal(type, scalar.bits[0], scalar.is_signed);
  if (style_.uses(Spelling::nested_swizzles) && scalar.is_atom)
    return postfix(scalar, selector(1, std::vector<unsigned>(components)), type);
  return construct(type, scalar.is_signed, {scalar});
}

Expression Expressions::part(const Expression& whole, uint32_t index) {
  const ir::TypeTable& types = declarations_.module.types;
  if (whole.type.is_numeric()) return swizzle(whole, {index});
  const bool is_member = types.has_shape(whole.type, ir::Shape::structure);
  return postfix(whole, is_member ? '.' + member_name(index) : fmt::format("[{}]", index),
                 declarations_.element(whole.type, index));
}

Expression Expressions::element(const Expression& whole, const Expression& index) const {
  Expression result = postfix(whole, '[' + index.text + ']', declarations_.element(whole.type, 0));
  result.traits |= index.traits;
  return result;
}

}  // namespace lockstep::glsl
