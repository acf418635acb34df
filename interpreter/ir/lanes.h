// A set of the invocations of one workgroup.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "compiler/ir/ir.h"

namespace lockstep::interpreter {

class Lanes {
 public:
  Lanes() = default;
  explicit Lanes(uint32_t capacity) : size_((capacity + 63) / 64) {}  // Empty.
  static Lanes all(uint32_t count) {
    Lanes lanes(count);
    for (uint32_t i = 0; i < lanes.size_; ++i) lanes.words_[i] = low_mask(count - 64 * i);
    return lanes;
  }

  static Lanes of_batch(uint64_t members) {
    Lanes lanes(ir::batch_lanes);
    lanes.words_[0] = members;
    return lanes;
  }
  uint64_t first_64() const { return words_[0]; }

  // Bit i of `members` stands for lane `first` + i, where `first` is a multiple of 8.
  void add_eight(uint32_t first, uint64_t members) { words_[first / 64] |= members << first % 64; }
  void add(const Lanes& other) {
    for (uint32_t i = 0; i < size_; ++i) words_[i] |= other.words_[i];
  }
  void remove(const Lanes& other) {
    for (uint32_t i = 0; i < size_; ++i) words_[i] &= ~other.words_[i];
  }
  uint32_t count() const {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < size_; ++i) sum += std::popcount(words_[i]);
    return sum;
  }

  // Writes the members in order.
  void list(uint16_t* members) const {
    uint32_t count = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        members[count++] = static_cast<uint16_t>(64 * i + std::countr_zero(word));
      }
    }
  }

 private:
  uint32_t size_ = 0;
  std::array<uint64_t, ir::max_invocations / 64> words_{};
};

}  // namespace lockstep::interpreter
