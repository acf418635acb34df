// Releases of outside compilers whose bugs some tests rely on.
#pragma once

#include <string>

namespace lockstep::testing {

// The path of spirv-opt 2023.1, which folds -(x / 5u) wrongly. Skips the running test if another is installed.
std::string old_spirv_opt();

}  // namespace lockstep::testing
