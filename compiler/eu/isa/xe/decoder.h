// Machine code from Gen12 on to instructions. `Device` says what these two functions do.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

uint32_t read_instruction(const Device& device, std::span<const uint8_t> bytes, Inst& inst);
std::span<const uint8_t> up_to_end_of_thread(std::span<const uint8_t> memory);

}  // namespace lockstep::eu::xe
