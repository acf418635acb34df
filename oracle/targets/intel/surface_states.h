// Reads the states that describe surfaces and samplers.
#pragma once

#include "interpreter/eu/device.h"
#include "oracle/targets/intel/gpu_state.h"

namespace lockstep::intel {

inline constexpr uint32_t surface_state_dwords = 16, sampler_state_dwords = 4;

simulator::Surface read_surface_state(const eu::Device& device, const Dwords& state, simulator::DeviceMemory& memory);
// Its border colour lies at an offset from `base`.
graphics::Sampler read_sampler_state(const Dwords& state, uint64_t base, simulator::DeviceMemory& memory);

}  // namespace lockstep::intel
