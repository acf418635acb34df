// Limits on GLSL and OpenCL C, whose compilers have none: a few lines of macros can keep them busy for years, and a
// long sum overflows their stacks.
#pragma once

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

// Says `unsupported` beyond them. It reads the text alone, without its includes or conditionals.
void require_modest_source(const Source& source);

}  // namespace lockstep::spirv
