// Turns a switch into a sequence of ifs, one for each arm. Lanes that fall into an arm run it together with those
// whose selector chose it.
#include <algorithm>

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

// The labels of a switch, by arm. The default arm's own do not count.
class Labels {
 public:
  Labels(const Function& fn, Value branch) : selector_(fn.operand(branch, 0)) {
    for (const Src& label : fn.srcs(branch).subspan(1)) {
      if (label.target() != fn[branch].arm()) labels_.push_back(label);
    }
    std::ranges::stable_sort(labels_, {}, &Src::tag);
  }

  // Whether the selector is one of the arm's labels; none if it has none.
  Value match(Builder& builder, Arm arm) const {
    Value matches = Value::none;
    for (const Src& label : std::ranges::equal_range(labels_, index_of(arm), {}, &Src::tag))
      matches = either(builder, matches, builder.alu(Op::ieq, selector_, label.value));
    return matches;
  }

  // Whether the default arm is chosen, given whether an arm before it was.
  Value match_default(const PassContext& ctx, Builder& builder, Arm arm, Value earlier) const {
    while (!ctx.planted(Bug::default_ignores_later_cases) && (arm = builder.fn[arm].next) != Arm::none)
      earlier = either(builder, earlier, match(builder, arm));
    return earlier == Value::none ? builder.boolean(true) : builder.alu(Op::inot, earlier);
  }

 private:
  Value selector_;
  std::vector<Src> labels_;
};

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

void lower(const PassContext& ctx, Surgery& surgery, Node node) {
  Function& fn = surgery.fn;
  const Value branch = branch_of(fn, node);
  const Labels labels(fn, branch);
  const uint32_t line = fn[branch].line;
  Arm default_ahead = fn[branch].arm();
  remove(fn, branch);
  Reg fell = Reg::none;
  Value matched = Value::none;  // Gathered on the way to the default arm, so that no comparison stays live until then.
  for (Arm arm : arms(fn, node)) {
    const Reg falls = remove_leaves(surgery, arm);
    Builder builder = surgery.at({fn[node].before});
    builder.line = line;
    Value enters = arm == default_ahead ? labels.match_default(ctx, builder, arm, matched) : labels.match(builder, arm);
    if (arm == default_ahead) default_ahead = Arm::none;
    if (default_ahead != Arm::none) matched = either(builder, matched, enters);
    if (fell != Reg::none) enters = either(builder, enters, builder.load_reg(fell));
    if (falls != Reg::none) builder.store_reg(falls, builder.boolean(false));
    const Node choice = builder.begin_if(enters != Value::none ? enters : builder.boolean(false));
    surgery.append(fn[choice].first, surgery.cut(arm));
    fell = falls;
  }
  remove_node(fn, node);
}

// For `Bug::empty_case_falls_through`: the jumps of the arms that do nothing but leave.
std::vector<Value> lone_leaves(const Function& fn, const std::vector<Node>& switches) {
  std::vector<Value> leaves;
  for (Node node : switches) {
    for (Arm arm : arms(fn, node)) {
      const Value first = fn[fn[arm].first].first;
      if (fn.op(first) == Op::jump_leave) leaves.push_back(first);
    }
  }
  return leaves;
}

// For `Bug::continue_twice_after_switch`: the loops whose body ends in one of the switches.
std::vector<Node> loops_ended_by(const Function& fn, const std::vector<Node>& switches) {
  std::vector<Node> loops;
  for (Node node : switches) {
    const Node loop = parent(fn, node);
    if (fn[loop].kind != NodeKind::loop || fn[fn[loop].first].last != fn[node].after) continue;
    const Value rest = after_phis(fn, fn[node].after).ahead_of;
    if (rest == Value::none || fn.op(rest) == Op::jump_continue) loops.push_back(loop);
  }
  return loops;
}

void repeat_continue_arms(Surgery& surgery, const std::vector<Node>& loops) {
  Function& fn = surgery.fn;
  CloneMap map;
  for (Node loop : loops) {
    if (fn[loop].kind == NodeKind::none) continue;
    const Arm copy = surgery.clone(fn, fn[loop].last, map);
    surgery.splice(before_terminator(fn, fn[fn[loop].first].last), copy);
  }
}

}  // namespace

bool lower_switch(Function& fn, const PassContext& ctx) {
  const std::vector<Node> switches = find_nodes(fn, NodeKind::switch_);
  if (switches.empty()) return false;
  std::vector<Value> forgotten;
  if (ctx.planted(Bug::empty_case_falls_through)) forgotten = lone_leaves(fn, switches);
  std::vector<Node> ended;
  if (ctx.planted(Bug::continue_twice_after_switch)) ended = loops_ended_by(fn, switches);
  Surgery surgery(ctx.module, fn);
  for (Value leave : forgotten) remove(fn, leave);
  for (Node node : switches) {
    if (fn[node].kind != NodeKind::none) lower(ctx, surgery, node);  // Else it was unreachable, and is gone.
  }
  repeat_continue_arms(surgery, ended);
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
