// Turns the registers that stand for locals into SSA values and phis. The generator has its own few lines for this, so
// that a test does not pass through the compiler before it is one.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::gen {

// Registers are read and written whole, and only in reachable blocks.
void registers_to_values(ir::Module& module, ir::Function& fn);

}  // namespace lockstep::gen
