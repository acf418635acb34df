// Replaces phis with registers. Parallel copies first cut each phi off from its sources and its users, so that it can
// share a register with its new sources. Then each copy whose two sides do not interfere is coalesced, and those that
// are left are put in sequence. Other values stay in SSA. Leaves control flow intact, and continue arms empty.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/passes/ssa/webs.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

class OutOfSsa {
 public:
  OutOfSsa(Function& fn, const PassContext& ctx)
      : fn_(fn), ctx_(ctx), cfg_(ctx.analyses.cfg()), builder_(ctx.module, fn) {}

  void run() {
    for (Block block : blocks(fn_)) drop_unreachable_sources(block);
    replacements_.apply(fn_);
    for (Block block : blocks(fn_)) {
      if (fn_[fn_[block].after].kind == NodeKind::loop) bypass_continue_arm(fn_[block].after);
    }
    for (Block block : cfg_.order()) isolate_phis(block);
    copies_.grown_to(static_cast<Value>(fn_.instrs.size()));
    ctx_.analyses.invalidate(analysis::Kept::control_flow);
    Webs webs(fn_, ctx_.analyses, copies_, ctx_.plants);
    coalesce(webs);
    regs_ = Arena<Web, Reg>(webs.count());
    for (Block block : blocks(fn_)) rewrite(block, webs);
  }

 private:
  static constexpr uint8_t at_start = 1, at_end = 2;

  struct Copy {
    Reg to, from;  // From a register, or else from `value`.
    Value value;
  };

  bool is_copy(Value id) const { return copies_.contains(id) && copies_[id]; }

  void drop_unreachable_sources(Block block) {
    for (Value phi : phis(fn_, block)) {
      for (unsigned i = fn_[phi].num_srcs; i-- > 0;) {
        if (!cfg_.reachable(fn_.src(phi, i).pred())) remove_src(fn_, phi, i);
      }
      if (fn_[phi].num_srcs != 0) continue;
      replacements_.add(phi, fn_.undef(fn_.type(phi)));
      remove(fn_, phi);
    }
  }

  bool is_bare_continue_arm(Block block) const {
    const NodeData& node = fn_[parent(fn_, block)];
    return node.kind == NodeKind::loop && fn_[node.last].first == block && fn_[node.last].last == block &&
           after_phis(fn_, block).ahead_of == Value::none;
  }

  // Gives each phi at the top of the loop a phi of its own in the continue arm, so that the copies go ahead of that.
  void bypass_continue_arm(Node loop) {
    const Block latch = last_block(fn_, loop);
    if (!cfg_.reachable(latch) || !is_bare_continue_arm(latch)) return;
    std::vector<Value> old;
    for (Value phi : phis(fn_, latch)) old.push_back(phi);
    for (Value phi : phis(fn_, first_block(fn_, loop))) {
      const Value value = phi_source(fn_, phi, latch), own = builder_.phi(latch, fn_.type(phi));
      for (Block pred : cfg_.predecessors(latch)) {
        add_src(fn_, own, {fn_[value].block == latch ? phi_source(fn_, value, pred) : value, pred});
      }
      for (Src& src : fn_.srcs(phi)) {
        if (src.pred() == latch) src.value = own;
      }
    }
    for (Value phi : old) remove(fn_, phi);
  }

  void isolate_phis(Block block) {
    if (fn_.op(fn_[block].first) != Op::phi) return;
    const bool is_bare = is_bare_continue_arm(block);
    std::vector<Value> old;
    for (Value phi : phis(fn_, block)) old.push_back(phi);
    for (Value phi : old) {
      for (unsigned i = 0; i < fn_[phi].num_srcs; ++i) {
        const Src src = fn_.src(phi, i);
        if (fn_.op(src.value) == Op::undef || is_bare_continue_arm(src.pred())) continue;
        builder_.cursor = before_terminator(fn_, src.pred());
        const Value copy = builder_.emit(Op::mov, fn_.type(phi), {src.value});
        copies_.grown_to(copy) = at_end;
        fn_.srcs(phi)[i].value = copy;
      }
      if (!is_bare) turn_into_copy(phi);
    }
  }

  // The users keep the id, which becomes a copy of a new phi.
  void turn_into_copy(Value phi) {
    const Src fresh = create(fn_, fn_[phi], fn_.srcs(phi));
    insert(fn_, before(fn_, phi), fresh.value);
    move(fn_, after_phis(fn_, fn_[phi].block), phi);
    fn_[phi].op = Op::mov;
    set_srcs(fn_, phi, {&fresh, 1});
    copies_.grown_to(phi) = at_start;
  }

  void coalesce(Webs& webs) {
    std::vector<std::pair<uint32_t, Value>> candidates;  // With the depth of loops around each.
    Arena<Block, uint32_t> depths(fn_.blocks.size());
    for (Block block : blocks(fn_)) {
      const NodeData& around = fn_[parent(fn_, block)];
      depths[block] = depths[around.before] + (around.kind == NodeKind::loop);
      for (Value id : instrs(fn_, block)) {
        if (is_copy(id) && fn_[fn_.operand(id, 0)].block != Block::none) candidates.emplace_back(depths[block], id);
        if (fn_.op(id) != Op::phi) continue;
        webs.unite(id, id);
        for (const Src& src : fn_.srcs(id)) {
          if (fn_.op(src.value) != Op::undef) webs.unite(id, src.value);
        }
      }
    }
    std::stable_sort(candidates.begin(), candidates.end(), [](auto a, auto b) { return a.first > b.first; });
    for (const auto& candidate : candidates) webs.try_to_unite(candidate.second, fn_.operand(candidate.second, 0));
  }

  Reg reg_of(Value id, const Webs& webs) {
    const Web web = webs.of(id);
    if (web != Web::none && regs_[web] == Reg::none) regs_[web] = fn_.regs.add({fn_.type(id)});
    return regs_[web];
  }

  void rewrite(Block block, const Webs& webs) {
    for (Value id = fn_[block].first; id != Value::none;) {
      if (is_copy(id)) {
        id = rewrite_copies(id, webs);
        continue;
      }
      const Value next = fn_[id].next;
      fn_.op(id) == Op::phi ? remove(fn_, id) : rewrite(id, webs);
      id = next;
    }
  }

  void rewrite(Value id, const Webs& webs) {
    builder_.replace_at(id);
    for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
      const Reg reg = reg_of(fn_.operand(id, i), webs);
      if (reg == Reg::none) continue;
      const Value loaded = builder_.load_reg(reg);
      fn_.srcs(id)[i].value = loaded;
    }
    if (const Reg reg = reg_of(id, webs); reg != Reg::none) {
      builder_.cursor = after(fn_, id);
      builder_.store_reg(reg, id);
    }
  }

  // Rewrites the parallel copy that starts at `id`, and returns what follows it.
  Value rewrite_copies(Value id, const Webs& webs) {
    const Block block = fn_[id].block;
    for (const uint8_t mark = copies_[id]; is_copy(id) && copies_[id] == mark;) {
      const Value copy = std::exchange(id, fn_[id].next), source = fn_.operand(copy, 0);
      const Reg to = reg_of(copy, webs), from = reg_of(source, webs);
      if (to == Reg::none) {  // A phi's result that stays in SSA. It is loaded ahead of all the stores.
        fn_[copy].op = Op::load_reg;
        fn_[copy].imm = index_of(from);
        fn_[copy].num_srcs = 0;
        continue;
      }
      if (to != from) pending_.push_back({to, from, source});
      remove(fn_, copy);
    }
    builder_.cursor = {block, id};
    emit_in_sequence();
    return id;
  }

  void emit_in_sequence() {
    readers_.grown_to(static_cast<Reg>(fn_.regs.size()));
    for (const Copy& copy : pending_) ++readers_[copy.from];
    const auto is_ready = [&](const Copy& copy) { return readers_[copy.to] == 0 || ctx_.planted(Bug::phi_swap); };
    while (!pending_.empty()) {
      const auto ready = std::find_if(pending_.begin(), pending_.end(), is_ready);
      if (ready == pending_.end()) {
        save(pending_.front().to);
        continue;
      }
      builder_.store_reg(ready->to, ready->from != Reg::none ? builder_.load_reg(ready->from) : ready->value);
      if (ready->from != Reg::none) --readers_[ready->from];
      pending_.erase(ready);
    }
  }

  // For `Bug::swap_temp_32_bit`.
  Value low_word_of(Value wide) {
    const Type type = fn_.type(wide);
    const Value low = builder_.convert(Op::u2u, u32, builder_.bitcast(type.of(u64), wide));
    return builder_.bitcast(type, builder_.convert(Op::u2u, u64, low));
  }

  // Breaks a cycle, such as a swap, with a temporary of the register's own type.
  void save(Reg reg) {
    Value saved = builder_.load_reg(reg);
    const Type type = fn_.type(saved);
    if (ctx_.planted(Bug::swap_temp_32_bit) && type.is_numeric() && type.bits == 64) saved = low_word_of(saved);
    for (Copy& copy : pending_) {
      if (copy.from == reg) copy = {copy.to, Reg::none, saved};
    }
    readers_[reg] = 0;
  }

  Function& fn_;
  const PassContext& ctx_;
  const analysis::Cfg& cfg_;
  Builder builder_;
  Replacements replacements_;
  Arena<Value, uint8_t> copies_;
  Arena<Web, Reg> regs_;
  std::vector<Copy> pending_;
  Arena<Reg, uint32_t> readers_;  // Among the pending copies.
};

}  // namespace

bool out_of_ssa(Function& fn, const PassContext& ctx) {
  bool has_phi = false;
  for (Block block : blocks(fn)) {
    for (Value phi : phis(fn, block)) {
      if (fn.type(phi).is_aggregate()) return false;  // No register holds one.
      has_phi = true;
    }
  }
  if (has_phi) OutOfSsa(fn, ctx).run();
  return has_phi;
}

}  // namespace lockstep::passes
