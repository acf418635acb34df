// Control flow. There is no mask stack: a branch parks channels at an instruction, and they wake when the thread
// reaches it by any route. When no channel is left the thread goes to JIP, and runs the NoMask instructions there.
#pragma once

#include <optional>

#include "interpreter/eu/executable.h"

namespace lockstep::simulator {

// Where the branch at `site` parks channels, if it does.
std::optional<uint32_t> parking_site(const eu::Inst& inst, uint32_t site);

const Step* run_branch(Thread& thread, const Step* step);
const Step* run_call(Thread& thread, const Step* step);
const Step* run_return(Thread& thread, const Step* step);
const Step* run_wake(Thread& thread, const Step* step);

}  // namespace lockstep::simulator
