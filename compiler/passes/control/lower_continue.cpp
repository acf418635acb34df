// Empties every loop's continue arm of all but phis. A short one is copied ahead of each `continue`; otherwise the
// jumps go, and the arm joins the body.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr unsigned max_copied_instructions = 24;

bool has_code(const Function& fn, Arm arm) {
  return fn[arm].first != fn[arm].last || after_phis(fn, fn[arm].first).ahead_of != Value::none;
}

bool can_copy(const PassContext& ctx, const Function& fn, Arm arm) {
  if (fn[arm].first != fn[arm].last || ends_in_jump(fn, fn[arm].last)) return false;
  unsigned cost = 0;
  for (Value id : instrs(fn, fn[arm].first)) {
    // With a barrier at each `continue`, lanes that part in the body would wait at different ones.
    if (needs_convergence(fn.op(id)) && !(fn.op(id) == Op::barrier && ctx.planted(Bug::barrier_duplicated)))
      return false;
    cost += fn.op(id) != Op::load_reg && fn.op(id) != Op::store_reg;
  }
  return cost <= max_copied_instructions;
}

// The arm dominates nothing, so its values are used nowhere else.
void copy_to_jumps(Surgery& surgery, Node loop, CloneMap& map) {
  Function& fn = surgery.fn;
  const Arm body = fn[loop].first, step = surgery.cut(fn[loop].last);
  for (Value jump : find_jumps(fn, body, Op::jump_continue, loop)) {
    const Arm copy = surgery.clone(fn, step, map);
    surgery.splice(before(fn, jump), copy);
  }
  surgery.append(body, step);
}

}  // namespace

bool lower_continue(Function& fn, const PassContext& ctx) {
  std::vector<Node> loops = find_nodes(fn, NodeKind::loop);
  std::erase_if(loops, [&](Node loop) { return !has_code(fn, fn[loop].last); });
  if (loops.empty()) return false;
  Surgery surgery(ctx.module, fn);
  CloneMap map;
  for (Node loop : loops) {
    if (fn[loop].kind == NodeKind::none) continue;  // It was unreachable, and is gone.
    can_copy(ctx, fn, fn[loop].last) ? copy_to_jumps(surgery, loop, map) : merge_continue_arm(surgery, loop);
  }
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
