// Finds where another program crashes, by running it as a debugger would.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

// The stack of the fault that ends the program or one of its descendants, in the form of support/stack.h. Empty if
// there is none within `seconds`, or if the system forbids tracing.
// A program may handle a fault and go on, so usually the last one counts. The first is for a program that handles its
// faults only to abort in another place.
enum class WhichFault : uint8_t { last, first };
std::string trace_crash(const std::vector<std::string>& arguments, double seconds, WhichFault which = WhichFault::last);

}  // namespace lockstep
