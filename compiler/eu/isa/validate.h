// The rules that Gen9 code must keep, most of which the hardware and its assembler break silently.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "compiler/eu/isa/inst.h"

namespace lockstep::eu {

// Each level up to `allocated` has the rules of those before it.
enum class Level : uint8_t {
  // Whatever has a meaning: up to 32 channels, any strides and spans, immediates of any type in any source.
  selected,
  // The hardware's rules for regions, types and immediates, with any number of registers.
  legalized,
  // 128 registers, and the rules for where operands and payloads lie. The encoder takes this.
  allocated,
  // Another compiler's machine code. It may have forms that our encoder lacks, and need not keep the rules for types.
  outside,
};

// The first rule that the instruction breaks, if any, such as "a source row crosses a register boundary".
std::optional<std::string_view> broken_rule(const Inst& inst, Level level);

// Also checks that operands lie inside the register file, messages, branch targets and nesting, and that the code
// cannot run off its end. The text names the rule and the instruction.
std::optional<std::string> validate(std::span<const Inst> code, Level level, uint32_t registers);

// The same for one send, once its descriptor has been read from a0.
std::optional<std::string> validate_send(const Inst& send, Level level, uint32_t registers);

}  // namespace lockstep::eu
