// The validator's rules for a single instruction. Not for use outside it.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// Each returns what is wrong, or null. The instruction's sources must exist.
const char* check_type(const Module& module, Type type);
const char* check_instruction(const Module& module, FunctionId owner, Value id);

}  // namespace lockstep::ir
