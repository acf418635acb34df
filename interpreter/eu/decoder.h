// Gen9 machine code to instructions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/eu/isa/inst.h"
#include "support/result.h"

namespace lockstep::simulator {

// Takes any bytes. An error names the byte offset and the field. The region rules are left to `eu::validate`.
Result<std::vector<eu::Inst>> decode(std::span<const uint8_t> binary);

}  // namespace lockstep::simulator
