// Bit patterns for constants and inputs, rich in the values at which arithmetic changes its behaviour.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "compiler/ir/type.h"
#include "support/random.h"

namespace lockstep::gen {

uint64_t edge_integer(Random& random, unsigned bits);
uint64_t input_integer(Random& random, unsigned bits);  // More often an ordinary number than `edge_integer` is.

// Equal to `other`, beside it, its opposite, or the mask or count that goes with it.
uint64_t related_integer(Random& random, uint64_t other, unsigned bits);

// The few values that every operand should take once: 0, 1, -1, the ends of the range, and of a float a NaN.
std::span<const uint64_t> extremes_of(ir::Type type);
uint64_t beside(Random& random, ir::Type type, uint64_t other);  // Mostly equal to it.

// Zeros, denormals, ties, limits of the other formats and of the integers, infinities, and NaNs with payloads.
uint64_t edge_float(Random& random, unsigned bits);
uint64_t input_float(Random& random, unsigned bits);

// A multiple of 2^-scale, at most `most` of those from zero.
uint64_t small_float(Random& random, unsigned bits, uint32_t most, unsigned scale);

// Where an approximate operation's error is bounded.
struct Domain {
  double low = 0, high = 0;
  bool wide = false;         // Scaled by a power of two from much of the format's range.
  uint32_t reach = 0;        // Or by one from 1 to 2^reach.
  uint32_t narrowed_to = 0;  // The width of a float to which it will be rounded, whose ties it then favours.
};
uint64_t float_within(Random& random, unsigned bits, const Domain& domain);

constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace lockstep::gen
