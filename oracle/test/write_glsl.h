// The text that a target which starts from source is given.
#pragma once

#include "compiler/spirv/glslang.h"
#include "oracle/test/test.h"

namespace lockstep {

// The program's own GLSL if it has some. Otherwise the text is written from what its SPIR-V reads as, so it is the
// same before and after a test has been through a file.
Result<spirv::ShaderText> glsl_for(const Program& program, const Settings& settings);

// Those that the test's style chooses, unless it records some.
uint64_t glsl_spellings_of(const Settings& settings);

}  // namespace lockstep
