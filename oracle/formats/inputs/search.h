// Inputs for shaders that come without any. Declarations tell their types but not what the numbers mean, so a search
// finds that out from reference runs; docs/internals/inputs.md describes it. Its limits count work, and not time, so
// one seed gives the same inputs on every machine.
#pragma once

#include "oracle/formats/known_inputs.h"

namespace lockstep {

// Gives each program of a test without commands some sets of inputs, each a dispatch with buffers of its own. If no set
// is defined and decided, it gets the one that best shows why.
Test find_inputs(const Test& bare, const KnownInputs& known);

}  // namespace lockstep
