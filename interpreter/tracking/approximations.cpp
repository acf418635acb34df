#include "interpreter/tracking/approximations.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "interpreter/accuracy/vulkan.h"

namespace lockstep::interpreter {
namespace {

using ir::Op;
using Range = std::optional<Interval>;

class ErrorBounds {
 public:
  // Vulkan promises a double no more than a float's precision. Our own division and square root keep a double's.
  ErrorBounds(Op op, unsigned bits, Rules rules)
      : bits_(bits),
        precision_(bits == 64 && (rules == Rules::vulkan || op > Op::frem) ? 32 : bits),
        is_vulkan_(rules == Rules::vulkan) {}

  Range divide(Interval a, Interval b) const {
    const Interval size = b.high < 0 ? -b : b;
    if (size.low < smallest_normal(precision_) || size.high > 1 / smallest_normal(precision_)) return std::nullopt;
    const auto [low, high] = std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    return within_ulps({low, high}, error_of(Op::fdiv).ulps, true);
  }

  Range inverse_root(Interval a) const {
    if (a.low < smallest_normal(bits_)) return std::nullopt;
    return within_ulps({1 / std::sqrt(a.high), 1 / std::sqrt(a.low)}, error_of(Op::frsq).ulps, true);
  }

  Range root(Interval a) const {
    // Vulkan's formula takes the inverse root of 0, which is undefined.
    if (a.low == 0 && a.high == 0 && !is_vulkan_) return a;
    const Range inverse = inverse_root(a);
    return inverse ? inherited(divide({1, 1}, *inverse), {std::sqrt(a.low), std::sqrt(a.high)}) : std::nullopt;
  }

  Range remainder(Interval a, Interval b, double (*whole)(double), bool may_flush) const {
    Range quotient = divide(a, b);
    if (!quotient) return std::nullopt;
    // The floor of a negative denormal is -1, but 0 once that is flushed.
    if (may_flush && quotient->high > -smallest_normal(bits_)) quotient->high = std::max(quotient->high, 0.0);
    const Interval times{whole(quotient->low), whole(quotient->high)}, multiple = b * times;
    // mod(y, y) is 0 but may give y, and so -y as well.
    const double jump = is_vulkan_ ? (times.high - times.low) * b.magnitude() : 0;
    return widened(a + -multiple, jump + 3 * ulp(std::max(a.magnitude(), multiple.magnitude())));
  }

  Range exponential(Op op, Interval a, double (*function)(double)) const {
    return within_ulps({function(a.low), function(a.high)}, error_of(op).ulps + 2 * a.magnitude());
  }

  Range logarithm(Op op, Interval a, double (*function)(double)) const {
    if (a.low < smallest_normal(bits_)) return std::nullopt;
    const Interval real{function(a.low), function(a.high)};
    const double absolute = a.low <= 2 && a.high >= 0.5 ? error_of(op).absolute : 0;
    return widened(real, std::max(absolute, error_of(op).ulps * ulp(real.magnitude())));
  }

  Range power(Interval a, Interval b) const {
    const Range logarithm_of_a = logarithm(Op::flog2, a, std::log2);
    if (!logarithm_of_a) return std::nullopt;
    const Interval exponent = Interval{std::log2(a.low), std::log2(a.high)} * b;
    return inherited(exponential(Op::fexp2, within_ulps(*logarithm_of_a * b, 1), std::exp2),
                     {std::exp2(exponent.low), std::exp2(exponent.high)});
  }

  Range wave(Op op, Interval a, double (*function)(double)) const {
    if (a.magnitude() > std::numbers::pi) return std::nullopt;
    const double middle = function((a.low + a.high) / 2);  // Its slope is at most 1.
    return widened({middle, middle}, (a.high - a.low) / 2 + error_of(op).absolute);
  }

  Range angle(Op op, Interval y, Interval x) const {
    const double tiny = smallest_normal(bits_);
    if (y.low < tiny && y.high > -tiny && x.low < tiny) return std::nullopt;  // The origin, or the branch cut.
    const auto [low, high] = std::minmax(
        {std::atan2(y.low, x.low), std::atan2(y.low, x.high), std::atan2(y.high, x.low), std::atan2(y.high, x.high)});
    return within_ulps({low, high}, error_of(op).ulps);
  }

 private:
  const VulkanError& error_of(Op op) const { return vulkan_bound(op)->error(bits_); }
  double ulp(double value) const { return spacing(value, {bits_, precision_}); }
  static Interval widened(Interval real, double error) { return {real.low - error, real.high + error}; }

  // The worst error of a formula is legal on both sides of the real result.
  Range inherited(Range formula, Interval real) const {
    if (!formula || !is_vulkan_) return formula;
    return widened(real, std::max(real.low - formula->low, formula->high - real.high));
  }

  // At a power of two Vulkan counts the smaller spacing. Only where the host computes exactly do we know that it is
  // one.
  Interval within_ulps(Interval real, double ulps, bool is_algebraic = false) const {
    if (precision_ == 64) ulps += 1;  // `real` was itself rounded to a double.
    const bool steps_down = is_algebraic && is_vulkan_ && bits_ < 64;
    const double error = ulps * ulp(steps_down ? std::nextafter(real.magnitude(), 0) : real.magnitude());
    return widened(real, bits_ == precision_ ? error : std::max(error, smallest_normal(precision_)));
  }

  unsigned bits_, precision_;
  bool is_vulkan_;
};

}  // namespace

std::optional<Interval> approximate(Op op, Interval a, Interval b, unsigned bits, Rules rules, bool may_flush) {
  const ErrorBounds bounds(op, bits, rules);
  switch (op) {
    case Op::fdiv: return bounds.divide(a, b);
    case Op::frcp: return bounds.divide({1, 1}, a);
    case Op::fsqrt: return bounds.root(a);
    case Op::frsq: return bounds.inverse_root(a);
    case Op::fmod: return bounds.remainder(a, b, std::floor, may_flush);
    case Op::frem: return bounds.remainder(a, b, std::trunc, may_flush);
    case Op::fexp2: return bounds.exponential(op, a, std::exp2);
    case Op::fexp: return bounds.exponential(op, a, std::exp);
    case Op::flog2: return bounds.logarithm(op, a, std::log2);
    case Op::flog: return bounds.logarithm(op, a, std::log);
    case Op::fpow: return bounds.power(a, b);
    case Op::fsin: return bounds.wave(op, a, std::sin);
    case Op::fcos: return bounds.wave(op, a, std::cos);
    case Op::fatan: return bounds.angle(op, a, {1, 1});
    case Op::fatan2: return bounds.angle(op, a, b);
    default: return std::nullopt;
  }
}

}  // namespace lockstep::interpreter
