// Runs a compiler that is a program, and tells from the way it ended whether it is at fault.
#pragma once

#include <string>
#include <vector>

#include "oracle/verdict.h"
#include "support/process.h"

namespace lockstep {

// Within the limits on time and memory. A run that is killed from outside is repeated. So is one that crashes, under a
// tracer, and its stack is then the last line of what it printed.
// `has_caught_fault` tells the crashes of a compiler that handles its own signals.
ProcessResult run_compiler_process(const std::vector<std::string>& arguments, double timeout,
                                   bool (*has_caught_fault)(const ProcessResult&) = nullptr,
                                   const Starter& starter = {});

// A quicker start for a program of SPIRV-Tools that will be run many times. Empty if there is none for this one.
Starter quick_starter(const std::string& program);

// For a run that did not succeed: `crash` or `hang`, or `none` if the compiler refused its input in good order.
FindingKind fault_of(const ProcessResult& result);

// All that it printed, as one line with " | " between its lines. Of a very long text the middle is left out.
std::string printed_by(const ProcessResult& result);

// "PATH, xxh64 HASH", so that a report says which build was tested.
std::string identify_file(const std::string& path);

bool is_script(const std::string& path);  // A program that is not machine code.

}  // namespace lockstep
