// The accuracy of division, square root and the transcendental functions, as Vulkan bounds it.
#pragma once

#include <optional>

#include "compiler/ir/opcodes.h"
#include "interpreter/rules.h"
#include "interpreter/tracking/float_sets.h"

namespace lockstep::interpreter {

// The range of legal results for finite operands; nothing if they may lie where no bound is given. `may_flush` is
// for the denormals within a formula; the result's are left to the caller.
std::optional<Interval> approximate(ir::Op op, Interval a, Interval b, unsigned bits, Rules rules, bool may_flush);

}  // namespace lockstep::interpreter
