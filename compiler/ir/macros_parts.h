// The subjects among which `expand_macro` divides its work. What they build may hold further macros.
#pragma once

#include "compiler/ir/formula.h"

namespace lockstep::ir {

// Null for a macro whose expansion depends on the number of components.
const Formula* macro_formula(Op op, uint32_t subgroup_size);

constexpr bool is_matrix_macro(Op op) { return op >= Op::matrix_times_scalar && op <= Op::matrix_inverse; }
Value expand_matrix_macro(Builder& builder, Value id);

Value expand_integer_dot(Builder& builder, Value id);

}  // namespace lockstep::ir
