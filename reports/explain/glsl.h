// A reproducer as GLSL, for reading. It says less than the SPIR-V does, so it need not show the finding.
#pragma once

#include <string>

#include "oracle/test/test.h"
#include "support/result.h"

namespace lockstep {

// Every shader of the test, through SPIRV-Cross. Where there can be no GLSL, the error says why.
Result<std::string> glsl_of(const Test& test);

}  // namespace lockstep
