// Seeded ALU instructions, for tests of the encoder and the simulator.
#pragma once

#include "compiler/eu/isa/validate.h"
#include "support/random.h"

namespace lockstep::eu {

// One that is valid at `level`, with its general registers below `registers`. Few registers make operands overlap.
Inst random_alu_inst(Random& random, Level level, uint32_t registers);

// Bits that are often an edge value of the type: a zero, a denormal, an infinity, a NaN, or the end of a range.
uint64_t random_element(Random& random, Type type);

Inst end_of_thread(uint32_t payload_register);

}  // namespace lockstep::eu
