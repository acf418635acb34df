// The control-flow graph that one lane follows. The thread itself visits blocks in order, but for backward branches.
#pragma once

#include <span>

#include "compiler/eu/program/program.h"

namespace lockstep::eu {

struct BasicBlock {
  uint32_t begin = 0, end = 0;  // Its instructions.
  std::array<uint32_t, 2> exits{};
  uint32_t exit_count = 0;

  std::span<const uint32_t> successors() const { return {exits.data(), exit_count}; }
};

std::vector<BasicBlock> find_blocks(const MachineProgram& program);

}  // namespace lockstep::eu
