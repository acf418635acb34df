// The meaning of the macro operations, as the formulas by which Vulkan defines them and bounds their error.
#pragma once

#include "compiler/ir/builder.h"

namespace lockstep::ir {

// Builds the result of the macro instruction `id` ahead of it, with no macro and no control flow, and returns it. The
// caller replaces the uses. The float operations keep `preserve` and are never `exact`: a compiler may use any form
// of the formula.
Value expand_macro(Builder& builder, Value id);

// Replaces every macro instruction of the function. Returns whether there was one.
bool expand_macros(Module& module, Function& fn);

}  // namespace lockstep::ir
