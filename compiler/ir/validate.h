// Checks every invariant of the IR: links, tree shape, types, phis and dominance.
#pragma once

#include <optional>
#include <string>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

struct Violation {
  std::string message;
  uint32_t line = 0;  // Of the instruction at fault, if it has one.
};

// A phi has one source for each reachable predecessor, and may have one for an unreachable one. A definition
// dominates each use in a reachable block.
std::optional<Violation> validate(const Module& module);

}  // namespace lockstep::ir
