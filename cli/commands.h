// The whole program, for a `main` of one's own.
#pragma once

#include "oracle/check.h"

namespace lockstep::cli {

// Prints results and errors, and gives the exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace lockstep::cli
