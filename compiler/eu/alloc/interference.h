// Which virtual registers may not overlap, and what it would cost to spill each.
#pragma once

#include "compiler/analysis/lists.h"
#include "compiler/eu/passes/passes.h"

namespace lockstep::eu {

struct Interference {
  std::vector<uint32_t> order;  // Every register but the payload that the code names, by first mention.
  analysis::Lists<uint32_t, uint32_t> earlier_neighbours;  // In that order. A neighbour may be listed twice.
  std::vector<float> spill_cost;
};

Interference find_interference(const MachineProgram& program, const PassContext& context);

}  // namespace lockstep::eu
