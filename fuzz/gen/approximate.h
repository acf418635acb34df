// Operands for operations whose error is bounded only within a domain.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

inline constexpr Domain any_sign{-2, 2, true};

// A new input, or a constant. It is not small, so it must stay out of the pool.
Value operand_within(Context& c, Type type, const Domain& domain);

}  // namespace lockstep::gen
