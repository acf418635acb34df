// Ifs, loops and goto regions.
//
// In a region the lanes at the earliest point run, which is what goto and join do. Lanes that jump back may later jump
// forward over the if that they left, while others still wait inside it. The thread looks for waiting lanes only at
// joins then, so an if around a backward goto is made of gotos too.
#include "compiler/eu/select/selector.h"
#include "compiler/ir/query.h"

namespace lockstep::eu {
namespace {

using ir::Arm;
using ir::Block;
using ir::Node;
using ir::Op;

struct ArmLabels {
  Label entry = Label::none;  // For forward gotos.
  Label top = Label::none;    // For backward ones.
};

struct NodePlan {
  Label after = Label::none;
  Label repeat = Label::none;
  bool holds_backward_goto = false;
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
      if (arm == fn_.body && fn_[block].after != Node::none) halt_dead_quads(s_);
    }
  }

 private:
  // The jump is taken by lanes whose boolean equals `when`.
  struct Guard {
    Operand boolean;
    bool when;
  };

  Arm target_of(Block block) const { return fn_[fn_[block].last].arm(); }
  bool goes_back(Block block) const {
    return fn_.op(fn_[block].last) == Op::jump_goto && order_[fn_[target_of(block)].first] <= order_[block];
  }
  Label needed(Label& label) { return label != Label::none ? label : label = s_.program.new_label(); }

  void plan_backward_gotos() {
    uint32_t position = 0;
    for (Block block : ir::blocks(fn_)) order_[block] = position++;
    for (Block block : ir::blocks(fn_)) {
      if (!goes_back(block)) continue;
      needed(arms_[target_of(block)].top);
      for (Node node = ir::parent(fn_, block); fn_[node].kind == ir::NodeKind::if_; node = ir::parent(fn_, node)) {
        nodes_[node].holds_backward_goto = true;
      }
    }
  }

  Inst& branch(Opcode op, Label target, const std::optional<Guard>& guard = std::nullopt) {
    if (guard) s_.out.test(Condition::ne, as_signed(guard->boolean), immediate(Type::d, 0));
    Inst& inst = s_.out.control(op, Label::none, target);
    return guard ? predicated(inst, !guard->when) : inst;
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
    const bool ends_arm = ir::parent(fn_, block) == scope;
    if (op == Op::jump_break) {
      branch(Opcode::break_, needed(nodes_[scope].after), guard);
    } else if (op == Op::jump_continue) {
      if (!ends_arm) branch(Opcode::cont, needed(nodes_[scope].repeat), guard);
    } else if (goes_back(block)) {
      branch(Opcode::goto_, arms_[target_of(block)].top, guard).backward = true;
      mark(Opcode::join, s_.program.new_label());
    } else {
      Label& target = op == Op::jump_leave ? nodes_[scope].after : arms_[target_of(block)].entry;
      if (!ends_arm || &target != &following(fn_[block].arm)) branch(Opcode::goto_, needed(target), guard);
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
    const bool with_gotos = nodes_[node].holds_backward_goto;
    if (with_gotos) guard.when = !guard.when;
    branch(with_gotos ? Opcode::goto_ : Opcode::if_, otherwise, guard);
    emit_arm(first);
    if (!is_empty(second)) {
      branch(with_gotos ? Opcode::goto_ : Opcode::else_, end);
      mark(with_gotos ? Opcode::join : Opcode::nop, otherwise);
      emit_arm(second);
    }
    mark(with_gotos ? Opcode::join : Opcode::endif, end);
  }

  // For `Bug::while_predicated_past_continue`.
  void merge_break_into_while() {
    std::vector<Inst>& code = s_.program.code;
    const auto exit = code.end() - 2;
    if (exit->op != Opcode::break_ || !is_predicated(*exit)) return;
    predicated(code.back(), !exit->invert_predicate);
    code.erase(exit);
  }

  void emit_loop(Node node) {
    if (!is_empty(fn_[node].last)) unsupported("the Gen9 back end cannot select a loop with a continue arm");
    const Label top = s_.program.new_label();
    mark(Opcode::nop, top);
    emit_arm(fn_[node].first);
    s_.out.control(Opcode::while_, nodes_[node].repeat, top);
    if (nodes_[node].repeat != Label::none && s_.plants.planted(Bug::while_predicated_past_continue)) {
      merge_break_into_while();
    }
    mark(Opcode::nop, nodes_[node].after);
  }

  void emit_region(Node node) {
    for (Arm arm : ir::arms(fn_, node)) {
      mark(Opcode::join, arms_[arm].entry);
      mark(Opcode::nop, arms_[arm].top);
      emit_arm(arm);
    }
    mark(Opcode::join, nodes_[node].after);
  }

  Selector& s_;
  const ir::Function& fn_;
  Arena<Block, uint32_t> order_;
  Arena<Arm, ArmLabels> arms_;
  Arena<Node, NodePlan> nodes_;
};

}  // namespace

void select_control_flow(Selector& s) { ControlFlow(s).emit_arm(s.fn.body); }

}  // namespace lockstep::eu
