// Sets of small integers, one set for each row, all in one array.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::eu {

using BitRow = std::span<uint64_t>;
using ConstBitRow = std::span<const uint64_t>;

class BitRows {
 public:
  BitRows() = default;
  BitRows(uint32_t rows, uint32_t bits) : width_((bits + 63) / 64), words_(rows * width_) {}

  BitRow operator[](uint32_t row) { return {words_.data() + row * width_, width_}; }
  ConstBitRow operator[](uint32_t row) const { return {words_.data() + row * width_, width_}; }

 private:
  size_t width_ = 0;
  std::vector<uint64_t> words_;
};

inline bool has_bit(ConstBitRow row, uint32_t bit) { return row[bit / 64] >> bit % 64 & 1; }
inline void set_bit(BitRow row, uint32_t bit) { row[bit / 64] |= uint64_t{1} << bit % 64; }
inline void assign_bit(BitRow row, uint32_t bit, bool value) {
  row[bit / 64] = (row[bit / 64] & ~(uint64_t{1} << bit % 64)) | uint64_t{value} << bit % 64;
}

// Returns whether `into` grew.
inline bool unite(BitRow into, ConstBitRow from) {
  uint64_t added = 0;
  for (size_t i = 0; i < into.size(); ++i) {
    added |= from[i] & ~into[i];
    into[i] |= from[i];
  }
  return added != 0;
}

template <class Visit>
void for_each_bit(ConstBitRow row, Visit visit) {
  for (size_t i = 0; i < row.size(); ++i) {
    for (uint64_t rest = row[i]; rest != 0; rest &= rest - 1) {
      visit(static_cast<uint32_t>(64 * i) + static_cast<uint32_t>(std::countr_zero(rest)));
    }
  }
}

}  // namespace lockstep::eu
