// How much of a test its reference runs have put to the proof.
#pragma once

#include <span>

#include "oracle/reference/reference.h"
#include "oracle/verdict.h"

namespace lockstep {

// Whether the two are one shader, which they may specialize differently.
bool is_same_shader(const Program& a, const Program& b);

// The runs must have been surveyed.
Thoroughness thoroughness_of(const Test& test, std::span<const Reference* const> runs);

}  // namespace lockstep
