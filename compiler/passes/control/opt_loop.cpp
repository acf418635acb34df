// Simplifies loops: drops a last `continue`, moves a jump that ends both arms of an if behind it, and replaces a loop
// that never goes round with its body.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value final_instr(const Function& fn, Arm arm) { return fn[fn[arm].last].last; }

// Those that can go without a flag: at the end of the body, or of an arm of its last if.
std::vector<Value> last_continues(const Function& fn, Node loop) {
  const Arm body = fn[loop].first;
  std::vector<Value> jumps{final_instr(fn, body)};
  if (const NodeData& last = fn[fn[fn[body].last].before]; last.kind == NodeKind::if_) {
    jumps.insert(jumps.end(), {final_instr(fn, last.first), final_instr(fn, last.last)});
  }
  std::erase_if(jumps, [&](Value id) { return fn.op(id) != Op::jump_continue; });
  return jumps;
}

// For `Bug::last_continue_vs_break`: what follows the last if goes into the arm beside a `continue`, whatever that arm
// ends in. `remove_jumps` does this too, but knows that no lane gets past a `break`.
void move_rest_beside_continue(Surgery& surgery, Node loop) {
  const Function& fn = surgery.fn;
  const Node last = fn[fn[fn[loop].first].last].before;
  if (fn[last].kind != NodeKind::if_) return;
  const auto continues = [&](Arm arm) { return fn.op(final_instr(fn, arm)) == Op::jump_continue; };
  if (continues(fn[last].first) == continues(fn[last].last)) return;
  const Arm other = continues(fn[last].first) ? fn[last].last : fn[last].first, rest = surgery.cut_after(last);
  surgery.splice(before_terminator(fn, fn[other].last), rest);
}

bool breaks_in_both_arms(const Function& fn, Node node) {
  return fn[node].kind == NodeKind::if_ && fn.op(final_instr(fn, fn[node].first)) == Op::jump_break &&
         fn.op(final_instr(fn, fn[node].last)) == Op::jump_break;
}

void sink_breaks(Surgery& surgery, Node node) {
  Function& fn = surgery.fn;
  for (Arm arm : arms(fn, node)) remove(fn, final_instr(fn, arm));
  surgery.discard(surgery.cut_after(node));
  surgery.at({fn[node].after}).jump(Op::jump_break);
}

}  // namespace

bool opt_loop(Function& fn, const PassContext& ctx) {
  std::vector<Node> ifs = find_nodes(fn, NodeKind::if_), single_rounds, with_continues;
  std::erase_if(ifs, [&](Node node) { return !breaks_in_both_arms(fn, node); });
  for (Node loop : find_nodes(fn, NodeKind::loop)) {
    if (ctx.analyses.cfg().predecessors(first_block(fn, loop)).size() == 1) {
      single_rounds.push_back(loop);
    } else if (!last_continues(fn, loop).empty()) {
      with_continues.push_back(loop);
    }
  }
  if (ifs.empty() && single_rounds.empty() && with_continues.empty()) return false;

  // Each step may discard unreachable nodes.
  Surgery surgery(ctx.module, fn);
  for (Node node : ifs) {
    if (breaks_in_both_arms(fn, node)) sink_breaks(surgery, node);
  }
  for (Node loop : with_continues) {
    if (fn[loop].kind == NodeKind::none) continue;
    if (ctx.planted(Bug::last_continue_vs_break)) move_rest_beside_continue(surgery, loop);
    remove_jumps(surgery, fn[loop].first, last_continues(fn, loop));
  }
  for (Node loop : single_rounds) {
    if (fn[loop].kind != NodeKind::none) dissolve_loop(surgery, loop);
  }
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
