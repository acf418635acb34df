// Where in the blamed stage's code a wrong result starts.
#pragma once

#include <string>

#include "oracle/diagnose/blame.h"

namespace lockstep {

// A line of the verdict's `after`, without its indentation; empty if none can be told. `input` is the last IR before
// the stage.
std::string first_wrong_value(const Failure& failure, const ir::Module& input, const Stage& stage,
                              const Verdict& verdict);

}  // namespace lockstep
