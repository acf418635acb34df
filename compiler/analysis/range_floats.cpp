// The ranges of the results of operations on floats. A bound that depends on rounding is widened to a power of two,
// which every rounding mode, and fusing, leave on the same side.
#include <algorithm>
#include <cmath>

#include "compiler/analysis/range.h"
#include "compiler/ir/floats.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

Range interval(Type type, double min, double max, bool nan) {
  return {.type = type, .min = min, .max = max, .nan = nan};
}

bool may_be_infinite(const Range& range) { return std::isinf(range.min) || std::isinf(range.max); }
bool may_be_zero(const Range& range) { return range.min <= 0 && range.max >= 0; }

// A denormal may be flushed, and a product of positive numbers can underflow: 1e-30 * 1e-30 is 0.
Range with_underflow(Range range) {
  const double normal = std::ldexp(1, min_exponent(range.type.bits));
  if (range.min > 0 && range.min < normal) range.min = 0;
  if (range.max < 0 && range.max > -normal) range.max = 0;
  return range;
}

// A lower bound of what rounds from `bound` or more, which the host computed to nearest.
double rounded_down(double bound, unsigned bits, bool to_nearest) {
  if (bound == 0) return 0;
  const int largest = max_exponent(bits);
  const int exponent = std::isinf(bound) ? largest + 1 : std::ilogb(bound);
  // Toward zero, 1 - 1e-60 is below 1, and an overflow stops at the largest finite number.
  if (bound > 0) return std::ldexp(1, std::min(exponent, largest) - (to_nearest ? 0 : 1));
  const int above = std::max(exponent + (-bound == std::ldexp(1, exponent) ? 0 : 1), min_exponent(bits));
  return above > largest ? -HUGE_VAL : -std::ldexp(1, above);
}

Range rounded(const AluForm& form, const Range& real) {
  if (form.rounding > Rounding::toward_zero) return Range::any(real.type);
  const unsigned bits = real.type.bits;
  const bool to_nearest = form.rounding != Rounding::toward_zero;
  return with_underflow(interval(real.type, rounded_down(real.min, bits, to_nearest),
                                 -rounded_down(-real.max, bits, to_nearest), real.nan));
}

Range negated(const Range& a) {
  const uint64_t sign = sign_bit(a.type.bits);
  Range range = interval(a.type, -a.max, -a.min, a.nan);
  range.zeros = a.ones & sign;
  range.ones = a.zeros & sign;
  return range;
}

Range absolute(const Range& a) {
  Range range = interval(a.type, std::max({a.min, -a.max, 0.0}), std::max(-a.min, a.max), a.nan);
  range.zeros = sign_bit(a.type.bits);
  return range;
}

Range sum(const Range& a, const Range& b) {
  const double min = a.min + b.min, max = a.max + b.max;
  if (std::isnan(min) || std::isnan(max)) return Range::any(a.type);
  return interval(a.type, min, max, a.nan || b.nan || std::isnan(a.min + b.max) || std::isnan(a.max + b.min));
}

Range product(const Range& a, const Range& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [min, max] =
      std::minmax({times(a.min, b.min), times(a.min, b.max), times(a.max, b.min), times(a.max, b.max)});
  const bool invalid = (may_be_zero(a) && may_be_infinite(b)) || (may_be_zero(b) && may_be_infinite(a));
  return interval(a.type, min, max, a.nan || b.nan || invalid);
}

Range smaller(const Range& a, const Range& b) {
  // A NaN gives the other operand; or, in a partial fmin, the NaN.
  const double max = std::min(a.nan ? HUGE_VAL : a.max, b.nan ? HUGE_VAL : b.max);
  return interval(a.type, std::min(a.min, b.min), std::min(max, std::max(a.max, b.max)), a.nan || b.nan);
}

Range compared(Op op, const Range& a, const Range& b) {
  const bool ordered = !a.nan && !b.nan, apart = a.max < b.min || b.max < a.min;
  bool always = false, never = false;
  switch (op) {
    case Op::feq: never = apart; break;
    case Op::fneu: always = apart; break;
    case Op::flt: always = ordered && a.max < b.min, never = a.min >= b.max; break;
    case Op::fge: always = ordered && a.min >= b.max, never = a.max < b.min; break;
    case Op::fisnan: never = !a.nan; break;
    default: never = !may_be_infinite(a);
  }
  return always || never ? Range::exactly(b1, always) : Range::any(b1);
}

Range computed(const AluForm& form, Type type, const Range& a, const Range& b, const Range& c) {
  switch (form.op) {
    case Op::fadd: return rounded(form, sum(a, b));
    case Op::fsub: return rounded(form, sum(a, negated(b)));
    case Op::fmul: return rounded(form, product(a, b));
    case Op::ffma: {
      // The host rounds a product of doubles, so a sum that cancels could cross zero.
      const Range widened = rounded({}, product(a, b));
      return type.bits == 64 ? Range::any(type) : rounded(form, sum(widened, c));
    }
    case Op::fmin: return smaller(a, b);
    case Op::fmax: return negated(smaller(negated(a), negated(b)));
    case Op::ffloor:
    case Op::fceil:
    case Op::ftrunc:
    case Op::fround_even: return interval(type, std::floor(a.min), std::ceil(a.max), a.nan);
    case Op::ffract: return interval(type, 0, 1, a.nan || may_be_infinite(a));
    case Op::fsat: return interval(type, a.nan ? 0 : std::clamp(a.min, 0.0, 1.0), std::clamp(a.max, 0.0, 1.0), false);
    case Op::fsign: return a.nan ? Range::any(type) : interval(type, a.min < 0 ? -1 : 0, a.max > 0 ? 1 : 0, false);
    case Op::fsqrt: return interval(type, 0, HUGE_VAL, a.nan || a.min < 0);
    case Op::b2f: return interval(type, 0, 1, false);
    case Op::f2f: return rounded(form, interval(type, a.min, a.max, a.nan));
    case Op::u2f: return rounded(form, interval(type, static_cast<double>(a.low), static_cast<double>(a.high), false));
    case Op::i2f:
      return rounded(form,
                     interval(type, static_cast<double>(a.signed_low), static_cast<double>(a.signed_high), false));
    default: return Range::any(type);
  }
}

}  // namespace

Range transfer_float(const AluForm& form, Type result, std::span<const Range> operands) {
  if (form.op == Op::fneg) return negated(operands[0]);
  if (form.op == Op::fabs) return absolute(operands[0]);

  std::array<Range, 3> read;
  for (size_t i = 0; i < operands.size(); ++i) {
    read[i] = form.flush_sources && operands[i].type.is_float() ? with_underflow(operands[i]) : operands[i];
  }
  if (result.is_bool()) return compared(form.op, read[0], read[1]);
  if (!result.is_float()) return Range::any(result);

  Range range = computed(form, result, read[0], read[1], read[2]);
  range.zeros = range.ones = 0;
  if (form.op == Op::b2f || form.op == Op::u2f) range.zeros = sign_bit(result.bits);
  return range.tightened();
}

}  // namespace lockstep::analysis
