// SPIRV-Tools' reducer, for a finding that needs something in the SPIR-V which our IR does not keep.
#pragma once

#include <functional>

#include "fuzz/reduce/goal.h"
#include "fuzz/reduce/reducer.h"

namespace lockstep::reduce {

// That reducer knows nothing of undefined behaviour, so the goal vets each of its steps.
void reduce_with_spirv_tools(Reduction& reduction, const Goal& goal, Deadline deadline,
                             const std::function<void()>& on_progress);

}  // namespace lockstep::reduce
