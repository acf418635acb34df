// Steps that run an instruction's channels in the host's 256-bit vectors. They take slots of consecutive or scalar
// lanes; a gather before them and a scatter after them adapt other strides and types. A float step that finds cr0 in
// a mode other than the host's hands its whole instruction to the general path.
#pragma once

#include "interpreter/eu/program.h"

namespace lockstep::simulator {

bool host_has_vector_steps();

// Each lookup returns null if there is no such step. A lane is one of the types ud, d, uq, q, f and df.

// An opcode with no condition, or sel by a predicate.
Handler lanewise_step(eu::Opcode op, eu::Type lane);
Handler integer_abs_step(eu::Type lane);
Handler saturate_step(eu::Type lane);
Handler extremum_step(eu::Condition condition, eu::Type lane);
// eq, ne, lt or le. It writes the flag too.
Handler compare_step(eu::Condition condition, eu::Type lane);

// Converts elements at any stride to consecutive lanes, in all channels.
Handler gather_step(eu::Type from, eu::Type lane);
// Rounds f lanes to hf, in their low words.
Handler narrow_to_half_step();
// Stores the low `size` bytes of each enabled lane, at any stride.
Handler scatter_step(unsigned size);

}  // namespace lockstep::simulator
