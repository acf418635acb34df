// Mends what glslang is known to translate wrongly, so that a valid shader is not called undefined.
#pragma once

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// SPIR-V reads every index as signed, but glslang 12 passes an unsigned one of 8 or 16 bits on as it is: 200 is then
// -56. This extends each to 32 bits. The module must be valid.
void widen_unsigned_indices(Binary& binary);

}  // namespace lockstep::spirv
