// Steps that run an instruction's channels in the host's vectors, of up to 256 bits. They take slots of consecutive or
// scalar lanes; a gather before them and a scatter after them adapt other strides and types. A float step that finds
// cr0 set to a directed rounding, or to flush halves, hands its whole instruction to the general path.
#pragma once

#include "interpreter/eu/executable.h"

namespace lockstep::simulator {

// Each lookup returns null if there is no such step. A lane is one of the types ud, d, uq, q, f and df.
struct VectorSteps {
  Handler (*lanewise)(eu::Opcode op, eu::Type lane);  // An opcode with no condition, or sel by a predicate.
  Handler (*integer_abs)(eu::Type lane);
  Handler (*truth_table)(eu::Type lane);
  Handler (*saturate)(eu::Type lane);
  Handler (*extremum)(eu::Condition condition, eu::Type lane);
  Handler (*compare)(eu::Condition condition, eu::Type lane);  // eq, ne, lt or le. It writes the flag too.
  // Converts elements at any stride to consecutive lanes, in all channels.
  Handler (*gather)(eu::Type from, eu::Type lane);
  // Copies the element at each channel's address in a0 to consecutive ones. It wraps a stray address, as in outside
  // code.
  Handler (*follow_addresses)(unsigned size);
  Handler narrow_to_half;             // Rounds f lanes to hf, in their low words.
  Handler (*scatter)(unsigned size);  // Stores the low `size` bytes of each enabled lane, at any stride.
};

const VectorSteps* vector_steps();  // Null if this processor has none.

}  // namespace lockstep::simulator
