// Operations that cannot be used everywhere: those of one shader stage, and those that SPIR-V defines only in part.
#pragma once

#include "compiler/ir/opcodes.h"

namespace lockstep::ir {

constexpr bool is_fragment_only(Op op) {
  return (op >= Op::frag_coord && op <= Op::sample_bias) || op == Op::attachment_load;
}

// SPIR-V leaves these undefined for some operands for which the IR does not. Unless an instruction has `Flag::partial`,
// the writer therefore puts code around it that keeps such operands away.
constexpr bool is_guarded_unless_partial(Op op) {
  return is_integer_division(op) || (op >= Op::ishl && op <= Op::ushr) || op == Op::f2i || op == Op::f2u;
}

}  // namespace lockstep::ir
