// Runs the script of a failure once more, to watch what happens in it.
#pragma once

#include <functional>
#include <optional>

#include "interpreter/ir/machine.h"
#include "oracle/judge/failure.h"

namespace lockstep {

using Dispatcher = std::function<Outcome(const Launch&, Memory&, RunOptions)>;

// `failed` runs the failed program, and the interpreter runs the others.
ScriptRun rerun(const Failure& failure, const Dispatcher& failed);

// With `module` for the failed program. The observer sees every program, and `starting` is told whether it is that one.
ScriptRun rerun_observed(const Failure& failure, const ir::Module& module, interpreter::Observer& observer,
                         const std::function<void(bool is_failed_program)>& starting);

}  // namespace lockstep
