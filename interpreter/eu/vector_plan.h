// Chooses vector steps for an ALU instruction, where they give the very bits that the general path would.
#pragma once

#include "interpreter/eu/executable.h"

namespace lockstep::simulator {

// Appends the steps for the instruction at `site`, or nothing if it returns false.
bool plan_vector_steps(Executable& executable, uint32_t site);

}  // namespace lockstep::simulator
