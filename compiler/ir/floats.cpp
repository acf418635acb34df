#include "compiler/ir/floats.h"

#include <algorithm>
#include <cmath>

namespace lockstep::ir {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

}  // namespace

double half_to_double(uint16_t half) {
  const uint64_t exponent = half >> 10 & 31, fraction = half & 1023, sign = uint64_t{half} >> 15 << 63;
  // A denormal has no leading 1, and the scale of the least normal number. Halves are too often special for a branch.
  const auto significand = static_cast<int>(fraction | uint64_t{exponent != 0} << 10);
  const double finite = significand * power_of_two(std::max(static_cast<int>(exponent), 1) - 25);
  const uint64_t special = infinity_bits(64) | uint64_t{fraction != 0} << 51;
  return std::bit_cast<double>(sign | (exponent == 31 ? special : std::bit_cast<uint64_t>(finite)));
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
