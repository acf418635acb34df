// The three float formats, as bits.
#pragma once

#include <bit>
#include <cstdint>

#include "support/bits.h"

namespace lockstep::ir {

constexpr int fraction_bits(unsigned bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }
constexpr int max_exponent(unsigned bits) { return bits == 16 ? 15 : bits == 32 ? 127 : 1023; }  // Also the bias.
constexpr int min_exponent(unsigned bits) { return 1 - max_exponent(bits); }                     // Of a normal number.
constexpr uint64_t infinity_bits(unsigned bits) { return low_mask(bits - 1) & ~low_mask(fraction_bits(bits)); }

constexpr bool is_nan(uint64_t value, unsigned bits) { return (value & low_mask(bits - 1)) > infinity_bits(bits); }
constexpr bool is_finite(uint64_t value, unsigned bits) { return (value & low_mask(bits - 1)) < infinity_bits(bits); }
constexpr bool is_denormal(uint64_t value, unsigned bits) {
  return (value & infinity_bits(bits)) == 0 && (value & low_mask(bits - 1)) != 0;
}
constexpr uint64_t flush_denormal(uint64_t value, unsigned bits) {
  return (value & infinity_bits(bits)) == 0 ? value & sign_bit(bits) : value;
}

double half_to_double(uint16_t half);
uint16_t double_to_half(double value);  // One rounding, in the host's current mode.

inline double to_double(uint64_t value, unsigned bits) {
  if (bits == 16) return half_to_double(static_cast<uint16_t>(value));
  return bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(value)) : std::bit_cast<double>(value);
}

inline uint64_t from_double(double value, unsigned bits) {
  if (bits == 16) return double_to_half(value);
  return bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

}  // namespace lockstep::ir
