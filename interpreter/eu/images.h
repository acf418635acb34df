// Sampler and typed messages, on the texture unit that the interpreter uses too.
#pragma once

#include "interpreter/eu/exchange.h"

namespace lockstep::simulator {

void access_image(const Exchange& exchange);
std::optional<uint64_t> texel_address(const Exchange& exchange, unsigned lane);  // For an atomic.

}  // namespace lockstep::simulator
