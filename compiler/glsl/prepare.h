// Rewrites, within the IR, what GLSL has no direct way to say.
#pragma once

#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::glsl {

// In the result, every operation has a counterpart in GLSL, nothing is dead, and copying a pointer parameter's target
// in and out means the same as passing the pointer. A module that cannot be brought to that is `unsupported`.
ir::Module prepared(ir::Module module);

// Says `unsupported` if the module asks more of its floats than `precise` can.
void require_plain_floats(const ir::Module& module);

// Those that the entry point reaches, and that last.
std::vector<ir::FunctionId> callees_first(const ir::Module& module);

}  // namespace lockstep::glsl
