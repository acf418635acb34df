// Turns a switch into a sequence of ifs, one for each arm. Lanes that fall into an arm run it together with those
// whose selector chose it.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value either(Builder& builder, Value a, Value b) {
  if (a == Value::none || b == Value::none) return a == Value::none ? b : a;
  return builder.alu(Op::ior, a, b);
}

// None if no selector does.
Value selects(Builder& builder, Value branch, Arm arm) {
  const Function& fn = builder.fn;
  const bool is_default = fn[branch].arm() == arm;
  Value matches = Value::none;  // One of the arm's labels; for the default arm, one of the others.
  for (unsigned i = 1; i < fn[branch].num_srcs; ++i) {
    const Src label = fn.src(branch, i);
    if ((label.target() == arm) == is_default) continue;
    matches = either(builder, matches, builder.alu(Op::ieq, fn.operand(branch, 0), label.value));
  }
  if (!is_default) return matches;
  return matches == Value::none ? builder.boolean(true) : builder.alu(Op::inot, matches);
}

// Returns the temporary that tells which lanes fall into the next arm, if any can.
Reg remove_leaves(Surgery& surgery, Arm arm) {
  Function& fn = surgery.fn;
  const Arrivals arrivals = remove_jumps(surgery, arm, find_jumps(fn, arm, Op::jump_leave, fn[arm].node));
  if (!arrivals.falling || fn[arm].next == Arm::none) return Reg::none;
  const Reg falls = surgery.temporary(b1);
  Builder builder = surgery.at_end(arm);
  builder.store_reg(
      falls, arrivals.jumping ? builder.alu(Op::inot, builder.load_reg(arrivals.jumped)) : builder.boolean(true));
  return falls;
}

void lower(Surgery& surgery, Node node) {
  Function& fn = surgery.fn;
  const Value branch = branch_of(fn, node);
  Reg fell = Reg::none;
  for (Arm arm : arms(fn, node)) {
    const Reg falls = remove_leaves(surgery, arm);
    Builder builder = surgery.at(before(fn, branch));
    builder.line = fn[branch].line;
    Value enters = selects(builder, branch, arm);
    if (fell != Reg::none) enters = either(builder, enters, builder.load_reg(fell));
    if (falls != Reg::none) builder.store_reg(falls, builder.boolean(false));
    const Node choice = builder.begin_if(enters != Value::none ? enters : builder.boolean(false));
    surgery.append(fn[choice].first, surgery.cut(arm));
    fell = falls;
  }
  remove_node(fn, node);
}

}  // namespace

bool lower_switch(Function& fn, const PassContext& ctx) {
  const std::vector<Node> switches = find_nodes(fn, NodeKind::switch_);
  if (switches.empty()) return false;
  Surgery surgery(ctx.module, fn);
  for (Node node : switches) {
    if (fn[node].kind != NodeKind::none) lower(surgery, node);  // Else it was unreachable, and is gone.
  }
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
