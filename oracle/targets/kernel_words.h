// A kernel's SPIR-V as OpenCL takes it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace lockstep {

// Without SPV_KHR_float_controls, which is no part of OpenCL. Nothing if the kernel asks for a mode that is neither
// OpenCL's default nor what -cl-denorms-are-zero gives.
std::optional<std::vector<uint32_t>> without_float_controls(std::span<const uint32_t> words);

}  // namespace lockstep
