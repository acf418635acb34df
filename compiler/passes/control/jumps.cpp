#include "compiler/passes/control/jumps.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/ir/query.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Op exit_from(NodeKind kind) { return kind == NodeKind::loop ? Op::jump_break : Op::jump_leave; }

// Whether it is a loop that only the way round another follows, and the copies that stand for phis.
bool ends_loop_body(const Function& fn, Node node) {
  const NodeData& outer = fn[parent(fn, node)];
  if (fn[node].kind != NodeKind::loop || outer.kind != NodeKind::loop || fn[outer.first].last != fn[node].after)
    return false;
  for (Value id : instrs(fn, fn[node].after)) {
    if (fn.op(id) != Op::load_reg && fn.op(id) != Op::store_reg && fn.op(id) != Op::jump_continue) return false;
  }
  return true;
}

// A jump sets a flag. Inside a loop, switch or region it becomes a jump out of that, and so on outwards. Past an if,
// the code that follows moves into the arm that never jumps, or failing that under a test of the flag.
class JumpRemoval {
 public:
  JumpRemoval(Surgery& surgery, Arm arm, std::span<const Value> jumps, const Plants& plants)
      : surgery_(surgery),
        plants_(plants),
        fn_(surgery.fn),
        flag_(surgery.temporary(b1)),
        jumps_(jumps.begin(), jumps.end()) {
    std::sort(jumps_.begin(), jumps_.end());
    for (Value jump : jumps) {
      surgery.at(before(fn_, jump)).store_reg(flag_, fn_.constant(b1, 1));
      for (Block block = fn_[jump].block; fn_[block].arm != arm; block = fn_[parent(fn_, block)].before) {
        const Node node = parent(fn_, block);
        if (!holders_.insert(node).second) break;
        ++holders_in_[fn_[fn_[node].before].arm];
      }
    }
  }

  Arrivals run(Arm arm) {
    const Arrivals arrivals = skip_to_end(arm);
    // The flag is cleared as late as can be. In a long arm, thousands would otherwise be live from its start.
    if (first_holder_ != Node::none)
      surgery_.at(before_terminator(fn_, fn_[first_holder_].before)).store_reg(flag_, fn_.constant(b1, 0));
    return arrivals;
  }

 private:
  // The code after a node with a jump goes one level deeper. After so many of them in an arm, it starts afresh.
  static constexpr uint32_t max_nested = 32;

  Arrivals skip_to_end(Arm arm) {
    Arrivals rest{.falling = falls_through(fn_, arm), .jumped = flag_};
    if (const Value jump = final_jump(arm); jump != Value::none) {
      remove(fn_, jump);
      rest.jumping = true;
    }
    std::vector<Arm> later;
    Node node = fn_[fn_[arm].last].before;
    for (uint32_t done = 0, count = holders_in_[arm]; done < count; node = fn_[fn_[node].before].before) {
      if (!holds_jump(node)) continue;
      if (++done % max_nested == 0) later.push_back(surgery_.cut_after(node));
      rest.falling &= skip_rest(node);
      rest.jumping |= fn_[node].kind != NodeKind::loop || !plants_.planted(Bug::return_loop_in_if);
      first_holder_ = node;
    }
    for (; !later.empty(); later.pop_back()) append_guarded(fn_[arm].last, later.back());
    return rest;
  }

  bool holds_jump(Node node) const { return holders_.contains(node); }

  Value final_jump(Arm arm) const {
    const Value last = fn_[fn_[arm].last].last;
    return std::binary_search(jumps_.begin(), jumps_.end(), last) ? last : Value::none;
  }

  // Makes the node's jumps skip what follows it. Returns whether any lane may still come to that.
  bool skip_rest(Node node) {
    if (fn_[node].kind != NodeKind::if_) {
      jump_out(node, exit_from(fn_[node].kind));
      guard_rest(node);
      return true;
    }
    const Arrivals first = skip_to_end(fn_[node].first), last = skip_to_end(fn_[node].last);
    if (!first.falling && !last.falling) {
      surgery_.discard(surgery_.cut_after(node));
      return false;
    }
    if (!first.falling && !last.jumping) {
      surgery_.append(fn_[node].last, surgery_.cut_after(node));
    } else if (!last.falling && !first.jumping) {
      surgery_.append(fn_[node].first, surgery_.cut_after(node));
    } else if (first.jumping || last.jumping || !plants_.planted(Bug::return_loop_in_if)) {
      guard_rest(node);
    }
    return true;
  }

  void guard_rest(Node node) { append_guarded(fn_[node].after, surgery_.cut_after(node)); }

  // `end` is the last block of its arm.
  void append_guarded(Block end, Arm rest) {
    if (is_empty(fn_, rest)) return surgery_.discard(rest);
    Builder builder = surgery_.at({end});
    const Node guard = builder.begin_if(builder.load_reg(flag_));
    surgery_.append(fn_[guard].last, rest);
  }

  void jump_out(Node node, Op exit) {
    for (Arm arm : arms(fn_, node)) {
      if (const Value jump = final_jump(arm); jump != Value::none) {
        fn_[jump].op = exit;
        fn_[jump].imm = 0;
        fn_[jump].num_srcs = 0;
      }
      for (Node inner = fn_[fn_[arm].last].before; inner != Node::none; inner = fn_[fn_[inner].before].before) {
        if (!holds_jump(inner)) continue;
        const bool is_if = fn_[inner].kind == NodeKind::if_;
        jump_out(inner, is_if ? exit : exit_from(fn_[inner].kind));
        // Even if nothing follows: the end of a loop's body leads back to its top.
        if (is_if || (plants_.planted(Bug::return_nested_loop) && ends_loop_body(fn_, inner))) continue;
        Builder builder = surgery_.at(after_phis(fn_, fn_[inner].after));
        builder.jump_if(builder.load_reg(flag_), exit);
      }
    }
  }

  Surgery& surgery_;
  const Plants& plants_;
  Function& fn_;
  Reg flag_;
  std::vector<Value> jumps_;            // Sorted.
  std::set<Node> holders_;              // The nodes that hold one,
  std::map<Arm, uint32_t> holders_in_;  // and how many of those stand directly in each arm.
  Node first_holder_ = Node::none;      // Of the arm that was last done.
};

}  // namespace

std::vector<Value> find_jumps(const Function& fn, Arm arm, Op op, Node scope) {
  std::vector<Value> jumps;
  for (Block block : blocks(fn, arm)) {
    if (fn.op(fn[block].last) == op && jump_scope(fn, block) == scope) jumps.push_back(fn[block].last);
  }
  return jumps;
}

std::vector<Node> find_nodes(const Function& fn, NodeKind kind) {
  std::vector<Node> nodes;
  for (Block block : blocks(fn)) {
    if (fn[fn[block].after].kind == kind) nodes.push_back(fn[block].after);
  }
  return nodes;
}

bool falls_through(const Function& fn, Arm arm) {
  if (ends_in_jump(fn, fn[arm].last)) return false;
  const NodeData& last = fn[fn[fn[arm].last].before];
  return last.kind != NodeKind::if_ || falls_through(fn, last.first) || falls_through(fn, last.last);
}

Arrivals remove_jumps(Surgery& surgery, Arm arm, std::span<const Value> jumps, const Plants& plants) {
  if (jumps.empty()) return {.falling = falls_through(surgery.fn, arm)};
  return JumpRemoval(surgery, arm, jumps, plants).run(arm);
}

void merge_continue_arm(Surgery& surgery, Node loop) {
  const Arm body = surgery.fn[loop].first;
  remove_jumps(surgery, body, find_jumps(surgery.fn, body, Op::jump_continue, loop));
  surgery.append(body, surgery.cut(surgery.fn[loop].last));
}

void dissolve_loop(Surgery& surgery, Node loop) {
  const Arm body = surgery.fn[loop].first;
  merge_continue_arm(surgery, loop);
  remove_jumps(surgery, body, find_jumps(surgery.fn, body, Op::jump_break, loop));
  surgery.replace(loop, surgery.cut(body));
}

bool has_early_exits(const Function& fn) {
  for (Block block : blocks(fn)) {
    const Op op = fn.op(fn[block].last);
    if (op == Op::unreachable || (op == Op::jump_return && (fn.result.is_none() || block != last_block(fn)))) {
      return true;
    }
  }
  return false;
}

void remove_early_exits(Surgery& surgery, const Plants& plants) {
  Function& fn = surgery.fn;
  // No lane gets there, so it may as well fall through.
  for (Value id : find_jumps(fn, fn.body, Op::unreachable, Node::none)) remove(fn, id);
  const std::vector<Value> returns = find_jumps(fn, fn.body, Op::jump_return, Node::none);
  if (fn.result.is_none()) {
    remove_jumps(surgery, fn.body, returns, plants);
    return;
  }
  const Reg result = surgery.temporary(fn.result);
  for (Value id : returns) surgery.at(before(fn, id)).store_reg(result, fn.operand(id, 0));
  remove_jumps(surgery, fn.body, returns, plants);
  Builder builder = surgery.at_end(fn.body);
  builder.emit(Op::jump_return, no_type, {builder.load_reg(result)});
}

}  // namespace lockstep::passes
