// For a device that takes LLVM's bitcode and no SPIR-V.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::opencl {

// The same kernel without three things that crash `llvm-spirv -r` of LLVM 14: OpCompositeConstruct of anything but
// constants, OpVectorShuffle of two vectors of different lengths, and OpConstantNull of a scalar.
std::vector<uint32_t> for_translator(std::span<const uint32_t> kernel);

}  // namespace lockstep::opencl
