// How far code has come towards machine code, which decides the rules that it must keep.
#pragma once

#include <cstdint>

namespace lockstep::eu {

// Each level up to `allocated` has the rules of those before it.
enum class Level : uint8_t {
  // Whatever has a meaning: up to 32 channels, any strides and spans, immediates of any type in any source.
  selected,
  // The hardware's rules for regions, types and immediates, with any number of registers.
  legalized,
  // The device's number of registers, and the rules for where operands and payloads lie. The encoder takes this.
  allocated,
  // Another compiler's machine code. It may have forms that our encoder lacks, and need not keep the rules for types.
  outside,
};

}  // namespace lockstep::eu
