// Holds what a compiler's range analysis says against the values of a run.
#pragma once

#include <vector>

#include "oracle/judge/failure.h"
#include "oracle/targets/rule_based.h"

namespace lockstep {

// The operations that gave a value outside its range, in the order of their first such value. `module` stands in for
// the failed program.
std::vector<ir::Op> operations_with_false_ranges(const Failure& failure, const RuleBased& target, ir::Module module);

}  // namespace lockstep
