// Chooses inputs so that computed operands reach their edge values.
#pragma once

#include <span>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// Changes the given invocations' structures in the contents of the input buffer.
void steer_to_edges(Context& c, Bytes& inputs, std::span<const uint32_t> invocations);

}  // namespace lockstep::gen
