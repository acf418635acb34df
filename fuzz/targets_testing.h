// A target that misbehaves on purpose, for testing what surrounds the oracle.
#pragma once

#include <functional>
#include <memory>

#include "oracle/target.h"

namespace lockstep::testing {

inline constexpr std::string_view faulty_stage = "faulty_stage";

bool uses(const ir::Module& module, ir::Op op);

// Registers and makes a target whose only stage runs the module as `fault` leaves it. `fault` may also crash, hang, or
// call the module `unsupported`.
std::unique_ptr<Target> faulty_target(const std::function<void(ir::Module&)>& fault);

}  // namespace lockstep::testing
