// Reads the instructions that are not control flow.
#pragma once

#include "compiler/tgsi/registers.h"

namespace lockstep::tgsi {

// For each channel of the destination; a 64-bit value stands in the first of its two.
using Results = std::array<ir::Value, 4>;

// Each returns whether the instruction is of its kind. All sources are read before the caller writes any result.
bool read_arithmetic(const Statement& statement, Registers& registers, ir::Builder& builder, Results& results);
bool read_access(const Statement& statement, Registers& registers, ir::Builder& builder, Results& results);

inline bool writes(const Statement& statement, unsigned channel) {
  return (statement.operand(0).mask >> channel & 1) != 0;
}

}  // namespace lockstep::tgsi
