// The control-flow graph that one lane follows. The thread itself visits blocks in order, but for backward branches.
#pragma once

#include <span>

#include "compiler/analysis/lists.h"
#include "compiler/eu/program/program.h"

namespace lockstep::eu {

struct BasicBlock {
  uint32_t begin = 0, end = 0;  // Its instructions.
  std::array<uint32_t, 2> exits{};
  uint32_t exit_count = 0;

  std::span<const uint32_t> successors() const { return {exits.data(), exit_count}; }
};

std::vector<BasicBlock> find_blocks(const MachineProgram& program);

// For searches against the flow.
struct WaysBack {
  explicit WaysBack(const std::vector<BasicBlock>& blocks);

  analysis::Lists<uint32_t, uint32_t> predecessors;
  std::vector<uint32_t> earliest;  // For each block, the first that a lane can get to from there.
};

}  // namespace lockstep::eu
