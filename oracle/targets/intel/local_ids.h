// The local ids in a thread's payload, as both a walker and an OpenCL runtime lay them out.
#pragma once

#include <algorithm>
#include <array>

#include "compiler/eu/isa/device.h"
#include "support/bits.h"

namespace lockstep::intel {

using Axes = std::array<uint32_t, 3>;

// A word for each lane: all x, all y and all z, each in whole registers. `order` starts with the fastest axis.
inline Bytes local_ids(const eu::Device& device, const Axes& size, uint32_t simd, uint32_t thread,
                       const Axes& order = {0, 1, 2}) {
  const size_t block = std::max(device.register_bytes, 2 * simd);
  Bytes ids(3 * block);
  for (size_t lane = 0; lane < simd; ++lane) {
    size_t rest = size_t{thread} * simd + lane;
    for (const uint32_t axis : order) {
      write_bytes(&ids[axis * block + 2 * lane], 2, rest % size[axis]);
      rest /= size[axis];
    }
  }
  return ids;
}

}  // namespace lockstep::intel
