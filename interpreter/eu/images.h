// Sampler and typed messages, on the texture unit that the interpreter uses too.
#pragma once

#include <functional>

#include "interpreter/eu/exchange.h"
#include "interpreter/graphics/formats.h"

namespace lockstep::simulator {

void access_image(const Exchange& exchange);
std::optional<uint64_t> texel_address(const Exchange& exchange, unsigned lane);  // For an atomic.

// A sampler message of outside code, on a copy of its image in `memory`. `binding` has the sampler too.
void sample_copy(const Exchange& exchange, const Binding& binding, Memory& memory,
                 const std::function<void(unsigned lane, const graphics::Texel&)>& answer);

}  // namespace lockstep::simulator
