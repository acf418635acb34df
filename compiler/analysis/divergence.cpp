// Starts with everything uniform and sweeps the function until nothing more diverges.
#include "compiler/analysis/divergence.h"

#include "compiler/analysis/places.h"
#include "compiler/ir/query.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

// The node whose lanes, if they parted there, meet again at the start of the block.
Node joined_by(const Function& fn, Block block) {
  if (fn[block].before != Node::none) return fn[block].before;
  const Node node = parent(fn, block);
  // All lanes come to a loop's top by the same edge.
  return fn[node].kind == NodeKind::loop && block == first_block(fn, node) ? Node::none : node;
}

// Registers that are set just ahead of a loop, read only inside it, and otherwise set only directly in its body. Unless
// some lanes `continue`, all that are still in the loop execute each of those stores.
Arena<Reg, uint8_t> find_counters(const Function& fn) {
  Arena<Reg, uint8_t> counters(fn.regs.size(), true);
  if (fn.regs.size() == 1) return counters;
  Arena<Reg, Node> loops(fn.regs.size());
  Arena<Node, uint8_t> continued(fn.nodes.size());
  for (Value id : instrs(fn)) {
    const Instr& instr = fn[id];
    if (instr.op == Op::jump_continue) continued[jump_scope(fn, instr.block)] = true;
    if ((instr.op != Op::load_reg && instr.op != Op::store_reg) || !counters[instr.reg()]) continue;
    Node& loop = loops[instr.reg()];
    if (loop == Node::none) {
      const RegData& reg = fn.regs[instr.reg()];
      loop = fn[instr.block].after;
      counters[instr.reg()] =
          instr.op == Op::store_reg && fn[loop].kind == NodeKind::loop && reg.length == 0 && reg.type.components == 1;
    } else {
      counters[instr.reg()] =
          instr.op == Op::store_reg ? fn[instr.block].arm == fn[loop].first : contains(fn, loop, instr.block);
    }
  }
  for (Reg reg : fn.regs.ids()) counters[reg] &= !continued[loops[reg]];
  return counters;
}

}  // namespace

Divergence::Divergence(const Function& fn, const Plants& plants)
    : values_(fn.instrs.size()),
      regs_(fn.regs.size()),
      nodes_(fn.nodes.size()),
      blocks_(fn.blocks.size()),
      cycles_(fn.blocks.size()),
      counters_(find_counters(fn)),
      minds_late_uses_(!plants.planted(Bug::uniform_after_loop)) {
  for (Value param : fn.params) values_[param] = true;
  while (std::exchange(changed_, false)) {
    for (Block block : blocks(fn)) {
      const Node node = parent(fn, block);
      const bool repeats = fn[node].kind == NodeKind::loop || fn[node].kind == NodeKind::region;
      blocks_[block] = nodes_[node] || blocks_[fn[node].before];
      cycles_[block] = repeats && nodes_[node] ? node : cycles_[fn[node].before];
      for (Value id : instrs(fn, block)) visit(fn, id);
    }
  }
}

void Divergence::mark(uint8_t& flag) {
  changed_ |= !flag;
  flag = true;
}

void Divergence::visit(const Function& fn, Value id) {
  const Instr& instr = fn[id];
  if (minds_late_uses_) visit_late_uses(fn, id);
  if (instr.op == Op::branch) {
    if (divergent(fn.operand(id, 0))) mark(nodes_[fn[instr.block].after]);
  } else if (is_jump(instr.op)) {
    visit_jump(fn, instr.block);
  } else if (instr.op == Op::store_reg) {
    const bool some_lanes_miss_it = divergent(instr.block) && !counters_[instr.reg()];
    if (some_lanes_miss_it || any_source_differs(fn, id)) mark(regs_[instr.reg()]);
  } else if (!values_[id] && differs(fn, id)) {
    mark(values_[id]);
  }
}

void Divergence::visit_jump(const Function& fn, Block block) {
  const Op op = fn.op(fn[block].last);
  if (op == Op::jump_return || op == Op::unreachable) return;
  const Node scope = jump_scope(fn, block);
  for (Node node = parent(fn, block); node != scope; node = parent(fn, node)) {
    if (nodes_[node]) mark(nodes_[scope]);
    // Lanes that jump back may enter this if again by its other arm, while the rest still wait inside.
    if (op == Op::jump_goto && nodes_[scope]) mark(nodes_[node]);
  }
}

// Lanes leave `for (i = 0; i < lane; ++i)` with different values of i, though all agree on it inside. In a region any
// two blocks may be in different cycles.
void Divergence::visit_late_uses(const Function& fn, Value id) {
  const Block here = fn[id].block;
  for (const Src& src : fn.srcs(id)) {
    const Block home = fn[src.value].block;
    const Node cycle = cycles_[home];
    if (cycle == Node::none || home == here || values_[src.value]) continue;
    if (fn[cycle].kind == NodeKind::region || !contains(fn, cycle, here)) mark(values_[src.value]);
  }
}

bool Divergence::any_source_differs(const Function& fn, Value id) const {
  for (const Src& src : fn.srcs(id)) {
    if (values_[src.value]) return true;
  }
  return false;
}

bool Divergence::differs(const Function& fn, Value id) const {
  const Instr& instr = fn[id];
  switch (instr.op) {
    case Op::vote_all:
    case Op::vote_any:
    case Op::vote_equal:
    case Op::ballot:
    case Op::broadcast:
    case Op::broadcast_first: return false;
    case Op::reduce: return instr.imm != 0;
    case Op::shuffle: return divergent(fn.operand(id, 1));
    case Op::local_id:
    case Op::global_id:
    case Op::local_index:
    case Op::subgroup_lane:
    case Op::inverse_ballot:
    case Op::ballot_inclusive_count:
    case Op::ballot_exclusive_count:
    case Op::subgroup_eq_mask:
    case Op::subgroup_ge_mask:
    case Op::subgroup_gt_mask:
    case Op::subgroup_le_mask:
    case Op::subgroup_lt_mask: return true;
    case Op::phi: return nodes_[joined_by(fn, instr.block)] || any_source_differs(fn, id);
    case Op::load_reg: return regs_[instr.reg()] || any_source_differs(fn, id);
    case Op::load:
    case Op::load_at: {
      const Space space = instr.op == Op::load ? fn.type(fn.operand(id, 0)).space : instr.space;
      return is_per_invocation(space) || space > Space::global || instr.has(Flag::atomic) || any_source_differs(fn, id);
    }
    default: return !is_pure(instr.op) || is_graphics(instr.op) || any_source_differs(fn, id);
  }
}

}  // namespace lockstep::analysis
