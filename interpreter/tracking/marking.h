// Prepares a module for the reference run, which sees only scalar steps and must still know what the source's own
// operation was. compiler/ir/marks.h has the marks.
#pragma once

#include <optional>

#include "compiler/ir/ir.h"
#include "interpreter/rules.h"

namespace lockstep::interpreter {

// A copy with its macros expanded and marked; nothing if the module needs no marks.
//
// `has_built_ins` says that a function which stands for an OpenCL built-in reaches the compiler as that built-in. That
// holds for SPIR-V. A compiler that is given the IR sees only the function's body.
std::optional<ir::Module> marked_for(Rules rules, const ir::Module& module, bool has_built_ins);

}  // namespace lockstep::interpreter
