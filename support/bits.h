// Integers of any width up to 64, held zero-extended in a uint64_t, and little-endian bytes.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace lockstep {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::vector<uint8_t>;

constexpr uint64_t low_mask(unsigned bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }
constexpr uint64_t sign_bit(unsigned bits) { return uint64_t{1} << (bits - 1); }
constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}
constexpr uint32_t align_up(uint32_t value, uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// Up to 8 bytes. The common sizes are each a single move.
inline uint64_t read_bytes(const uint8_t* from, unsigned size) {
  const auto read = [from](auto value) { return std::memcpy(&value, from, sizeof value), uint64_t{value}; };
  if (size == 4) return read(uint32_t{});
  if (size == 8) return read(uint64_t{});
  uint64_t value = 0;
  for (unsigned i = 0; i < size; ++i) value |= uint64_t{from[i]} << 8 * i;
  return value;
}

inline void write_bytes(uint8_t* to, unsigned size, uint64_t value) {
  if (size == 4) {
    std::memcpy(to, &value, 4);
  } else if (size == 8) {
    std::memcpy(to, &value, 8);
  } else {
    for (unsigned i = 0; i < size; ++i) to[i] = static_cast<uint8_t>(value >> 8 * i);
  }
}

}  // namespace lockstep
