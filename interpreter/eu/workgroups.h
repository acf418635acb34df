// Dispatches workgroups one after another. A workgroup's threads take turns, each running to its next barrier.
#pragma once

#include <functional>

#include "interpreter/eu/thread.h"

namespace lockstep::simulator {

Paths paths_for(const RunOptions& options);

// `shape` need only give the shared memory and the constants.
void begin_dispatch(const Executable& executable, Dispatch& dispatch, DispatchShape shape, const RunOptions& options);
Outcome outcome_of(const Executable& executable, const Dispatch& dispatch, const std::function<void()>& run);

// Begins the dispatch and runs all its workgroups. `write_payload` fills the registers after r0.
Outcome run_workgroups(const Executable& executable, Dispatch& dispatch, const Grid& grid, DispatchShape shape,
                       const std::function<void(Thread&)>& write_payload, const RunOptions& options);

}  // namespace lockstep::simulator
