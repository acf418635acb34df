// The commands that start a dispatch: GPGPU_WALKER, and from Xe-HPG on COMPUTE_WALKER.
#pragma once

#include "oracle/targets/intel/address_space.h"

namespace lockstep::intel {

struct Walk {
  simulator::DeviceDispatch dispatch;  // Without its code.
  uint64_t kernel = 0;                 // Its address.
  uint32_t binding_table = 0;
};

// The group counts are those in the command, whether or not it is indirect.
Walk read_gpgpu_walker(const eu::Device& device, const Dwords& command, const Context& context, AddressSpace& memory);
// `body` is what follows the command's first dword.
Walk read_compute_walker(const eu::Device& device, const Dwords& body, const Context& context);
Dwords post_sync_of(const eu::Device& device, const Dwords& body);

}  // namespace lockstep::intel
