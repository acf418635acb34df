#include "interpreter/accuracy/opencl_functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/ir/floats.h"

namespace lockstep::interpreter::opencl {
namespace {

constexpr Real pi = std::numbers::pi_v<Real>, nan = std::numeric_limits<Real>::quiet_NaN();
constexpr unsigned second = OpenclArguments::second;

Real smallest_normal(Arguments a) { return std::ldexp(1.0L, ir::min_exponent(a.bits)); }
Real largest_finite(Arguments a) { return ir::to_double(ir::infinity_bits(a.bits) - 1, a.bits); }

// Rounding a double's result first to a long double could move it onto a tie, so it is computed as a double.
double narrow(Real value) { return static_cast<double>(value); }

bool is_odd(Real whole) { return std::fmod(whole, 2.0L) != 0; }

// The reduction is exact, so a result near zero keeps its precision.
Real sine_of_half_turns(Real x) {
  const Real whole = std::rint(x);
  return std::sin(pi * (is_odd(whole) ? whole - x : x - whole));
}

Real largest_magnitude(Arguments a) {
  Real largest = 0;
  for (const Real value : a.values) largest = std::max(largest, std::fabs(value));
  return largest;
}

Real sum_of_squares(Arguments a, bool of_differences) {
  Real sum = 0;
  for (unsigned i = 0; i < a.width; ++i) {
    const Real term = a.values[i] - (of_differences ? a.values[second + i] : 0);
    sum += term * term;
  }
  return sum;
}

bool is_normal(Arguments a, Real value) { return value >= 2 * smallest_normal(a) && value <= largest_finite(a) / 2; }

// The specification gives doubles a float's epsilon. Each product and sum may also be flushed.
Real tolerance_of_products(Arguments a, unsigned operations) {
  const Real largest = largest_magnitude(a);
  return operations * (largest * largest * (a.bits == 16 ? 0x1p-10L : 0x1p-23L) + smallest_normal(a));
}

}  // namespace

Real sinpi(Arguments a) {
  return a.x() == std::rint(a.x()) && std::isfinite(a.x()) ? std::copysign(0.0L, a.x()) : sine_of_half_turns(a.x());
}

Real cospi(Arguments a) {
  const Real from_zero = 0.5L - std::fabs(std::remainder(a.x(), 2.0L));
  return from_zero == 0 ? 0 : std::sin(pi * from_zero);
}

Real tanpi(Arguments a) { return sinpi(a) / cospi(a); }

Real powr(Arguments a) {
  const Real x = a.x(), y = a.y();
  if (x < 0 || std::isnan(x) || std::isnan(y)) return nan;
  if ((y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y))) return nan;
  return std::pow(std::fabs(x), y);
}

Real rootn(Arguments a) {
  if (a.y() == 0 || (a.x() < 0 && !is_odd(a.y()))) return nan;
  const Real magnitude = std::pow(std::fabs(a.x()), 1 / a.y());
  return is_odd(a.y()) ? std::copysign(magnitude, a.x()) : magnitude;
}

Real divide(Arguments a) { return a.bits == 64 ? narrow(a.x()) / narrow(a.y()) : a.x() / a.y(); }
Real root(Arguments a) { return a.bits == 64 ? std::sqrt(narrow(a.x())) : std::sqrt(a.x()); }
Real fdim(Arguments a) { return std::fdim(narrow(a.x()), narrow(a.y())); }

Real fract(Arguments a) {
  const double x = narrow(a.x());
  if (x == 0 || !std::isfinite(x)) return std::isinf(x) ? std::copysign(0.0, x) : x;
  return std::min(x - std::floor(x), ir::to_double(ir::from_double(1, a.bits) - 1, a.bits));
}

Real ilogb(Arguments a) { return std::isinf(a.x()) ? std::numeric_limits<int32_t>::max() : std::logb(a.x()); }

Real frexp_significand(Arguments a) {
  int exponent = 0;
  return std::frexp(a.x(), &exponent);
}

Real frexp_exponent(Arguments a) { return a.x() == 0 || !std::isfinite(a.x()) ? 0 : std::logb(a.x()) + 1; }

Real modf_fraction(Arguments a) {
  Real whole = 0;
  return std::modf(a.x(), &whole);
}

Real remquo_quotient(Arguments a) {
  const Real rest = std::remainder(a.x(), a.y());
  return std::isnan(rest) || std::isinf(a.y()) ? 0 : std::rint((a.x() - rest) / a.y());
}

Real gamma_sign(Arguments a) {
  if (a.x() > 0) return 1;
  return a.x() == std::floor(a.x()) ? 0 : is_odd(std::floor(a.x())) ? -1 : 1;
}

Real maxmag(Arguments a) {
  const Real x = std::fabs(a.x()), y = std::fabs(a.y());
  return x > y ? a.x() : y > x ? a.y() : std::fmax(a.x(), a.y());
}

Real minmag(Arguments a) {
  const Real x = std::fabs(a.x()), y = std::fabs(a.y());
  return x < y ? a.x() : y < x ? a.y() : std::fmin(a.x(), a.y());
}

Real nextafter(Arguments a) {
  const double x = narrow(a.x()), y = narrow(a.y());
  if (std::isunordered(x, y)) return nan;
  if (x == y) return y;
  if (x == 0) return std::copysign(ir::to_double(1, a.bits), y);
  const uint64_t bits = ir::from_double(x, a.bits);
  return ir::to_double((x < y) == (x > 0) ? bits + 1 : bits - 1, a.bits);
}

Real sign(Arguments a) { return a.x() == 0 ? a.x() : std::isnan(a.x()) ? 0 : std::copysign(1.0L, a.x()); }

Real smoothstep(Arguments a) {
  const Real t = std::fmin(std::fmax((a.z() - a.x()) / (a.y() - a.x()), 0.0L), 1.0L);
  return t * t * (3 - 2 * t);
}

Real dot(Arguments a) {
  Real sum = 0;
  for (unsigned i = 0; i < a.width; ++i) sum += a.values[i] * a.values[second + i];
  return sum;
}

Real cross(Arguments a) {
  const unsigned i = (a.component + 1) % 3, j = (a.component + 2) % 3;
  return a.component == 3 ? 0 : a.values[i] * a.values[second + j] - a.values[j] * a.values[second + i];
}

Real length(Arguments a) { return std::sqrt(sum_of_squares(a, false)); }
Real distance(Arguments a) { return std::sqrt(sum_of_squares(a, true)); }

Real normalize(Arguments a) {
  OpenclArguments scaled = a;
  if (std::isinf(largest_magnitude(a))) {
    for (Real& value : scaled.values) value = std::isinf(value) ? std::copysign(1.0L, value) : 0 * value;
  }
  const Real size = length(scaled);
  return scaled.values[a.component] / (size == 0 ? 1 : size);
}

bool all_finite(Arguments a) {
  return std::all_of(a.values.begin(), a.values.end(), [](Real value) { return std::isfinite(value); });
}

// Only the low seven bits of a longer one are promised.
bool has_short_quotient(Arguments a) { return std::fabs(remquo_quotient(a)) < 128; }

bool can_mix(Arguments a) {
  return all_finite(a) && a.z() >= 0 && a.z() <= 1 && std::fabs(a.x()) + std::fabs(a.y()) <= largest_finite(a);
}

// The formula's differences and its quotient must stay within the format, and a flushed dividend must not count.
bool can_smoothstep(Arguments a) {
  const Real span = a.y() - a.x();
  return all_finite(a) && span >= 0x1p20L * smallest_normal(a) && span <= 1 / smallest_normal(a) &&
         std::fabs(a.z() - a.x()) <= largest_finite(a);
}

bool products_fit(Arguments a) {
  return all_finite(a) && a.width * largest_magnitude(a) * largest_magnitude(a) <= largest_finite(a);
}

// The fast forms may square as they are written. A flushed square must be too small to count.
bool squares_fit(Arguments a) {
  const Real sum = sum_of_squares(a, false);
  return is_normal(a, sum) && is_normal(a, sum * 0x1p-24L);
}

bool squared_differences_fit(Arguments a) {
  const Real sum = sum_of_squares(a, true);
  return is_normal(a, sum) && is_normal(a, sum * 0x1p-24L);
}

// The specification gives both 1e-3 and the formula x + (y - x) * a, whose three roundings exceed that on large
// numbers.
Real mix_tolerance(Arguments a) { return std::max(1e-3L, 0x1.8p-23L * (std::fabs(a.x()) + std::fabs(a.y()))); }

Real dot_tolerance(Arguments a) { return tolerance_of_products(a, 2 * a.width - 1); }
Real cross_tolerance(Arguments a) { return a.component == 3 ? 0 : tolerance_of_products(a, 3); }

}  // namespace lockstep::interpreter::opencl
