// Finds where another program crashes, by running it as a debugger would.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

// The stack of the fault that ends the program or one of its descendants, in the form of support/stack.h. Empty if
// there is none within `seconds`, or if the system forbids tracing.
std::string trace_crash(const std::vector<std::string>& arguments, double seconds);

}  // namespace lockstep
