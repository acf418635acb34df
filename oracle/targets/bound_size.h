#pragma once

#include <algorithm>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep {

// How many bytes of its buffer a binding covers.
inline uint32_t bound_size(const Binding& binding, const std::vector<Bytes>& buffers) {
  const auto total = static_cast<uint32_t>(buffers[binding.buffer].size());
  return std::min(binding.size, total - std::min(total, binding.offset));
}

}  // namespace lockstep
