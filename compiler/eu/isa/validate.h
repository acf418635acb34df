// The rules that EU code must keep, most of which the hardware and its assembler break silently.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu {

// The first rule that the instruction breaks, if any, such as "a source row crosses a register boundary".
std::optional<std::string_view> broken_rule(const Device& device, const Inst& inst, Level level);

// Also checks that operands lie inside the register file, messages, branch targets and nesting, and that the code
// cannot run off its end. The text names the rule and the instruction.
std::optional<std::string> validate(const Device& device, std::span<const Inst> code, Level level, uint32_t registers);

// The same for one send, once its descriptor has been read from a0.
std::optional<std::string> validate_send(const Device& device, const Inst& send, Level level, uint32_t registers);

}  // namespace lockstep::eu
