// Simplifies ifs: uses what each arm knows about the condition, drops a negation by swapping the arms, joins
// neighbours with one condition, and takes the code out of an arm whose sibling jumps away.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/control/speculation.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool propagate_conditions(Function& fn, Arm arm, Arena<Value, Value>& known) {
  bool progress = false;
  for (Block block : top_blocks(fn, arm)) {
    for (Value id : instrs(fn, block)) {
      for (Src& src : fn.srcs(id)) {
        if (known[src.value] == Value::none) continue;
        src.value = known[src.value];
        progress = true;
      }
    }
    const Node node = fn[block].after;
    Value test = fn[node].kind == NodeKind::if_ ? condition(fn, node) : Value::none;
    if (is_blockless(fn.op(test))) test = Value::none;
    for (Arm inner : arms(fn, node)) {
      if (test != Value::none) known[test] = fn.constant(b1, inner == fn[node].first);
      progress |= propagate_conditions(fn, inner, known);
    }
    known[test] = Value::none;
  }
  return progress;
}

// Lanes that jump back overtake those that stand later in the source, so that order has to stay.
Arena<Node, uint8_t> find_ifs_around_gotos(const Function& fn) {
  Arena<Node, uint8_t> around(fn.nodes.size());
  for (Block block : blocks(fn)) {
    if (fn.op(fn[block].last) != Op::jump_goto) continue;
    for (Node node = parent(fn, block); fn[node].kind == NodeKind::if_; node = parent(fn, node)) around[node] = true;
  }
  return around;
}

bool drop_negation(Function& fn, Node node) {
  const Value test = condition(fn, node);
  if (fn.op(test) != Op::inot || !is_plain(fn, fn.src(test, 0), 1)) return false;
  fn.srcs(branch_of(fn, node))[0].value = fn.operand(test, 0);
  std::swap(fn[node].first, fn[node].last);
  std::swap(fn[fn[node].first].prev, fn[fn[node].first].next);
  std::swap(fn[fn[node].last].prev, fn[fn[node].last].next);
  return true;
}

// phi(true, false) is the condition.
void replace_boolean_phis(Function& fn, Node node, Replacements& replacements) {
  for (Value phi : phis(fn, fn[node].after)) {
    const auto takes = [&](Arm arm, bool value) { return phi_source(fn, phi, fn[arm].last) == fn.constant(b1, value); };
    if (!takes(fn[node].first, true) || !takes(fn[node].last, false)) continue;
    replacements.add(phi, condition(fn, node));
    remove(fn, phi);
  }
}

// With nothing between the two, not even a phi.
bool repeats_previous(const Function& fn, Node node) {
  const BlockData& between = fn[fn[node].before];
  return between.first == between.last && condition(fn, between.before) == condition(fn, node);
}

void join_previous(Surgery& surgery, Node node) {
  Function& fn = surgery.fn;
  const Node previous = fn[fn[node].before].before;
  surgery.append(fn[previous].first, surgery.cut(fn[node].first));
  surgery.append(fn[previous].last, surgery.cut(fn[node].last));
  remove_node(fn, node);
}

// The arm with code that the same lanes would execute after the if, since the other arm jumps.
Arm liftable_arm(const Function& fn, Node node) {
  const bool first_jumps = ends_in_jump(fn, fn[fn[node].first].last);
  if (first_jumps == ends_in_jump(fn, fn[fn[node].last].last)) return Arm::none;
  const Arm other = first_jumps ? fn[node].last : fn[node].first;
  return is_empty(fn, other) ? Arm::none : other;
}

bool restructure(Function& fn, const PassContext& ctx, const std::vector<Node>& ifs) {
  std::vector<Node> joined, lifted;
  Arena<Node, uint8_t> is_movable(fn.nodes.size());
  for (Node node : ifs) {
    is_movable[node] = true;
    if (is_movable[fn[fn[node].before].before] && repeats_previous(fn, node)) joined.push_back(node);
    if (liftable_arm(fn, node) != Arm::none) lifted.push_back(node);
  }
  if (joined.empty() && lifted.empty()) return false;
  Surgery surgery(ctx.module, fn);
  for (Node node : joined) {
    if (fn[node].kind != NodeKind::none) join_previous(surgery, node);
  }
  for (Node node : lifted) {
    const Arm arm = fn[node].kind != NodeKind::none ? liftable_arm(fn, node) : Arm::none;
    if (arm != Arm::none) surgery.splice(after_phis(fn, fn[node].after), surgery.cut(arm));
  }
  surgery.close();
  return true;
}

bool only_breaks_otherwise(const Function& fn, Node node) {
  return fn[node].kind == NodeKind::if_ && is_empty(fn, fn[node].first) &&
         fn.op(fn[fn[fn[node].last].first].first) == Op::jump_break;
}

// For `Bug::merged_exits_or`: the exit before this one takes over its test, joined as if both broke in the first arm.
bool merge_into_previous_exit(Module& module, Function& fn, Node node) {
  const Block between = fn[node].before;
  const Node previous = fn[between].before;
  if (!only_breaks_otherwise(fn, node) || !only_breaks_otherwise(fn, previous)) return false;
  if (fn.op(fn[fn[enclosing(fn, between, NodeKind::loop)].after].first) == Op::phi) return false;
  const Value branch = branch_of(fn, node);
  for (Value id : instrs(fn, between)) {
    if (id != branch && !can_speculate(module, fn, id)) return false;
  }
  Builder builder(module, fn, before(fn, branch_of(fn, previous)));
  for (Value id : instrs_safe(fn, between)) {
    if (id == branch) continue;
    speculate(fn, id);
    move(fn, builder.cursor, id);
  }
  const Value either = builder.alu(Op::ior, condition(fn, previous), condition(fn, node));
  const Value always = builder.boolean(true);
  fn.srcs(branch_of(fn, previous))[0].value = either;
  fn.srcs(branch)[0].value = always;
  return true;
}

}  // namespace

bool opt_if(Function& fn, const PassContext& ctx) {
  const Arena<Node, uint8_t> is_ordered = find_ifs_around_gotos(fn);
  std::vector<Node> ifs = find_nodes(fn, NodeKind::if_);
  std::erase_if(ifs, [&](Node node) { return is_ordered[node]; });
  Replacements replacements;
  bool progress = false;
  for (Node node : ifs) {
    progress |= drop_negation(fn, node);
    replace_boolean_phis(fn, node, replacements);
  }
  progress |= replacements.apply(fn);
  if (ctx.planted(Bug::merged_exits_or)) {
    for (Node node : ifs) progress |= merge_into_previous_exit(ctx.module, fn, node);
  }
  for (bool value : {false, true}) fn.constant(b1, value);  // So that the table has room for them.
  Arena<Value, Value> known(fn.instrs.size());
  progress |= propagate_conditions(fn, fn.body, known);
  return restructure(fn, ctx, ifs) || progress;
}

}  // namespace lockstep::passes
