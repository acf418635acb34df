#include "compiler/ir/floats.h"

#include <algorithm>
#include <cmath>

namespace lockstep::ir {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

}  // namespace

double half_to_double(uint16_t half) {
  const int exponent = (half >> 10) & 31, fraction = half & 1023;
  double magnitude = exponent == 0 ? fraction * 0x1p-24 : (fraction + 1024) * power_of_two(exponent - 25);
  if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
  return half & 0x8000 ? -magnitude : magnitude;
}

uint16_t double_to_half(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto sign = static_cast<uint16_t>(bits >> 48 & 0x8000);
  if (!is_finite(bits, 64)) return sign | (is_nan(bits, 64) ? 0x7E00 : 0x7C00);
  // Anything too large rounds as this does: to infinity, or in a directed mode to the largest finite half.
  value = std::copysign(std::min(std::fabs(value), 65535.0), value);
  const int exponent = std::max(static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023, -14);
  // In the sum, the last place is that of a half with this exponent, so the host's adder does the rounding.
  const double magic = std::copysign(power_of_two(exponent + 42), value);
  const auto steps = static_cast<int>(std::bit_cast<uint64_t>(value + magic) & 0xFFF);
  return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + steps));
}

}  // namespace lockstep::ir
