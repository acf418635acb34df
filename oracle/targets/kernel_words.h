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

bool optimizes(const Settings& settings);

// Compilers ignore the execution mode that flushes denormals, so these have an option for it.
std::vector<std::string> build_options_for(const Program& program, const Settings& settings);

}  // namespace lockstep
