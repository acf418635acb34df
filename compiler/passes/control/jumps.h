// Finding jumps, and doing without them.
#pragma once

#include <span>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/passes/control/surgery.h"

namespace lockstep::passes {

// The jumps of one kind inside the arm that belong to `scope`, in source order.
std::vector<ir::Value> find_jumps(const ir::Function& fn, ir::Arm arm, ir::Op op, ir::Node scope);
std::vector<ir::Node> find_nodes(const ir::Function& fn, ir::NodeKind kind);  // Outer ones first.

// False only if no lane can run off the end of the arm.
bool falls_through(const ir::Function& fn, ir::Arm arm);

// Whether it matters which lanes execute it together, so that no copies of it may go on separate paths.
inline bool needs_convergence(ir::Op op) {
  return ir::is_convergent(op) || op == ir::Op::barrier || op == ir::Op::subgroup_barrier || op == ir::Op::call;
}

// How lanes come to the end of an arm whose jumps were removed.
struct Arrivals {
  bool falling = false;  // As they did before.
  bool jumping = false;
  ir::Reg jumped = ir::Reg::none;  // A temporary that tells which, unless `jumping` is false.
};

// Lanes that took one of these jumps go to the end of the arm instead, executing nothing on the way. Every other
// instruction is executed by the same lanes together as before.
Arrivals remove_jumps(Surgery& surgery, ir::Arm arm, std::span<const ir::Value> jumps, const Plants& plants = {});

// Moves a loop's continue arm to the end of its body, and removes its `continue` jumps.
void merge_continue_arm(Surgery& surgery, ir::Node loop);

// Replaces a loop that no lane goes round with its body.
void dissolve_loop(Surgery& surgery, ir::Node loop);

// Whether the function has `unreachable`, or a return other than a final one that gives the result.
bool has_early_exits(const ir::Function& fn);
void remove_early_exits(Surgery& surgery, const Plants& plants = {});

}  // namespace lockstep::passes
