// Each opcode's value in SMT-LIB.
#pragma once

#include <string_view>

#include "compiler/ir/opcodes.h"

namespace lockstep::testing {

// The sources' bits are a, b, c and d; those of floats, after any flushing, are x and y; `rm` is the rounding.
// A trailing $ stands for the first source's width and # for the result's, and so selects a function of `smt_prelude`.
struct SmtOpcode {
  ir::Op op;
  std::string_view exact;           // Empty if it has only the other form.
  std::string_view real = {};       // On real numbers a, b and c; empty if it has no such form.
  std::string_view undefined = {};  // Where the result is; empty for nowhere.
};

const SmtOpcode* smt_opcode(ir::Op op);  // Null for an operation without a model, such as a sine.

}  // namespace lockstep::testing
