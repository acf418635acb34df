#include "support/random.h"

#include <cstring>

namespace lockstep {

// The bytes are the top bits, which decide `below`: a small change to them is a neighbouring choice.
uint64_t Random::next_from_tape() {
  const uint64_t top = uint64_t{tape_[0]} << 8 | tape_[1];
  tape_ += 2;
  --draws_;
  return top << 48 | mix(state_, top) >> 16;
}

// A stored reproducer that reads unwritten storage may fail only on these very bytes, so they must never change.
void Random::fill(void* bytes, size_t size) {
  auto* at = static_cast<uint8_t*>(bytes);
  uint64_t state = state_;  // Which the stores cannot reach, so it stays in a register.
  for (; size >= 8; at += 8, size -= 8) {
    const uint64_t word = scramble(state += golden_ratio);
    std::memcpy(at, &word, 8);
  }
  state_ = state;
  if (size == 0) return;
  const uint64_t last = scramble(state_ += golden_ratio);
  std::memcpy(at, &last, size);
}

}  // namespace lockstep
