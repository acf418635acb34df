// The NIR that lavapipe hands to LLVM.
#pragma once

#include "oracle/target.h"

namespace lockstep {

// Runs the test in a driver process of its own. Empty if that build prints none, as a release build of Mesa 22 does.
std::string nir_from_lavapipe(const TargetOptions& driver, const Test& test);

}  // namespace lockstep
