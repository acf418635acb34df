// libclc, which implements OpenCL's built-ins. It is optional.
#pragma once

#include <string>

#include "support/result.h"

namespace lockstep::spirv {

// The file of its SPIR-V: $LOCKSTEP_LIBCLC, or the one that came with this program, or the system's.
Result<std::string> find_libclc();

}  // namespace lockstep::spirv
