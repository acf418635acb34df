// The bits of one machine instruction, read and written by field.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "support/bits.h"

namespace lockstep::eu {

// Bits `high` down to `low`, which never straddle bit 64.
struct Field {
  uint8_t high, low;
  constexpr unsigned bits() const { return high - low + 1U; }
};

struct Native {
  std::array<uint64_t, 2> words{};

  constexpr uint64_t get(Field field) const { return words[field.low / 64] >> field.low % 64 & low_mask(field.bits()); }
  constexpr void set(Field field, uint64_t value) {
    const uint64_t mask = low_mask(field.bits()) << field.low % 64;
    uint64_t& word = words[field.low / 64];
    word = (word & ~mask) | (value << field.low % 64 & mask);
  }
  bool operator==(const Native&) const = default;
};

inline constexpr uint32_t native_bytes = 16, compact_bytes = 8;

// Zeros stand for what lies past the end.
inline Native first_bytes(std::span<const uint8_t> bytes) {
  Native native;
  if (bytes.size() >= native_bytes) {
    std::memcpy(native.words.data(), bytes.data(), native_bytes);
  } else {
    std::memcpy(native.words.data(), bytes.data(), bytes.size());
  }
  return native;
}

}  // namespace lockstep::eu
