#include "interpreter/tracking/approximations.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lockstep::interpreter {
namespace {

using ir::Op;
using Range = std::optional<Interval>;

class Bounds {
 public:
  // Vulkan promises a double no more than a float's precision. Our own division and square root keep a double's.
  Bounds(Op op, unsigned bits, Rules rules)
      : bits_(bits),
        precision_(bits == 64 && (rules == Rules::vulkan || op > Op::frem) ? 32 : bits),
        mirrors_(rules == Rules::vulkan) {}

  Range divide(Interval a, Interval b) const {
    const Interval size = b.high < 0 ? -b : b;
    if (size.low < smallest_normal(precision_) || size.high > 1 / smallest_normal(precision_)) return std::nullopt;
    const auto [low, high] = std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    return within_ulps({low, high}, 2.5);
  }

  Range inverse_root(Interval a) const {
    if (a.low < smallest_normal(bits_)) return std::nullopt;
    return within_ulps({1 / std::sqrt(a.high), 1 / std::sqrt(a.low)}, 2);
  }

  Range root(Interval a) const {
    if (a.low == 0 && a.high == 0) return a;
    const Range inverse = inverse_root(a);
    return inverse ? inherited(divide({1, 1}, *inverse), {std::sqrt(a.low), std::sqrt(a.high)}) : std::nullopt;
  }

  Range remainder(Interval a, Interval b, double (*whole)(double)) const {
    const Range quotient = divide(a, b);
    if (!quotient) return std::nullopt;
    const Interval times{whole(quotient->low), whole(quotient->high)}, multiple = b * times;
    // mod(y, y) is 0 but may give y, and so -y as well.
    const double jump = mirrors_ ? (times.high - times.low) * b.magnitude() : 0;
    return widened(a + -multiple, jump + 3 * spacing(std::max(a.magnitude(), multiple.magnitude()), precision_));
  }

  Range exponential(Interval a, double (*function)(double)) const {
    return within_ulps({function(a.low), function(a.high)}, (bits_ == 16 ? 1 : 3) + 2 * a.magnitude());
  }

  Range logarithm(Interval a, double (*function)(double)) const {
    if (a.low < smallest_normal(bits_)) return std::nullopt;
    const Interval real{function(a.low), function(a.high)};
    const double absolute = a.low <= 2 && a.high >= 0.5 ? (bits_ == 16 ? 0x1p-7 : 0x1p-21) : 0;
    return widened(real, std::max(absolute, 3 * spacing(real.magnitude(), precision_)));
  }

  Range power(Interval a, Interval b) const {
    const Range logarithm_of_a = logarithm(a, std::log2);
    if (!logarithm_of_a) return std::nullopt;
    const Interval exponent = Interval{std::log2(a.low), std::log2(a.high)} * b;
    return inherited(exponential(within_ulps(*logarithm_of_a * b, 1), std::exp2),
                     {std::exp2(exponent.low), std::exp2(exponent.high)});
  }

  Range wave(Interval a, double (*function)(double)) const {
    if (a.magnitude() > std::numbers::pi) return std::nullopt;
    const double middle = function((a.low + a.high) / 2);  // Its slope is at most 1.
    return widened({middle, middle}, (a.high - a.low) / 2 + (bits_ == 16 ? 0x1p-7 : 0x1p-11));
  }

  Range angle(Interval y, Interval x) const {
    const double tiny = smallest_normal(bits_);
    if (y.low < tiny && y.high > -tiny && x.low < tiny) return std::nullopt;  // The origin, or the branch cut.
    const auto [low, high] = std::minmax(
        {std::atan2(y.low, x.low), std::atan2(y.low, x.high), std::atan2(y.high, x.low), std::atan2(y.high, x.high)});
    return within_ulps({low, high}, bits_ == 16 ? 5 : 4096);
  }

 private:
  static Interval widened(Interval real, double error) { return {real.low - error, real.high + error}; }

  // The worst error of a formula is legal on both sides of the real result.
  Range inherited(Range formula, Interval real) const {
    if (!formula || !mirrors_) return formula;
    return widened(real, std::max(real.low - formula->low, formula->high - real.high));
  }

  Interval within_ulps(Interval real, double ulps) const {
    if (precision_ == 64) ulps += 1;  // `real` was itself rounded to a double.
    const double error = ulps * spacing(real.magnitude(), precision_);
    return widened(real, bits_ == precision_ ? error : std::max(error, smallest_normal(precision_)));
  }

  unsigned bits_, precision_;
  bool mirrors_;
};

}  // namespace

std::optional<Interval> approximate(Op op, Interval a, Interval b, unsigned bits, Rules rules) {
  const Bounds bounds(op, bits, rules);
  switch (op) {
    case Op::fdiv: return bounds.divide(a, b);
    case Op::frcp: return bounds.divide({1, 1}, a);
    case Op::fsqrt: return bounds.root(a);
    case Op::frsq: return bounds.inverse_root(a);
    case Op::fmod: return bounds.remainder(a, b, std::floor);
    case Op::frem: return bounds.remainder(a, b, std::trunc);
    case Op::fexp2: return bounds.exponential(a, std::exp2);
    case Op::fexp: return bounds.exponential(a, std::exp);
    case Op::flog2: return bounds.logarithm(a, std::log2);
    case Op::flog: return bounds.logarithm(a, std::log);
    case Op::fpow: return bounds.power(a, b);
    case Op::fsin: return bounds.wave(a, std::sin);
    case Op::fcos: return bounds.wave(a, std::cos);
    case Op::fatan: return bounds.angle(a, {1, 1});
    case Op::fatan2: return bounds.angle(a, b);
    default: return std::nullopt;
  }
}

}  // namespace lockstep::interpreter
