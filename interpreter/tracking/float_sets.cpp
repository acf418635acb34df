#include "interpreter/tracking/float_sets.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lockstep::interpreter {
namespace {

void extend(FloatSet& set, double low, double high) {
  const bool was_empty = !has_interval(set);
  const auto is_end = [&](double value) { return value == set.low || value == set.high; };
  set.ends_only = low == high && (set.low >= set.high || (set.ends_only && is_end(low)));
  set.low = was_empty ? low : std::min(set.low, low);
  set.high = was_empty ? high : std::max(set.high, high);
}

}  // namespace

Interval operator+(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

double spacing(double value, Precision precision) {
  const unsigned bits = precision.bits;
  const int exponent = std::clamp(std::ilogb(value), ir::min_exponent(bits), ir::max_exponent(bits));
  return std::ldexp(1.0, exponent - precision.fraction_bits());
}

double next_above(double value, unsigned bits) {
  const uint64_t now = ir::from_double(value, bits);
  const double next = value == 0 ? 0 : ir::to_double(value > 0 ? now + 1 : now - 1, bits);
  return next == 0 ? ir::to_double(1, bits) : next;
}

bool is_finite(const FloatSet& set) { return !set.nan && std::isfinite(set.low) && std::isfinite(set.high); }

bool has_denormal(const FloatSet& set, unsigned bits) {
  if (set.ends_only) return std::min(std::fabs(set.low), std::fabs(set.high)) < smallest_normal(bits);
  return has_interval(set) && set.low < smallest_normal(bits) && set.high > -smallest_normal(bits);
}

bool is_single(const FloatSet& set) {
  if (set.nan) return false;
  return has_interval(set) ? set.low == set.high && !has_zero(set) : set.plus_zero != set.minus_zero;
}

Interval hull(const FloatSet& set) {
  if (!has_interval(set)) return {};
  return has_zero(set) ? Interval{std::min(set.low, 0.0), std::max(set.high, 0.0)} : Interval{set.low, set.high};
}

void include(FloatSet& set, uint64_t value, unsigned bits) {
  if (ir::is_nan(value, bits)) {
    set.nan = true;
  } else if (const double number = ir::to_double(value, bits); number != 0) {
    extend(set, number, number);
  } else {
    (value == 0 ? set.plus_zero : set.minus_zero) = true;
  }
}

void include(FloatSet& set, const FloatSet& other) {
  if (other.ends_only) extend(set, other.low, other.low);
  if (has_interval(other)) extend(set, other.ends_only ? other.high : other.low, other.high);
  set.nan |= other.nan;
  set.plus_zero |= other.plus_zero;
  set.minus_zero |= other.minus_zero;
}

void close_gaps(FloatSet& set, unsigned bits) {
  if (!has_interval(set)) return;
  const double nearest = std::copysign(ir::to_double(1, bits), set.low);
  if (set.low < 0 && set.high > 0) include_zeros(set);
  if (has_zero(set)) extend(set, nearest, nearest);
  set.ends_only = false;
}

FloatSet set_of(uint64_t value, unsigned bits) {
  FloatSet set;
  include(set, value, bits);
  return set;
}

FloatSet set_of(Interval range, unsigned bits) {
  FloatSet set;
  // Rounding an end to nearest loses no value of the format that lies within the range.
  include(set, ir::from_double(range.low, bits), bits);
  include(set, ir::from_double(range.high, bits), bits);
  if (range.high > largest_finite(bits)) extend(set, HUGE_VAL, HUGE_VAL);
  if (range.low < -largest_finite(bits)) extend(set, -HUGE_VAL, -HUGE_VAL);
  if (has_zero(set) || has_denormal(set, bits)) include_zeros(set);
  close_gaps(set, bits);
  return set;
}

FloatSet set_within(long double low, long double high, unsigned bits) {
  const long double largest = largest_finite(bits);
  const auto at_least = [&](long double end) {
    if (std::fabs(end) > largest) return end < 0 ? -HUGE_VAL : largest_finite(bits);
    const double nearest = ir::to_double(ir::from_double(static_cast<double>(end), bits), bits);
    return nearest >= end ? nearest : nearest == -ir::to_double(1, bits) ? 0 : next_above(nearest, bits);
  };
  FloatSet set;
  include(set, ir::from_double(at_least(low), bits), bits);
  include(set, ir::from_double(-at_least(-high), bits), bits);
  if (has_zero(set) || has_denormal(set, bits)) include_zeros(set);
  close_gaps(set, bits);
  return set;
}

FloatSet with_single_precision(FloatSet set) {
  if (!has_interval(set)) return set;
  constexpr uint64_t extra = low_mask(ir::fraction_bits(64) - ir::fraction_bits(32));
  const uint64_t low = ir::from_double(set.low, 64), high = ir::from_double(set.high, 64);
  if (((low | high) & extra) == 0) return set;
  for (const uint64_t end : {low, high}) {
    include(set, end & ~extra, 64);
    include(set, (end + extra) & ~extra, 64);
  }
  close_gaps(set, 64);
  return set;
}

FloatSet negated(FloatSet set) {
  if (has_interval(set)) set.high = -std::exchange(set.low, -set.high);
  std::swap(set.plus_zero, set.minus_zero);
  return set;
}

FloatSet absolute(FloatSet set, unsigned bits) {
  if (has_interval(set) && set.low < 0) {
    set = set.high < 0 ? negated(set) : FloatSet{ir::to_double(1, bits), std::max(-set.low, set.high), set.nan, true};
  }
  set.plus_zero = has_zero(set);
  set.minus_zero = false;
  return set;
}

}  // namespace lockstep::interpreter
