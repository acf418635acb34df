// The numbers that a plan's styles stand for. Each depends on its own place alone, so a buffer can grow or shrink and
// keep what it holds.
#pragma once

#include "oracle/formats/inputs/plan.h"
#include "support/random.h"

namespace lockstep::inputs {

double some_float(Floats style, Random& random);

// `key` tells it from the test's other numbers, and `index` is its place in the outermost array. `count` is the number
// of invocations.
uint64_t element(const Filling& filling, ir::Type scalar, uint64_t key, uint32_t index, uint32_t count);

// The shader's integer parameter number `ordinal`.
uint64_t parameter(Parameters style, uint64_t seed, uint32_t ordinal, uint32_t count);

}  // namespace lockstep::inputs
