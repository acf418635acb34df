// Freedoms of a Vulkan implementation that the reference run does not follow: RelaxedPrecision, the scope and strength
// of synchronization, which invocations share a subgroup, and how often a vertex is shaded. A result that matches the
// reference is legal all the same, so they matter only once an outside compiler is about to be blamed.
#pragma once

#include "oracle/check.h"

namespace lockstep {

// The verdict as it is, unless one of those freedoms could explain it. If the shader grants any, it is checked again
// with them taken away, and that verdict counts. A finding that needs the freedom becomes inconclusive, and names it.
Verdict allow_for_latitude(Verdict verdict, const Test& test, const Target& target, const CheckOptions& options);

}  // namespace lockstep
