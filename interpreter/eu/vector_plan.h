// Chooses vector steps for an ALU instruction, where they give the very bits that the general path would.
#pragma once

#include "interpreter/eu/program.h"

namespace lockstep::simulator {

// Appends the steps for the instruction at `site`, or nothing if it returns false.
bool plan_vector_steps(Program& program, uint32_t site);

}  // namespace lockstep::simulator
