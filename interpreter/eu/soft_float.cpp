#include "interpreter/eu/soft_float.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/bits.h"

namespace lockstep::simulator {
namespace {

using Kind = Real::Kind;

struct Format {
  unsigned fraction_bits;
  int least_exponent;  // Of the smallest denormal.
  uint64_t infinity, sign;
};

constexpr Format format_of(eu::Type type) {
  if (type == eu::Type::f) return {23, -149, 0x7F800000, sign_bit(32)};
  if (type == eu::Type::hf) return {10, -24, 0x7C00, sign_bit(16)};
  return {52, -1074, 0x7FF0000000000000, sign_bit(64)};
}

int bit_width(UnsignedWide value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<uint64_t>(value));
}

bool is_zero(const Real& value) { return value.kind == Kind::finite && value.significand == 0; }

UnsignedWide shift_right_sticky(UnsignedWide value, int count) {
  if (count >= 128) return value != 0;
  const UnsignedWide kept = value >> count;
  return kept | UnsignedWide{kept << count != value};
}

// A product has at most 106 bits, so at least 20 zeros follow it. An alignment that loses bits is then so long that the
// sum cannot cancel more than one.
Real widened(Real value) {
  const int shift = 126 - bit_width(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
  return value;
}

}  // namespace

Real real_from_bits(uint64_t bits, eu::Type type) {
  const Format format = format_of(type);
  const uint64_t magnitude = bits & (format.sign - 1), fraction = bits & low_mask(format.fraction_bits);
  const bool negative = (bits & format.sign) != 0;
  if (magnitude >= format.infinity) return {fraction == 0 ? Kind::infinite : Kind::nan, negative};
  const auto biased = static_cast<int>(magnitude >> format.fraction_bits);
  if (biased == 0) return {Kind::finite, negative, format.least_exponent, fraction};
  return {Kind::finite, negative, format.least_exponent + biased - 1, fraction | uint64_t{1} << format.fraction_bits};
}

Real real_from_integer(Wide value) {
  return {Kind::finite, value < 0, 0, static_cast<UnsignedWide>(value < 0 ? -value : value)};
}

Real real_from_double(double value) { return real_from_bits(std::bit_cast<uint64_t>(value), eu::Type::df); }

double double_from_bits(uint64_t bits, eu::Type type) {
  if (type == eu::Type::f) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == eu::Type::hf) bits = round_to(real_from_bits(bits, type), eu::Type::df, Rounding::nearest_even);
  return std::bit_cast<double>(bits);
}

Real product(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  const Kind kind = std::max(a.kind, b.kind);
  if (kind != Kind::finite) return {is_zero(a) || is_zero(b) ? Kind::nan : kind, negative};
  return {kind, negative, a.exponent + b.exponent, a.significand * b.significand};
}

Real sum(const Real& a, const Real& b, Rounding rounding) {
  const bool opposed = a.negative != b.negative;
  const Real cancelled{.negative = rounding == Rounding::down};
  if (a.kind == Kind::infinite && b.kind == Kind::infinite && opposed) return {Kind::nan};
  if (a.kind != Kind::finite || b.kind != Kind::finite) return a.kind > b.kind ? a : b;
  if (is_zero(a)) return is_zero(b) && opposed ? cancelled : b;
  if (is_zero(b)) return a;

  Real large = widened(a), small = widened(b);
  if (std::pair(large.exponent, large.significand) < std::pair(small.exponent, small.significand)) {
    std::swap(large, small);
  }
  const UnsignedWide aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
  large.significand = opposed ? large.significand - aligned : large.significand + aligned;
  return large.significand == 0 ? cancelled : large;
}

uint64_t round_to(const Real& value, eu::Type type, Rounding rounding) {
  const Format format = format_of(type);
  const uint64_t sign = value.negative ? format.sign : 0;
  if (value.kind == Kind::nan) return format.infinity | sign_bit(format.fraction_bits);
  if (value.kind == Kind::infinite) return sign | format.infinity;
  if (value.significand == 0) return sign;

  const int precision = static_cast<int>(format.fraction_bits) + 1;
  const int last_place = std::max(value.exponent + bit_width(value.significand) - precision, format.least_exponent);
  const int dropped = last_place - value.exponent - 2;  // Two bits stay below the last place: a half and a sticky bit.
  const auto kept = static_cast<uint64_t>(dropped <= 0 ? value.significand << -dropped
                                                       : shift_right_sticky(value.significand, dropped));
  const bool nearest = rounding == Rounding::nearest_even;
  const bool away = rounding == (value.negative ? Rounding::down : Rounding::up);
  const uint64_t bias = nearest ? 1 + (kept >> 2 & 1) : away ? 3 : 0;
  // The leading bit, and any carry out of it, add themselves to the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(last_place - format.least_exponent) << format.fraction_bits) + ((kept + bias) >> 2);
  return sign | std::min(magnitude, nearest || away ? format.infinity : format.infinity - 1);
}

uint64_t flush_denormal(uint64_t bits, eu::Type type) {
  const Format format = format_of(type);
  return (bits & format.infinity) == 0 ? bits & format.sign : bits;
}

}  // namespace lockstep::simulator
