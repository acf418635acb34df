// Turns a plan into buffers and a dispatch or a draw, going by the shader's declarations.
#pragma once

#include "oracle/formats/inputs/subject.h"

namespace lockstep::inputs {

// The subject is its first program, and it has one command. Throws if the plan asks for the impossible.
Test make_test(Subject& subject, const Plan& plan);

// Adds such a test's programs, buffers and command. The two then share equal programs and nothing else.
void append_set(Test& to, Test set, const std::string& prefix);

}  // namespace lockstep::inputs
