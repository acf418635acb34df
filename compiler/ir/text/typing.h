// The types that the text leaves out. The printer omits one only where these functions give it back to the parser.
// Both are asked about invalid code too, and answer `no_type` when they cannot tell.
#pragma once

#include <span>

#include "compiler/ir/ir.h"

namespace lockstep::ir::text {

struct Typing {
  TypeTable& types;  // The module's, or a copy that may grow.
  const Module& module;
  const Function& fn;

  // `operands` are the types as read, so after any swizzle.
  Type result(const Instr& instr, std::span<const Type> operands) const;
  // What the place of operand `i` calls for. The instruction's type and some of the operands' may be unknown.
  Type operand(const Instr& instr, std::span<const Type> operands, unsigned i) const;

  Type element(Type whole, uint64_t index) const;
  Type loaded(Type pointer) const;
  Type pointer_to_element(Type pointer, uint64_t index) const;
};

}  // namespace lockstep::ir::text
