// A kernel's machine code to instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/eu/isa/validate.h"
#include "support/result.h"

namespace lockstep::simulator {

// Takes any bytes. An error names the byte offset and the field. The region rules are left to `eu::validate`.
Result<std::vector<eu::Inst>> decode(const eu::Device& device, std::span<const uint8_t> binary);

// Decodes and validates. What the simulator lacks is `unsupported`; what no hardware could run is `bad_input`.
Result<std::vector<eu::Inst>> load(const eu::Device& device, std::span<const uint8_t> binary, eu::Level level,
                                   std::optional<uint32_t> registers = {});

}  // namespace lockstep::simulator
