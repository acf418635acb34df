// Gen9 machine code to instructions. `Device` says what these two functions do.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/eu/isa/inst.h"

namespace lockstep::eu::gen9 {

uint32_t read_instruction(std::span<const uint8_t> bytes, Inst& inst);
std::span<const uint8_t> up_to_end_of_thread(std::span<const uint8_t> memory);

}  // namespace lockstep::eu::gen9
