// Chooses vector steps for an ALU instruction, where they give the very bits that the general path would.
#pragma once

#include "interpreter/eu/program.h"

namespace lockstep::simulator {

// Appends the steps for the instruction of `general`, or nothing if it returns false.
bool plan_vector_steps(Program& program, const Step& general);

}  // namespace lockstep::simulator
