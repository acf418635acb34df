// A kernel's SPIR-V and build options as OpenCL takes them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep {

// Without SPV_KHR_float_controls, which is no part of OpenCL. Nothing if the kernel asks for a mode that is neither
// OpenCL's default nor what -cl-denorms-are-zero gives.
std::optional<std::vector<uint32_t>> without_float_controls(std::span<const uint32_t> words);

// The memory behind a `local` argument. If the test gives no size, it has one element for each work-item, as in the
// reference run. The element's type is not known here, so there is room for the largest.
uint32_t local_argument_bytes(const spirv::KernelShape& shape, uint32_t argument, uint32_t invocations);

bool optimizes(const Settings& settings);

// Compilers ignore the execution mode that flushes denormals, so these have an option for it.
std::vector<std::string> build_options_for(const Program& program, const Settings& settings);

}  // namespace lockstep
