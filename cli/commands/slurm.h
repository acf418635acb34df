// A campaign as a Slurm job array.
#pragma once

#include "cli/commands/fuzz.h"

namespace lockstep::cli {

// Submits a shard for each task, or finds those of an earlier call, waits for them and merges them into --out.
ExitStatus fuzz_on_slurm(const FuzzArguments& arguments);

}  // namespace lockstep::cli
