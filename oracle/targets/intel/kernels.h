// The one place where another compiler's machine code enters the simulator.
#pragma once

#include <span>
#include <vector>

#include "compiler/eu/isa/device.h"

namespace lockstep::intel {

// Decodes and validates, as `simulator::load` does. If $LOCKSTEP_DUMP_KERNELS names a folder, the code is saved there,
// under its hash. If $LOCKSTEP_READ_KERNELS names a folder with a file of that name, the file is loaded in its place.
Result<std::vector<eu::Inst>> load_kernel(const eu::Device& device, std::span<const uint8_t> binary,
                                          uint32_t registers);

}  // namespace lockstep::intel
