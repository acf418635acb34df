// Checks the simulator against a GPU that runs the same driver, and so the same code.
#pragma once

#include "oracle/target.h"

namespace lockstep::intel {

// A finding if a byte differs that the test's rules do not leave free, as they do an address or the order of atomics.
// A float that may be rounded in several ways must agree too, since that is where the simulator is a model.
Verdict compare_with_hardware(Test test, const Target& simulated, const Target& real);

}  // namespace lockstep::intel
