// SSA construction. Every pass that needs new phis puts its values in registers and calls this.
#pragma once

#include "compiler/analysis/analyses.h"
#include "compiler/ir/ir.h"

namespace lockstep::passes {

// Replaces the registers from index `first` on with SSA values, arrays aside, and renumbers the rest. Makes a phi
// only where its result is read. Returns whether there was such a register.
bool promote_registers(ir::Module& module, ir::Function& fn, analysis::Analyses& analyses, uint32_t first);

}  // namespace lockstep::passes
