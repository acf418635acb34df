// From a program to the kernel that the validator, the simulator and the encoder take.
#pragma once

#include "compiler/eu/program/program.h"

namespace lockstep::eu {

// Puts virtual registers end to end in one file, expands what program.h adds to the instruction set, and turns labels
// into JIP and UIP. It reuses the storage of `kernel`.
void lay_out(const MachineProgram& program, Kernel& kernel);

}  // namespace lockstep::eu
