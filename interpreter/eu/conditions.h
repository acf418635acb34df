// What integer and float instructions share: conditional modifiers, integer ranges and the modes in cr0.
#pragma once

#include <cstdint>

#include "compiler/eu/isa/inst.h"
#include "interpreter/eu/soft_float.h"

namespace lockstep::simulator {

template <class T>
constexpr bool holds(eu::Condition condition, T a, T b) {
  switch (condition) {
    case eu::Condition::eq: return a == b;
    case eu::Condition::ne: return a != b;
    case eu::Condition::gt: return a > b;
    case eu::Condition::ge: return a >= b;
    case eu::Condition::lt: return a < b;
    case eu::Condition::le: return a <= b;
    case eu::Condition::unordered: return !(a <= b || a >= b);
    default: return false;
  }
}

struct IntegerRange {
  explicit constexpr IntegerRange(eu::Type type)
      : bits(8 * size_of(type)),
        least(is_signed(type) ? -(Wide{1} << (bits - 1)) : 0),
        most(least + (Wide{1} << bits) - 1) {}

  constexpr Wide wrap(Wide value) const { return ((value - least) & (most - least)) + least; }
  constexpr Wide clamp(Wide value) const { return value < least ? least : value > most ? most : value; }

  unsigned bits;
  Wide least, most;
};

constexpr Rounding rounding_of(uint32_t control) {
  return static_cast<Rounding>((control & eu::FloatControl::rounding) >> 4);
}

constexpr uint32_t keep_denormals_bit(eu::Type type) {
  if (type == eu::Type::df) return eu::FloatControl::keep_df_denormals;
  return type == eu::Type::hf ? eu::FloatControl::keep_hf_denormals : eu::FloatControl::keep_f_denormals;
}

// NaN and -0 become +0.
inline uint64_t saturate_float(uint64_t bits, eu::Type type) {
  const double value = double_from_bits(bits, type);
  if (value > 1) return round_to(real_from_integer(1), type, Rounding::nearest_even);
  return value > 0 ? bits : 0;
}

}  // namespace lockstep::simulator
