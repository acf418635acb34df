// Tests like any other that are made from a captured dispatch, and are small enough to check on every stage of a target
// or to reduce. Each has legal results of its own, so whatever was changed to make it, a finding in it is a true one.
#pragma once

#include "oracle/formats/capture_reader.h"

namespace lockstep {

// For what `load_test` makes of a capture. It leaves the shader as it is, and keeps the workgroups nearest to the
// first. Gives a note for the user if that is not all of them.
std::optional<std::string> cut_down(Test& test);

// Those that may show a wrong result in the workgroup with that index, the smallest first.
std::vector<Test> excerpts_of(const CapturedTest& captured, uint64_t workgroup);

}  // namespace lockstep
