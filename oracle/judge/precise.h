// Whether a front end has kept `precise`. The interpreter never fuses or reorders, so the results alone cannot tell.
#pragma once

#include <optional>
#include <string>

#include "oracle/judge/failure.h"

namespace lockstep {

// For an `output` without any NoContraction: a value that it allows for that reason alone, and the `reference` forbids.
std::optional<std::string> find_lost_precise(const StagePlace& place, const Script& script, const Reference& reference,
                                             const ir::Module& output);

}  // namespace lockstep
