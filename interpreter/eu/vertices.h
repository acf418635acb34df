// Vertex threads: their payload, and the messages to the URB.
#pragma once

#include <functional>

#include "compiler/eu/kernel.h"
#include "interpreter/eu/exchange.h"

namespace lockstep::simulator {

// One draw. The fragment shader runs on the interpreter. `write_payload` fills in what a compute thread would have too.
Outcome draw_vertices(const Executable& executable, const eu::KernelInterface& interface, Dispatch& dispatch,
                      const Launch& launch, const std::function<void(Thread&)>& write_payload,
                      const RunOptions& options);

void access_urb(const Exchange& exchange);

}  // namespace lockstep::simulator
