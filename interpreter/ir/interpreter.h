// The IR interpreter's plain run: one legal result, quickly.
#pragma once

#include "compiler/ir/ir.h"
#include "interpreter/launch.h"
#include "interpreter/memory.h"

namespace lockstep::interpreter {

// The module must be valid.
Outcome run(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options = {});

}  // namespace lockstep::interpreter
