// Operands of EU instructions: types, register files and regions.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lockstep::eu {

// The last three are immediates only: eight nibbles that execute as words, or four 8-bit floats.
enum class Type : uint8_t { ud, d, uw, w, ub, b, df, f, uq, q, hf, uv, v, vf };

// The bytes of one element of each type, as it executes.
inline constexpr std::array<uint8_t, 14> type_sizes{4, 4, 2, 2, 1, 1, 8, 4, 8, 8, 2, 2, 2, 4};
constexpr unsigned size_of(Type type) { return type_sizes[static_cast<size_t>(type)]; }
constexpr bool is_float(Type t) { return t == Type::f || t == Type::df || t == Type::hf || t == Type::vf; }
constexpr bool is_signed(Type t) {
  return t == Type::d || t == Type::w || t == Type::b || t == Type::q || t == Type::v;
}
constexpr bool is_packed_vector(Type type) { return type >= Type::uv; }

enum class File : uint8_t {
  null,
  grf,
  immediate,
  address,         // a0: 16 words.
  accumulator,     // acc0 and on: each has the size of a general register.
  flag,            // f0 and on: 4 bytes each.
  channel_enable,  // ce: the active channels, shifted down by the first channel. AND it with the dispatch mask.
  state,           // sr0: dword 2 is the dispatch mask.
  control,         // cr0: dword 0 holds the `FloatControl` bits, and starts as 0.
  notification,    // n0
  scalar,          // s0, from Xe3: one register's worth of bytes.
  message,         // msg0, from Xe2: dword 0 holds the number of the thread's subslice.
};

struct FloatControl {
  static constexpr uint32_t round_up = 0x10, round_down = 0x20, round_toward_zero = 0x30, rounding = 0x30;
  static constexpr uint32_t keep_df_denormals = 0x40, keep_f_denormals = 0x80, keep_hf_denormals = 0x400;
};

// Channel i reads element (i / width) * vertical + (i % width) * horizontal. A destination has only `horizontal`.
// The width is a power of two.
struct Region {
  uint8_t vertical = 0, width = 1, horizontal = 0;

  static constexpr uint8_t address_per_row = 0xFF;  // As `vertical`: row j of an indirect source starts at a0.(k + j).

  constexpr unsigned element(unsigned channel) const {
    return (channel >> std::countr_zero(width)) * vertical + (channel & (width - 1U)) * horizontal;
  }
  constexpr bool is_scalar() const { return vertical == 0 && (horizontal == 0 || width == 1); }
  bool operator==(const Region&) const = default;
};

// Every `stride`th element; 0 is a scalar. Legal at any execution size above 1, for powers of two up to 32.
constexpr Region strided(unsigned stride) { return {static_cast<uint8_t>(stride), 1, 0}; }

struct Operand {
  File file = File::null;
  Type type = Type::ud;
  Region region;
  bool negate = false, abs = false;  // abs applies first.
  // For an indirect operand, the index of the word of a0 that is added to `byte`. The encoding can then hold a `byte`
  // from -512 to 511.
  uint8_t address = direct;
  uint32_t number = 0;
  int32_t offset = 0;  // In bytes. In the GRF it may reach past register `number`; the encoder carries it over.
  uint64_t bits = 0;   // An immediate, zero-extended.

  static constexpr uint8_t direct = 0xFF;

  constexpr bool is_indirect() const { return address != direct; }
  constexpr bool has_modifier() const { return negate || abs; }
  // Where it starts in its file, given the device's register size.
  constexpr int64_t byte(uint32_t register_bytes) const { return int64_t{number} * register_bytes + offset; }
  bool operator==(const Operand&) const = default;
};

constexpr Operand source(File file, uint32_t number, Type type, int32_t offset = 0, Region region = {}) {
  return {.file = file, .type = type, .region = region, .number = number, .offset = offset};
}
constexpr Operand destination(File file, uint32_t number, Type type, int32_t offset = 0, uint8_t stride = 1) {
  return source(file, number, type, offset, {0, 1, stride});
}
constexpr Operand null_destination(Type type = Type::ud) { return destination(File::null, 0, type); }
constexpr Operand immediate(Type type, uint64_t bits) { return {.file = File::immediate, .type = type, .bits = bits}; }
constexpr Operand immediate(float value) { return immediate(Type::f, std::bit_cast<uint32_t>(value)); }

}  // namespace lockstep::eu
