// Gen9: the execution units of Skylake.
#pragma once

#include <cstdint>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::gen9 {

inline constexpr uint32_t register_bytes = 32;
inline constexpr uint32_t hardware_registers = 128;
inline constexpr uint32_t max_workgroup_threads = 56;

extern const Device device;

}  // namespace lockstep::eu::gen9
