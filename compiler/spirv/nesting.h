// Recognizes structured control flow of the plainest kind, which every release of SPIR-V allows.
#pragma once

#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::spirv {

struct FlowBlock {
  enum class Exit : uint8_t { leaves_function, branch, conditional, switch_ };

  Exit exit = Exit::leaves_function;
  std::vector<ir::Block> targets;  // In the order of the operands, so a switch's default is the first.
  ir::Block merge = ir::Block::none, latch = ir::Block::none;  // The second is a loop's continue target.
};

// The entry is block 1. False does not mean that the function is invalid.
bool nests_plainly(const Arena<ir::Block, FlowBlock>& blocks);

}  // namespace lockstep::spirv
