// The bytes in storage that a program has not written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/random.h"

namespace lockstep {

// Drawing an invocation's garbage costs as much as running a small shader. So only the start of a run draws it, and the
// rest copies it from random places in a stock.
class GarbageSource {
 public:
  void fill(void* bytes, size_t size, Random& random);

 private:
  size_t drawn_ = 0;
  std::vector<uint8_t> stock_;
};

}  // namespace lockstep
