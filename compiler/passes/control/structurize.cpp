// Folds the arms of a region into the tree: an arm that only its predecessor jumps to joins that one, which gives
// serial blocks, if-then and if-else, and an arm that jumps to itself becomes a loop. A region with no goto left
// dissolves. What cannot be folded, such as a cycle with two entries, stays a region.
//
// In a region the lanes at the earliest point run, so those that jump back overtake all others. Where a barrier or a
// subgroup operation could tell, folding keeps the same lanes together, so no arm is left out for holding one.
#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

class Structurizer {
 public:
  Structurizer(Surgery& surgery, Node region, const PassContext& ctx)
      : surgery_(surgery), fn_(surgery.fn), region_(region), ctx_(ctx), facts_(fn_.arms.size()) {}

  bool run() {
    survey();
    bool progress = drop_unreachable_arms();
    for (Arm arm = fn_[region_].first; arm != Arm::none;) {
      progress |= fold_loop(arm);
      const Arm prev = fn_[arm].prev;
      if (prev != Arm::none && can_merge(prev, arm)) {
        merge_into_prev(std::exchange(arm, prev));
        if (ctx_.planted(Bug::structurizer_false_self_loop)) take_back_edges_as_own(arm);
        progress = true;
      } else {
        arm = fn_[arm].next;
      }
    }
    const Arm only = fn_[region_].first;
    if (only != fn_[region_].last || !gotos_to(only).empty()) return progress;
    remove_jumps(surgery_, only, find_jumps(fn_, only, Op::jump_leave, region_));
    surgery_.replace(region_, surgery_.cut(only));
    return true;
  }

 private:
  struct ArmFacts {
    uint32_t position = 0;
    std::vector<Value> gotos;  // To it. Some may have been removed or changed since.
  };

  // Afterwards no lane runs off the end of one of the region's arms.
  void survey() {
    uint32_t position = 0;
    for (Arm arm : arms(fn_, region_)) {
      facts_[arm].position = position++;
      const Arm next = fn_[arm].next;
      if (falls_through(fn_, arm)) surgery_.at_end(arm).jump(next != Arm::none ? Op::jump_goto : Op::jump_leave, next);
      for (Value jump : gotos_from(arm)) facts_[fn_[jump].arm()].gotos.push_back(jump);
    }
    for (Block block : blocks(fn_, region_)) {
      for (Value id : instrs(fn_, block)) observes_lanes_ |= needs_convergence(fn_.op(id));
    }
  }

  std::vector<Value> gotos_from(Arm arm) const { return find_jumps(fn_, arm, Op::jump_goto, region_); }

  const std::vector<Value>& gotos_to(Arm arm) {
    std::erase_if(facts_[arm].gotos, [&](Value id) { return fn_.op(id) != Op::jump_goto; });
    return facts_[arm].gotos;
  }

  Arm outer_arm(Arm arm) const { return fn_[fn_[fn_[arm].node].before].arm; }

  Arm region_arm_of(Value id) const {
    Arm arm = fn_[fn_[id].block].arm;
    while (fn_[arm].node != region_) arm = outer_arm(arm);
    return arm;
  }

  bool jumps_to_before(Arm arm, uint32_t position) const {
    const std::vector<Value> jumps = gotos_from(arm);
    return std::any_of(jumps.begin(), jumps.end(), [&](Value id) { return facts_[fn_[id].arm()].position < position; });
  }

  void remove_arm(Arm arm) {
    const ArmData data = fn_[arm];
    fn_[data.prev].next = data.next;
    (data.next != Arm::none ? fn_[data.next].prev : fn_[region_].last) = data.prev;
    surgery_.discard(arm);
  }

  bool drop_unreachable_arms() {
    Arena<Arm, uint8_t> reached(fn_.arms.size());
    for (std::vector<Arm> pending{fn_[region_].first}; !pending.empty();) {
      const Arm arm = pending.back();
      pending.pop_back();
      if (std::exchange(reached[arm], true)) continue;
      for (Value jump : gotos_from(arm)) pending.push_back(fn_[jump].arm());
    }
    bool progress = false;
    for (Arm next = fn_[region_].first; next != Arm::none;) {
      const Arm arm = std::exchange(next, fn_[next].next);
      if (!reached[arm]) remove_arm(arm);
      progress |= !reached[arm];
    }
    return progress;
  }

  bool can_merge(Arm prev, Arm arm) {
    const std::vector<Value>& jumps = gotos_to(arm);
    if (!std::all_of(jumps.begin(), jumps.end(), [&](Value id) { return region_arm_of(id) == prev; })) return false;
    // Lanes that jump back from `prev` run first, and may come round to join those that wait for `arm`.
    return !observes_lanes_ || !jumps_to_before(prev, facts_[arm].position);
  }

  // The innermost arm that holds all the jumps, and that no other lane runs off the end of.
  Arm rejoin_arm(const std::vector<Value>& jumps) const {
    Arm arm = fn_[fn_[jumps[0]].block].arm;
    const auto is_inside = [&](Value id) {
      Arm at = fn_[fn_[id].block].arm;
      while (at != arm && fn_[at].node != region_) at = outer_arm(at);
      return at == arm;
    };
    while (fn_[arm].node != region_ &&
           (falls_through(fn_, arm) || !std::all_of(jumps.begin(), jumps.end(), is_inside))) {
      arm = outer_arm(arm);
    }
    return arm;
  }

  bool holds_barrier(Block block) const {
    for (Value id : instrs(fn_, block)) {
      if (fn_.op(id) == Op::barrier) return true;
    }
    return false;
  }

  // Where the block that follows `arm` serially goes: past its last node, where the lanes have met again.
  Cursor serial_position(Arm arm, Block block) const {
    const NodeData& last = fn_[fn_[fn_[arm].last].before];
    const bool is_absorbed =
        last.kind == NodeKind::if_ && ctx_.planted(Bug::structurizer_merges_barrier) && holds_barrier(block);
    return before_terminator(fn_, fn_[is_absorbed ? last.last : arm].last);
  }

  void merge_into_prev(Arm arm) {
    const std::vector<Value> jumps = gotos_to(arm);
    if (!jumps.empty()) {
      // Nested, its jump back would overtake the lanes in the rest of its predecessor.
      const bool stays_last = observes_lanes_ && jumps_to_before(arm, facts_[arm].position);
      const Arm into = stays_last ? fn_[arm].prev : rejoin_arm(jumps);
      remove_jumps(surgery_, into, jumps);
      const Block head = fn_[arm].first;
      const Cursor position = serial_position(into, head);
      const Arm rest = surgery_.cut(before_terminator(fn_, head));
      surgery_.splice(position, surgery_.cut(arm));
      surgery_.append(into, rest);
    }
    remove_arm(arm);
  }

  // For `Bug::structurizer_false_self_loop`: a merged arm that jumps back counts as jumping to itself.
  void take_back_edges_as_own(Arm arm) {
    for (Value jump : gotos_from(arm)) {
      ArmFacts& target = facts_[fn_[jump].arm()];
      if (target.position >= facts_[arm].position) continue;
      std::erase(target.gotos, jump);
      fn_[jump].imm = index_of(arm);
      facts_[arm].gotos.push_back(jump);
    }
  }

  // Whether this is the arm's only jump back, and nothing after it could tell lanes of two rounds apart.
  bool overtakes_nothing(Arm arm, Value repeat) const {
    bool is_past = false;
    for (Block block : blocks(fn_, arm)) {
      for (Value id : instrs(fn_, block)) {
        const bool goes_back = fn_.op(id) == Op::jump_goto && jump_scope(fn_, block) == region_ &&
                               facts_[fn_[id].arm()].position <= facts_[arm].position;
        if (goes_back ? id != repeat : is_past && needs_convergence(fn_.op(id))) return false;
        is_past |= id == repeat;
      }
    }
    return true;
  }

  bool fold_loop(Arm arm) {
    std::vector<Value> repeats;
    bool has_later_latch = false;
    for (Value jump : gotos_to(arm)) {
      const Arm from = region_arm_of(jump);
      if (from == arm) repeats.push_back(jump);
      has_later_latch |= facts_[from].position > facts_[arm].position;
    }
    // If lanes can tell, those that jump back early go round alone, which is an inner loop. If not, one loop with
    // `continue` jumps will do once the arms between have merged.
    if (repeats.empty() || (observes_lanes_ ? !overtakes_nothing(arm, repeats[0]) : has_later_latch)) return false;
    const std::vector<Value> exits = exits_of(arm);
    const Arm body = surgery_.cut(arm);
    Builder builder = surgery_.at_end(arm);
    const Node loop = builder.begin_loop();
    surgery_.append(fn_[loop].first, body);
    for (Value jump : repeats) change_jump(jump, Op::jump_continue);
    route_exits(arm, exits);
    if (repeats.size() == 1) merge_continue_arm(surgery_, loop);
    return true;
  }

  void change_jump(Value jump, Op op) {
    fn_[jump].op = op;
    fn_[jump].imm = 0;
  }

  // The jumps that a loop around the arm would be in the way of.
  std::vector<Value> exits_of(Arm arm) const {
    std::vector<Value> exits;
    for (Block block : blocks(fn_, arm)) {
      const Node scope = jump_scope(fn_, block);
      if (scope == Node::none || contains(fn_, region_, fn_[scope].before)) continue;
      if (fn_.op(fn_[block].last) != Op::jump_goto || fn_[fn_[block].last].arm() != arm)
        exits.push_back(fn_[block].last);
    }
    return exits;
  }

  // Each exit notes where it was going and breaks. After the loop, the lanes go on there.
  void route_exits(Arm arm, const std::vector<Value>& exits) {
    const Reg choice = surgery_.temporary(u32);
    std::vector<std::pair<Op, Arm>> targets;
    for (Value exit : exits) {
      const std::pair target(fn_.op(exit), fn_[exit].arm());
      const auto index = static_cast<size_t>(std::find(targets.begin(), targets.end(), target) - targets.begin());
      if (index == targets.size()) targets.push_back(target);
      surgery_.at(before(fn_, exit)).store_reg(choice, fn_.constant(u32, index));
      change_jump(exit, Op::jump_break);
    }
    for (size_t i = 0; i < targets.size(); ++i) {
      Builder builder = surgery_.at_end(arm);
      if (i + 1 < targets.size()) builder.begin_if(builder.alu_imm(Op::ieq, builder.load_reg(choice), i));
      const Value jump = builder.jump(targets[i].first, targets[i].second);
      if (targets[i].first == Op::jump_goto) facts_[targets[i].second].gotos.push_back(jump);
    }
  }

  Surgery& surgery_;
  Function& fn_;
  Node region_;
  const PassContext& ctx_;
  Arena<Arm, ArmFacts> facts_;
  bool observes_lanes_ = false;
};

}  // namespace

bool structurize(Function& fn, const PassContext& ctx) {
  const std::vector<Node> regions = find_nodes(fn, NodeKind::region);
  if (regions.empty()) return false;
  Function original = fn;
  Surgery surgery(ctx.module, fn);
  bool progress = false;
  for (auto region = regions.rbegin(); region != regions.rend(); ++region) {
    if (fn[*region].kind != NodeKind::none) progress |= Structurizer(surgery, *region, ctx).run();
  }
  if (progress) {
    surgery.close();
  } else {
    fn = std::move(original);
  }
  return progress;
}

}  // namespace lockstep::passes
