// For OpenCL devices that take no SPIR-V. `compile_opencl`, which goes the other way, is in tools.h.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "support/result.h"

namespace lockstep::spirv {

Result<std::string> find_translator();                                  // The path of llvm-spirv.
Result<std::string> as_llvm_bitcode(std::span<const uint32_t> kernel);  // Through that.

}  // namespace lockstep::spirv
