// Where a function's values are needed, which decides whether each can be nested in its user and where its variable is
// declared. A chain of derefs is written out again at each access, so it is the access that uses the chain's indices.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::glsl {

// It is part of the name of a piece of memory, and no value.
inline bool is_path(ir::Op op) {
  return op == ir::Op::deref_var || op == ir::Op::deref_struct || op == ir::Op::deref_array;
}

struct Usage {
  uint32_t count = 0;
  ir::Value user = ir::Value::none;  // The last.
  bool leaves_block = false;
  ir::Arm home = ir::Arm::none;  // The innermost arm that holds its definition and all its uses.
};

Arena<ir::Value, Usage> usage_in(const ir::Function& fn);

// What a function does with one of its parameters. A device address is a value like any other.
enum class Passing : uint8_t { value, unused_pointer, in, out, inout };
Passing passing_of(const ir::Function& fn, ir::Value param);

}  // namespace lockstep::glsl
