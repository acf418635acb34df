// Ifs, loops and goto regions.
//
// A region runs the earliest arm that has lanes waiting, and finishes it first. The hardware's backward goto moves the
// thread at once, and would strand lanes that wait inside the arm. So lanes that go back wait at the end of their arm,
// where one backward goto takes them all to the arm's earliest target; those bound for a later one go on from there.
#include <algorithm>

#include "compiler/eu/select/selector.h"
#include "compiler/ir/query.h"

namespace lockstep::eu {
namespace {

using ir::Arm;
using ir::Block;
using ir::Node;
using ir::Op;

struct ArmPlan {
  Label entry = Label::none;     // For forward gotos to it.
  Label top = Label::none;       // For backward ones.
  Arm goes_back_to = Arm::none;  // The earliest target of the backward gotos in it,
  Label turn = Label::none;      // which wait here, at its end.
  std::vector<Arm> relayed;      // Later arms that lanes arriving at `top` may be bound for,
  Operand bound_for;             // and which one each lane is.
};

struct NodeLabels {
  Label after = Label::none;
  Label repeat = Label::none;
};

class ControlFlow {
 public:
  explicit ControlFlow(Selector& s)
      : s_(s), fn_(s.fn), order_(fn_.blocks.size()), arms_(fn_.arms.size()), nodes_(fn_.nodes.size()) {
    plan_backward_gotos();
  }

  void emit_arm(Arm arm) {
    for (Block block : ir::top_blocks(fn_, arm)) {
      for (ir::Value id : ir::instrs(fn_, block)) {
        if (!ir::is_terminator(fn_.op(id))) select_instruction(s_, id);
      }
      s_.restore_rounding();
      if (ir::ends_in_jump(fn_, block)) emit_jump(block, std::nullopt);
      if (fn_[block].after != Node::none) emit_node(fn_[block].after);
    }
  }

 private:
  // The jump is taken by lanes whose boolean equals `when`.
  struct Guard {
    Operand boolean;
    bool when;
  };

  Arm target_of(Block block) const { return fn_[fn_[block].last].arm(); }
  uint32_t order(Arm arm) const { return order_[fn_[arm].first]; }
  bool goes_back(Block block) const {
    return fn_.op(fn_[block].last) == Op::jump_goto && order(target_of(block)) <= order_[block];
  }
  Arm arm_around(Block block, Node node) const {
    while (ir::parent(fn_, block) != node) block = fn_[ir::parent(fn_, block)].before;
    return fn_[block].arm;
  }
  Label needed(Label& label) { return label != Label::none ? label : label = s_.program.new_label(); }

  void plan_backward_gotos() {
    std::vector<std::pair<Arm, Arm>> edges;
    uint32_t position = 0;
    for (Block block : ir::blocks(fn_)) order_[block] = position++;
    for (Block block : ir::blocks(fn_)) {
      if (!goes_back(block)) continue;
      const Arm to = target_of(block), from = arm_around(block, fn_[to].node);
      Arm& earliest = arms_[from].goes_back_to;
      if (earliest == Arm::none || order(to) < order(earliest)) earliest = to;
      edges.emplace_back(from, to);
    }
    for (const auto& [from, to] : edges) {
      ArmPlan& first = arms_[arms_[from].goes_back_to];
      needed(first.top);
      if (to == arms_[from].goes_back_to || std::count(first.relayed.begin(), first.relayed.end(), to) != 0) continue;
      if (first.relayed.empty()) first.bound_for = s_.out.variable(Type::ud);
      first.relayed.push_back(to);
    }
  }

  void branch(Opcode op, Label target, const std::optional<Guard>& guard = std::nullopt) {
    if (guard) s_.out.test(Condition::ne, as_signed(guard->boolean), immediate(Type::d, 0));
    Inst& inst = s_.out.control(op, Label::none, target);
    if (guard) predicated(inst, !guard->when);
  }

  void mark(Opcode op, Label label) {
    if (label != Label::none) s_.out.control(op, label);
  }

  // Where lanes go that fall off the end of a region's arm.
  Label& following(Arm arm) {
    return fn_[arm].next != Arm::none ? arms_[fn_[arm].next].entry : nodes_[fn_[arm].node].after;
  }

  void emit_jump(Block block, const std::optional<Guard>& guard) {
    const ir::Value jump = fn_[block].last;
    const Op op = fn_.op(jump);
    if (op == Op::jump_return || op == Op::unreachable) s_.refuse(jump);
    const Node scope = ir::jump_scope(fn_, block);
    const Arm arm = arm_around(block, scope);
    const bool ends_arm = fn_[block].arm == arm;
    if (op == Op::jump_break) return branch(Opcode::break_, needed(nodes_[scope].after), guard);
    if (op == Op::jump_continue) {
      if (!ends_arm) branch(Opcode::cont, needed(nodes_[scope].repeat), guard);
    } else if (goes_back(block)) {
      const ArmPlan& first = arms_[arms_[arm].goes_back_to];
      if (!first.relayed.empty()) s_.out.mov(first.bound_for, word(index_of(target_of(block))));
      if (!ends_arm) branch(Opcode::goto_, needed(arms_[arm].turn), guard);
    } else {
      Label& target = op == Op::jump_leave ? nodes_[scope].after : arms_[target_of(block)].entry;
      const bool falls_there = ends_arm && &target == &following(arm) && arms_[arm].goes_back_to == Arm::none;
      if (!falls_there) branch(Opcode::goto_, needed(target), guard);
    }
  }

  void emit_node(Node node) {
    switch (fn_[node].kind) {
      case ir::NodeKind::if_: return emit_if(node);
      case ir::NodeKind::loop: return emit_loop(node);
      case ir::NodeKind::region: return emit_region(node);
      default: unsupported("the Gen9 back end cannot select a switch");
    }
  }

  bool is_one_block(Arm arm) const { return fn_[arm].first == fn_[arm].last; }
  bool is_empty(Arm arm) const { return is_one_block(arm) && fn_[fn_[arm].first].first == ir::Value::none; }
  bool only_jumps(Arm arm) const { return is_one_block(arm) && ir::is_jump(fn_.op(fn_[fn_[arm].first].first)); }

  void emit_if(Node node) {
    Arm first = fn_[node].first, second = fn_[node].last;
    Guard guard{s_.read(ir::branch_of(fn_, node), 0), true};
    if (is_empty(first)) {
      std::swap(first, second);
      guard.when = false;
    }
    if (is_empty(first)) return;
    if (only_jumps(first) && is_empty(second)) return emit_jump(fn_[first].first, guard);
    const Label end = s_.program.new_label(), otherwise = is_empty(second) ? end : s_.program.new_label();
    branch(Opcode::if_, otherwise, guard);
    emit_arm(first);
    if (!is_empty(second)) {
      branch(Opcode::else_, end);
      mark(Opcode::nop, otherwise);
      emit_arm(second);
    }
    mark(Opcode::endif, end);
  }

  void emit_loop(Node node) {
    if (!is_empty(fn_[node].last)) unsupported("the Gen9 back end cannot select a loop with a continue arm");
    const Label top = s_.program.new_label();
    mark(Opcode::nop, top);
    emit_arm(fn_[node].first);
    s_.out.control(Opcode::while_, nodes_[node].repeat, top);
    mark(Opcode::nop, nodes_[node].after);
  }

  void emit_region(Node node) {
    for (Arm arm : ir::arms(fn_, node)) {
      ArmPlan& plan = arms_[arm];
      mark(Opcode::join, plan.entry);
      if (!plan.relayed.empty()) s_.out.mov(plan.bound_for, word(index_of(arm)));
      mark(Opcode::nop, plan.top);
      for (Arm later : plan.relayed) {
        s_.out.test(Condition::eq, plan.bound_for, word(index_of(later)));
        predicated(s_.out.control(Opcode::goto_, Label::none, needed(arms_[later].entry)));
      }
      emit_arm(arm);
      if (plan.goes_back_to == Arm::none) continue;
      if (!ir::ends_in_jump(fn_, fn_[arm].last)) branch(Opcode::goto_, needed(following(arm)));
      mark(Opcode::join, plan.turn);
      s_.out.control(Opcode::goto_, Label::none, arms_[plan.goes_back_to].top).backward = true;
      needed(following(arm));  // A backward goto is always followed by a join.
    }
    mark(Opcode::join, nodes_[node].after);
  }

  Selector& s_;
  const ir::Function& fn_;
  Arena<Block, uint32_t> order_;
  Arena<Arm, ArmPlan> arms_;
  Arena<Node, NodeLabels> nodes_;
};

}  // namespace

void select_control_flow(Selector& s) { ControlFlow(s).emit_arm(s.fn.body); }

}  // namespace lockstep::eu
