// Our own compiler as a target.
#pragma once

#include "oracle/target.h"

namespace lockstep {

Result<std::unique_ptr<Target>> make_self_target(const TargetOptions& options);

}  // namespace lockstep
