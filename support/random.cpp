#include "support/random.h"

#include <cstring>

namespace lockstep {

void Random::fill(void* bytes, size_t size) {
  auto* at = static_cast<uint8_t*>(bytes);
  for (; size >= 8; at += 8, size -= 8) {
    const uint64_t word = next();
    std::memcpy(at, &word, 8);
  }
  if (size == 0) return;
  const uint64_t last = next();
  std::memcpy(at, &last, size);
}

}  // namespace lockstep
