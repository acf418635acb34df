// IEEE 754 arithmetic in integers, so that no result depends on the host's rounding mode or on the compiler under test.
#pragma once

#include <cstdint>

#include "compiler/eu/isa/operand.h"

namespace lockstep::simulator {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

enum class Rounding : uint8_t { nearest_even, up, down, toward_zero };  // In the order of cr0's codes.

// A value before rounding: significand * 2^exponent, if finite.
struct Real {
  enum class Kind : uint8_t { finite, infinite, nan };
  Kind kind = Kind::finite;
  bool negative = false;
  int32_t exponent = 0;
  UnsignedWide significand = 0;
};

// `type` is hf, f or df throughout.
Real real_from_bits(uint64_t bits, eu::Type type);
Real real_from_integer(Wide value);
Real real_from_double(double value);
double double_from_bits(uint64_t bits, eu::Type type);

Real product(const Real& a, const Real& b);  // Exact, for two floats.
// Of floats or products. It is exact but for a sticky lowest bit; `rounding` gives the sign of x - x.
Real sum(const Real& a, const Real& b, Rounding rounding);

// Every NaN becomes the positive quiet one with no payload.
uint64_t round_to(const Real& value, eu::Type type, Rounding rounding);
uint64_t flush_denormal(uint64_t bits, eu::Type type);

}  // namespace lockstep::simulator
