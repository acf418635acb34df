// Where in memory a pointer or an access may be, and which of them may overlap.
#pragma once

#include <cstdint>
#include <optional>

#include "compiler/ir/ir.h"

namespace lockstep::analysis {

// `size` bytes at root + offset + a dynamic part, which is a multiple of `period` and at most `reach`.
struct Place {
  static constexpr uint64_t unbounded = ~uint64_t{0};  // The dynamic part may even be negative.

  ir::Space space = ir::Space::none;
  // The root: a variable, or after I/O lowering a resource, or else a pointer or address of unknown origin.
  ir::Variable variable = ir::Variable::none;
  uint32_t resource = 0;
  ir::Value pointer = ir::Value::none;
  // The last step that added to the dynamic part, or none. Under one root, equal anchors mean equal dynamic parts.
  ir::Value anchor = ir::Value::none;
  int64_t offset = 0;
  uint64_t period = 0, reach = 0;
  uint32_t size = 0;
  ir::Type type;  // Of the memory.

  bool is_direct() const { return variable != ir::Variable::none && anchor == ir::Value::none; }
};

// What a struct, array, wildcard or offset deref adds to its parent: `offset` + `index` * `stride` bytes.
struct Step {
  int64_t offset = 0;
  ir::Value index = ir::Value::none;  // Signed. None if it is a constant, and for a wildcard.
  uint32_t stride = 0;
};
Step step_of(const ir::Module& module, const ir::Function& fn, ir::Value deref);

Place place_of_pointer(const ir::Module& module, const ir::Function& fn, ir::Value pointer);
Place place_of_variable(const ir::Module& module, ir::Variable variable);
// What an instruction may read or write, atomics included. A call may touch anything, and has neither.
std::optional<Place> place_read(const ir::Module& module, const ir::Function& fn, ir::Value id);
std::optional<Place> place_written(const ir::Module& module, const ir::Function& fn, ir::Value id);

bool may_overlap(const ir::Module& module, const Place& a, const Place& b);
// Whether `inner` surely lies within `outer`, given that no anchor or pointer is computed anew between the two.
bool covers(const Place& outer, const Place& inner);
bool is_in_bounds(const ir::Module& module, const Place& place);  // Of its variable, for certain.

// Whether the instruction may order the place against other invocations' accesses, or is a call.
bool synchronizes(const ir::Instr& instr, const Place& place);

inline bool is_per_invocation(ir::Space space) { return space == ir::Space::function || space == ir::Space::private_; }
inline bool is_plain_load(const ir::Instr& instr) {
  return (instr.op == ir::Op::load || instr.op == ir::Op::load_at) && !instr.has(ir::Flag::atomic);
}
inline bool is_plain_store(const ir::Instr& instr) {
  return (instr.op == ir::Op::store || instr.op == ir::Op::store_at) && !instr.has(ir::Flag::atomic);
}

}  // namespace lockstep::analysis
