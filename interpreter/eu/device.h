// Runs another compiler's kernel as a GPU's front end starts it: the payload is opaque bytes, and memory is whatever
// the driver has mapped. Such code relies on the hardware's bounds checks and may read more than it uses, so a read
// outside a surface gives zeros, a write there vanishes, and races are not looked for.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "compiler/eu/isa/device.h"
#include "interpreter/eu/surface.h"
#include "interpreter/launch.h"

namespace lockstep::simulator {

class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  virtual std::span<uint8_t> from(uint64_t address) = 0;  // To the end of its allocation; empty if it is in none.
  virtual Surface surface(uint32_t index) = 0;            // May call it `unsupported`.
  // The state at that offset in the bindless heap, or in the other one.
  virtual Surface surface_at(eu::Addressing /*heap*/, uint32_t /*offset*/) { unsupported("a bindless surface"); }
  // The state at that offset from the samplers' base. With its lowest bit set, the base is that of bindless ones.
  virtual graphics::Sampler sampler_at(uint32_t /*offset*/) { unsupported("a sampler"); }
};

// The threads of a dispatch.
struct Grid {
  std::array<uint32_t, 3> first_group{}, end_group{1, 1, 1};
  uint32_t simd = 8, threads = 1;  // Of one workgroup.
  uint32_t last_mask = ~0U;        // The channels of its last thread.
};

Grid grid_of(const std::array<uint32_t, 3>& groups, uint32_t invocations, uint32_t simd);

struct DeviceDispatch {
  const eu::Device& device;
  std::span<const eu::Inst> code;  // Valid at `Level::outside`.
  Grid grid;
  uint32_t shared_bytes = 0, scratch_bytes = 0;  // From Xe-HPG, scratch space grows to the size of its surface.
  std::vector<Bytes> payloads;                   // For each thread of a workgroup, its registers from r1 on.
  // A byte or word is widened before its modifiers apply, so -(-128) is 128. Intel's compiler counts on that, and
  // Mesa's on the opposite.
  bool widens_first = false;
  uint32_t registers = 0;  // Of each thread, if not the device's usual number.

  uint32_t sampler_states = 0;  // Their offset, which a thread finds in r0.3.

  // From Xe-HPG. A thread finds the last two in r0.0 and r0.5.
  uint64_t general_state_base = 0;
  uint32_t indirect_data = 0, scratch_surface = 0;
};

Outcome run(const DeviceDispatch& launch, DeviceMemory& memory, const RunOptions& options);

}  // namespace lockstep::simulator
