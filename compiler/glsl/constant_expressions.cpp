// A constant as a small tree of operators that has its value, for a front end to fold or to specialize.
#include "compiler/glsl/expressions.h"

namespace lockstep::glsl {
namespace {

constexpr uint32_t small_numbers = 12;

}  // namespace

Expression Expressions::computed_condition(Random& random, bool truth, unsigned depth) {
  const auto side = [&](bool value) { return computed_condition(random, value, depth - 1); };
  switch (depth == 0 ? 0 : random.below(5)) {
    case 0:
    case 1: {
      const uint32_t a = random.below(small_numbers), b = random.below(small_numbers);
      const bool is_signed = random.percent(50);
      const Arguments sides{computed_integer(random, ir::u32, a, is_signed, depth / 2),
                            computed_integer(random, ir::u32, b, is_signed, random.below(2))};
      const std::string_view less = (a < b) == truth ? "<" : ">=", greater = (a > b) == truth ? ">" : "<=";
      return binary(sides[0], random.pick({less, greater, std::string_view((a == b) == truth ? "==" : "!=")}),
                    sides[1]);
    }
    case 2: return prefix("!", side(!truth));
    default: {
      const bool first = random.percent(50), second = random.percent(50);
      const bool may_be_and = (first && second) == truth, may_be_or = (first || second) == truth;
      const Arguments sides{side(first), side(may_be_and || may_be_or ? second : first != truth)};
      return binary(sides[0],
                    may_be_and && (!may_be_or || random.percent(50)) ? "&&"
                    : may_be_or                                      ? "||"
                                                                     : "^^",
                    sides[1]);
    }
  }
}

// Sums and products wrap, for signed integers too.
Expression Expressions::computed_integer(Random& random, ir::Type type, uint64_t bits, bool is_signed, unsigned depth) {
  bits &= low_mask(type.bits);
  if (depth == 0) return with_sign(named_scalar(type, bits, is_signed), is_signed);
  const auto number = [&](uint64_t value) {
    return computed_integer(random, type, value, is_signed, random.below(depth));
  };
  const auto both = [&](uint64_t a, std::string_view symbol, uint64_t b) {
    const Arguments sides{number(a), number(b)};
    return binary(sides[0], symbol, sides[1]);
  };
  const uint64_t other = 1 + random.below(small_numbers);
  switch (random.below(depth > 1 ? 9 : 7)) {
    case 0: return both(bits - other, "+", other);
    case 1: return both(bits + other, "-", other);
    case 2: return both(bits ^ other, "^", other);
    case 3: return both(bits | other, "&", bits | ~other);
    case 4: return random.percent(50) ? prefix("~", number(~bits)) : prefix("-", number(0 - bits));
    case 5: return bits % other == 0 ? both(bits / other, "*", other) : both(bits & other, "|", bits & ~other);
    case 6:
      if (bits >= small_numbers - 2) return number(bits);
      return random.percent(50) ? both(bits * other, "/", other) : both(bits + small_numbers, "%", small_numbers);
    default: {
      const bool truth = random.percent(50);
      const Arguments parts{computed_condition(random, truth, depth), number(truth ? bits : other),
                            number(truth ? other : bits)};
      return conditional(parts[0], parts[1], parts[2]);
    }
  }
}

Expression Expressions::computed_scalar(ir::Type type, uint64_t bits, bool is_signed) {
  constexpr unsigned depth = 2;
  if (type.is_float() || !style_.uses(Spelling::constant_expressions, bits)) return named_scalar(type, bits, is_signed);
  Random random(style_.draw(Spelling::constant_expressions, bits));
  return type.is_bool() ? computed_condition(random, bits != 0, depth)
                        : computed_integer(random, type, bits, is_signed, depth);
}

}  // namespace lockstep::glsl
