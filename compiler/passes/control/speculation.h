// Executing an instruction in lanes, or at times, where the program would not have.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::passes {

// Whether it is defined for any operands once `speculate` has dropped its promises. It may be a load, which the
// caller must not move past a store.
bool can_speculate(const ir::Module& module, const ir::Function& fn, ir::Value id);

// `if (i < 32) x = 1 << i` promises a small count only where the test has passed.
inline void speculate(ir::Function& fn, ir::Value id) { fn[id].flags &= static_cast<ir::Flags>(~ir::Flag::promises); }

}  // namespace lockstep::passes
