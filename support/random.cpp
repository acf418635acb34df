#include "support/random.h"

#include <array>
#include <cstring>

namespace lockstep {
namespace {

constexpr size_t piece_words = 256, line_words = 8, line_bytes = 8 * line_words;

constexpr auto noise = [] {
  std::array<uint64_t, 2 * piece_words> words{};
  for (size_t i = 0; i < words.size(); ++i) words[i] = mix(0, i);
  return words;
}();

}  // namespace

// The bytes are the top bits, which decide `below`: a small change to them is a neighbouring choice.
uint64_t Random::next_from_tape() {
  const uint64_t top = uint64_t{tape_[0]} << 8 | tape_[1];
  tape_ += 2;
  --draws_;
  return top << 48 | mix(state_, top) >> 16;
}

// Every run fills all its unwritten storage, so a draw for each word would be dear. Each piece is instead a stretch of
// fixed noise, with a key of its own.
void Random::fill(void* bytes, size_t size) {
  auto* at = static_cast<uint8_t*>(bytes);
  while (size != 0) {
    const uint64_t key = next();
    const uint64_t* from = &noise[key % piece_words];
    for (const uint64_t* end = from + piece_words; from != end && size != 0; from += line_words) {
      std::array<uint64_t, line_words> line;
      for (size_t i = 0; i < line_words; ++i) line[i] = from[i] ^ key;
      if (size < line_bytes) {
        std::memcpy(at, line.data(), size);
        return;
      }
      std::memcpy(at, line.data(), line_bytes);
      at += line_bytes;
      size -= line_bytes;
    }
  }
}

}  // namespace lockstep
