// The step of a traced run: one whole instruction, and a line for it.
#pragma once

#include "interpreter/eu/executable.h"

namespace lockstep::simulator {

const Step* run_traced(Thread& thread, const Step* step);

}  // namespace lockstep::simulator
