// Fragment threads: their payload, `pln`, and the messages to the pixel interpolator and the render targets.
#pragma once

#include <functional>

#include "compiler/eu/kernel.h"
#include "interpreter/eu/exchange.h"

namespace lockstep::simulator {

// One draw. The vertex shader runs on the interpreter. `write_payload` fills in what a compute thread would have too.
Outcome draw_fragments(const Executable& executable, const eu::KernelInterface& interface, Dispatch& dispatch,
                       const Launch& launch, const std::function<void(Thread&)>& write_payload,
                       const RunOptions& options);

const Step* run_plane(Thread& thread, const Step* step);
void interpolate(const Exchange& exchange);
void write_render_target(const Exchange& exchange);

}  // namespace lockstep::simulator
