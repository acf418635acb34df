// What follows every edit.
#pragma once

#include "oracle/test/test.h"

namespace lockstep::reduce {

// Restores SSA form: a phi gets one source for each predecessor, and a use whose
// definition is gone or no longer dominates it reads zero.
void repair(Test& test);

// Removes instructions, nodes, functions and variables that no output depends on. This is not one of the compiler's
// passes, because it also removes loops that may not end, and stores to variables that nothing reads.
void sweep_code(Test& test);

// Removes programs, bindings and buffers that nothing uses.
void sweep_resources(Test& test);

}  // namespace lockstep::reduce
