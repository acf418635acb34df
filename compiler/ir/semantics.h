// Turns the last column of the ALU table into code. Only the evaluator and the interpreter's kernels include this.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "compiler/ir/floats.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/signature.h"

namespace lockstep::ir::semantics {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

struct Raw {  // A float result given as its bits.
  uint64_t bits;
};

constexpr uint64_t signed_quotient(int64_t a, int64_t b) {
  return b == 0 ? 0 : b == -1 ? 0 - static_cast<uint64_t>(a) : static_cast<uint64_t>(a / b);
}
constexpr int64_t signed_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }
constexpr int64_t signed_modulo(int64_t a, int64_t b) {
  const int64_t remainder = signed_remainder(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}
constexpr uint64_t unsigned_high_product(uint64_t a, uint64_t b, unsigned bits) {
  return static_cast<uint64_t>(Uint128{a} * b >> bits);
}
constexpr uint64_t signed_high_product(int64_t a, int64_t b, unsigned bits) {
  return static_cast<uint64_t>(Int128{a} * b >> bits);
}

constexpr bool field_fits(uint64_t offset, uint64_t count, unsigned bits) { return offset + count <= bits; }
constexpr uint64_t extract_field(uint64_t a, uint64_t offset, uint64_t count, unsigned bits) {
  return count != 0 && field_fits(offset, count, bits) ? (a >> offset) & low_mask(static_cast<unsigned>(count)) : 0;
}
constexpr int64_t extract_signed_field(uint64_t a, uint64_t offset, uint64_t count, unsigned bits) {
  return count != 0 && field_fits(offset, count, bits) ? sign_extend(a >> offset, static_cast<unsigned>(count)) : 0;
}
constexpr uint64_t insert_field(uint64_t base, uint64_t field, uint64_t offset, uint64_t count, unsigned bits) {
  if (count == 0 || !field_fits(offset, count, bits)) return base;
  const uint64_t mask = low_mask(static_cast<unsigned>(count)) << offset;
  return (base & ~mask) | ((field << offset) & mask);
}
constexpr uint64_t reverse_bits(uint64_t a, unsigned bits) {
  a = (a >> 1 & 0x5555555555555555) | (a & 0x5555555555555555) << 1;
  a = (a >> 2 & 0x3333333333333333) | (a & 0x3333333333333333) << 2;
  a = (a >> 4 & 0x0F0F0F0F0F0F0F0F) | (a & 0x0F0F0F0F0F0F0F0F) << 4;
  return __builtin_bswap64(a) >> (64 - bits);
}
constexpr int highest_bit(uint64_t a) { return 63 - std::countl_zero(a); }

inline float fused_multiply_add(float a, float b, float c, unsigned /*bits*/) { return std::fma(a, b, c); }
inline double fused_multiply_add(double a, double b, double c, unsigned bits) {
  const double sum = std::fma(a, b, c);
  if (bits == 64 || !std::isfinite(sum)) return sum;
  // A half's result is rounded again. Moving an inexact sum to its odd neighbour keeps it off every tie.
  const double product = a * b;  // Exact.
  const double error = std::fabs(product) > std::fabs(c) ? c - (sum - product) : product - (sum - c);
  const bool is_even = (std::bit_cast<uint64_t>(sum) & 1) == 0;
  return error != 0 && is_even ? std::nextafter(sum, error * HUGE_VAL) : sum;
}
inline double round_to_even(double a) { return ::roundeven(a); }
inline double scale_by_power_of_two(double a, int64_t exponent) {
  return std::ldexp(a, static_cast<int>(std::clamp<int64_t>(exponent, -4096, 4096)));
}
inline double significand_of(double a) {
  int exponent = 0;
  return std::frexp(a, &exponent);
}
inline int exponent_of(double a) {
  int exponent = 0;
  return std::isfinite(a) ? (std::frexp(a, &exponent), exponent) : 0;
}
inline double quantize_to_half(double a) { return half_to_double(flush_denormal(double_to_half(a), 16) & 0xFFFF); }
inline uint64_t truncate_to_signed(double a, unsigned bits) {
  const auto limit = static_cast<double>(sign_bit(bits));
  if (a > -limit && a < limit) return static_cast<uint64_t>(static_cast<int64_t>(a));
  return a != a ? 0 : a > 0 ? low_mask(bits - 1) : sign_bit(bits);
}
inline uint64_t truncate_to_unsigned(double a, unsigned bits) {
  if (a >= 2 * static_cast<double>(sign_bit(bits))) return low_mask(bits);
  return a > 0 ? static_cast<uint64_t>(a) : 0;
}

// How sources of a width are held while an operation works on them. A double holds any sum or product of two halves.
template <unsigned Bits>
using Unsigned = std::conditional_t<Bits == 64, uint64_t, uint32_t>;
template <unsigned Bits>
using Real = std::conditional_t<Bits == 32, float, double>;

template <TypeClass Class, unsigned Bits>
[[gnu::always_inline]] inline auto operand(uint64_t raw) {
  if constexpr (Class != TypeClass::floating) {
    return static_cast<Unsigned<Bits>>(raw);
  } else if constexpr (Bits == 32) {
    return std::bit_cast<float>(static_cast<uint32_t>(raw));
  } else {
    return to_double(raw, Bits);
  }
}

template <unsigned Bits>
[[gnu::always_inline]] inline auto signed_operand(uint64_t raw) {
  if constexpr (Bits == 64) {
    return static_cast<int64_t>(raw);
  } else {
    return static_cast<int32_t>(static_cast<uint32_t>(raw) << (32 - Bits)) >> (32 - Bits);
  }
}

template <TypeClass Class, unsigned Bits, class T>
[[gnu::always_inline]] inline Unsigned<Bits> result(T value) {
  if constexpr (std::is_same_v<T, Raw>) {
    return static_cast<Unsigned<Bits>>(value.bits);
  } else if constexpr (!is_floating(Class)) {
    return static_cast<Unsigned<Bits>>(value) & static_cast<Unsigned<Bits>>(low_mask(Bits));
  } else if constexpr (Bits == 16) {
    return double_to_half(static_cast<double>(value));
  } else {
    return std::bit_cast<Unsigned<Bits>>(static_cast<Real<Bits>>(value));
  }
}

// Every meaning is given four operands. Those that the operation lacks count as integers.
constexpr TypeClass operand_class(AluSignature signature, size_t source) {
  return source < signature.arity() ? signature.source(source) : TypeClass::integer;
}

// `Meaning<op>::of<N, D>(a, b, c, d)` is the result for operands of N bits, as D bits.
template <Op op>
struct Meaning;

#define LOCKSTEP_MEANING(name, types, algebra, expression)                                      \
  template <>                                                                                   \
  struct Meaning<Op::name> {                                                                    \
    static constexpr AluSignature signature{types};                                             \
    template <unsigned N, unsigned D>                                                           \
    [[gnu::always_inline]] static auto of(uint64_t ra, uint64_t rb, uint64_t rc, uint64_t rd) { \
      [[maybe_unused]] const auto a = operand<operand_class(signature, 0), N>(ra);              \
      [[maybe_unused]] const auto b = operand<operand_class(signature, 1), N>(rb);              \
      [[maybe_unused]] const auto c = operand<operand_class(signature, 2), N>(rc);              \
      [[maybe_unused]] const auto d = operand<operand_class(signature, 3), N>(rd);              \
      constexpr unsigned b_bits = operand_class(signature, 1) == TypeClass::int32 ? 32 : N;     \
      [[maybe_unused]] const auto sa = signed_operand<N>(ra);                                   \
      [[maybe_unused]] const auto sb = signed_operand<b_bits>(rb);                              \
      return result<signature.result(), D>(expression);                                         \
    }                                                                                           \
  };
LOCKSTEP_ALU_OPS(LOCKSTEP_MEANING)
#undef LOCKSTEP_MEANING

// The widths, in the order that tables of instances use.
inline constexpr std::array<unsigned, 5> widths{1, 8, 16, 32, 64};
constexpr unsigned width_index(unsigned bits) { return bits == 1 ? 0 : std::countr_zero(bits) - 2; }

constexpr bool allows_width(TypeClass of, unsigned bits) {
  switch (of) {
    case TypeClass::boolean:
    case TypeClass::int32:
    case TypeClass::int64: return bits == fixed_type(of).bits;
    case TypeClass::floating:
    case TypeClass::converted_float: return bits >= 16;
    case TypeClass::integer:
    case TypeClass::converted_integer: return bits >= 8;
    default: return true;
  }
}

// Whether an operation exists for sources of N bits and a result of D.
constexpr bool has_form(AluSignature signature, unsigned n, unsigned d) {
  const TypeClass to = signature.result();
  const TypeClass from = to == TypeClass::any ? to : signature.source(0);  // A select's first source is its condition.
  return allows_width(from, n) && allows_width(to, d) && (to != from || n == d);
}

// A table of `Instance<op, N, D>::run` for every form of every ALU operation, indexed by `form_index`.
inline constexpr unsigned forms_per_op = widths.size() * widths.size();
constexpr unsigned form_index(unsigned n, unsigned d) { return width_index(n) * 5 + width_index(d); }

template <class Pointer, template <Op, unsigned, unsigned> class Instance, Op op, size_t Index>
constexpr Pointer instance() {
  constexpr unsigned n = widths[Index / 5], d = widths[Index % 5];
  if constexpr (has_form(Meaning<op>::signature, n, d)) {
    return Instance<op, n, d>::run;
  } else {
    return nullptr;
  }
}

template <class Pointer, template <Op, unsigned, unsigned> class Instance, Op op, size_t... Index>
constexpr std::array<Pointer, forms_per_op> instances(std::index_sequence<Index...> /*forms*/) {
  return {instance<Pointer, Instance, op, Index>()...};
}

template <class Pointer, template <Op, unsigned, unsigned> class Instance>
Pointer find_instance(Op op, unsigned n, unsigned d) {
#define LOCKSTEP_INSTANCES(name, ...) instances<Pointer, Instance, Op::name>(std::make_index_sequence<forms_per_op>()),
  static constexpr std::array table{LOCKSTEP_ALU_OPS(LOCKSTEP_INSTANCES)};
#undef LOCKSTEP_INSTANCES
  return table[static_cast<unsigned>(op) - 1][form_index(n, d)];
}

}  // namespace lockstep::ir::semantics
