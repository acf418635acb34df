// Each ALU operation over many invocations at once.
#pragma once

#include <cstdint>

#include "compiler/ir/evaluate.h"

namespace lockstep::interpreter {

inline constexpr uint32_t lane_chunk = 8;

// An array has one uint64_t for each lane if its values are 64 bits wide, and otherwise one uint32_t. The lanes run
// from `begin` to `end`, both multiples of `lane_chunk`. The result overlaps no source.
using Kernel = void (*)(void* result, const void* const* sources, uint32_t begin, uint32_t end);

// Rounding and flushing are the caller's to apply. The two give the same bits, and the first is the faster.
Kernel kernel_for(const ir::AluForm& form);
Kernel portable_kernel_for(const ir::AluForm& form);

}  // namespace lockstep::interpreter
