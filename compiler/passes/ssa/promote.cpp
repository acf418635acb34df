// After Cytron et al.: phis go at the iterated dominance frontier of a register's stores, where it is live, and one
// walk down the dominator tree gives each load its value.
#include "compiler/passes/ssa/promote.h"

#include "compiler/analysis/reach.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"

namespace lockstep::passes {

using namespace ir;

namespace {

class Promotion {
 public:
  Promotion(Module& module, Function& fn, analysis::Analyses& analyses, uint32_t first)
      : fn_(fn),
        builder_(module, fn),
        cfg_(analyses.cfg()),
        dominance_(analyses.dominance()),
        first_(first),
        marks_(fn.blocks.size()),
        current_(fn.regs.size()) {}

  void run() {
    place_phis();
    rename();
    finish();
  }

 private:
  // Each holds the last register for which it was true.
  struct Marks {
    Reg stores = Reg::none, live_in = Reg::none, has_phi = Reg::none;
    Value last_phi = Value::none;  // Of the new ones.
  };

  struct Edge {
    Block to;
    uint32_t index;  // Among the predecessors of that block, and so among the sources of its new phis.
  };
  struct Overwritten {
    Block block;
    Reg reg;
    Value value;
  };

  bool promoted(Reg reg) const { return index_of(reg) >= first_ && fn_.regs[reg].length == 0; }
  bool is_access(Value id) const { return fn_.op(id) == Op::load_reg || fn_.op(id) == Op::store_reg; }
  bool is_whole_store(Value id) const {
    return fn_.op(id) == Op::store_reg && fn_[id].write_mask == low_mask(fn_.regs[fn_[id].reg()].type.components);
  }
  Value value_of(Reg reg) { return current_[reg] != Value::none ? current_[reg] : fn_.undef(fn_.regs[reg].type); }

  void place_phis() {
    analysis::Lists<Reg, Value>::Entries entries;
    for (Block block : cfg_.order()) {
      for (Value id : instrs(fn_, block)) {
        if (is_access(id) && promoted(fn_[id].reg())) entries.emplace_back(fn_[id].reg(), id);
      }
    }
    const analysis::Lists<Reg, Value> accesses(fn_.regs.size(), entries);
    const std::vector<Block>& order = cfg_.order();
    earliest_ = analysis::earliest_reachable(static_cast<uint32_t>(order.size()), [&](uint32_t at, const auto& visit) {
      for (Block pred : cfg_.predecessors(order[at])) visit(place_of(pred));
    });
    first_phi_ = fn_.instrs.size();
    for (Reg reg : fn_.regs.ids()) {
      if (mark_live_blocks(reg, accesses[reg])) place_phis(reg, accesses[reg]);
    }
  }

  uint32_t place_of(Block block) const { return cfg_.position(block) - 1; }

  // Only as far back as a store reaches. A register that some path leaves unset is live from the function's start.
  bool mark_live_blocks(Reg reg, std::span<const Value> accesses) {
    uint32_t horizon = UINT32_MAX;
    for (Value id : accesses) {
      Marks& marks = marks_[fn_[id].block];
      if (marks.stores != reg && !is_whole_store(id)) pending_.push_back(fn_[id].block);
      if (fn_.op(id) != Op::store_reg) continue;
      marks.stores = reg;
      horizon = std::min(horizon, earliest_[place_of(fn_[id].block)]);
    }
    const bool is_live = !pending_.empty();
    while (!pending_.empty()) {
      const Block block = pending_.back();
      pending_.pop_back();
      if (place_of(block) < horizon || std::exchange(marks_[block].live_in, reg) == reg) continue;
      for (Block pred : cfg_.predecessors(block)) {
        if (marks_[pred].stores != reg) pending_.push_back(pred);
      }
    }
    return is_live;
  }

  void place_phis(Reg reg, std::span<const Value> accesses) {
    for (Value id : accesses) {
      if (fn_.op(id) == Op::store_reg) pending_.push_back(fn_[id].block);
    }
    while (!pending_.empty()) {
      const Block block = pending_.back();
      pending_.pop_back();
      for (Block join : dominance_.frontier(block)) {
        if (marks_[join].live_in != reg || std::exchange(marks_[join].has_phi, reg) == reg) continue;
        sources_.clear();
        for (Block pred : cfg_.predecessors(join)) sources_.emplace_back(Value::none, pred);
        Value& last = marks_[join].last_phi;
        const Cursor at = last != Value::none ? after(fn_, last) : after_phis(fn_, join);
        last = create(fn_, {.op = Op::phi, .type = fn_.regs[reg].type}, sources_);
        insert(fn_, at, last);
        phi_regs_.push_back(reg);
        pending_.push_back(join);
      }
    }
  }

  Reg reg_of_phi(Value phi) const {
    return index_of(phi) >= first_phi_ ? phi_regs_[index_of(phi) - first_phi_] : Reg::none;
  }

  analysis::Lists<Block, Edge> edges_to_phis() const {
    analysis::Lists<Block, Edge>::Entries edges;
    for (Block join : cfg_.order()) {
      if (marks_[join].has_phi == Reg::none) continue;
      uint32_t index = 0;
      for (Block pred : cfg_.predecessors(join)) edges.emplace_back(pred, Edge{join, index++});
    }
    return {fn_.blocks.size(), edges};
  }

  void rename() {
    const analysis::Lists<Block, Edge> edges = edges_to_phis();
    for (Block block : dominance_.preorder()) {
      for (; !undo_.empty() && !dominance_.dominates(undo_.back().block, block); undo_.pop_back()) {
        current_[undo_.back().reg] = undo_.back().value;
      }
      for (Value id : instrs_safe(fn_, block)) rename(block, id);
      for (Edge edge : edges[block]) fill_phis(edge);
    }
  }

  void rename(Block block, Value id) {
    const auto assign = [&](Reg reg, Value value) {
      undo_.push_back({block, reg, std::exchange(current_[reg], value)});
    };
    if (fn_.op(id) == Op::phi && reg_of_phi(id) != Reg::none) assign(reg_of_phi(id), id);
    if (!is_access(id) || !promoted(fn_[id].reg())) return;
    if (fn_.op(id) == Op::load_reg) {
      replacements_.add(id, value_of(fn_[id].reg()));
    } else {
      const Value stored = is_whole_store(id) ? fn_.operand(id, 0) : merge_components(id);
      assign(fn_[id].reg(), replacements_.resolve(stored));
    }
    remove(fn_, id);
  }

  Value merge_components(Value store) {
    const Src old = value_of(fn_[store].reg()), stored = fn_.src(store, 0);
    sources_.clear();
    for (unsigned i = 0, taken = 0; i < fn_.type(old.value).components; ++i) {
      sources_.push_back(fn_[store].write_mask >> i & 1 ? stored.channel(taken++) : old.channel(i));
    }
    builder_.replace_at(store);
    return builder_.vec(sources_);
  }

  void fill_phis(Edge edge) {
    for (Value phi : phis(fn_, edge.to)) {
      if (reg_of_phi(phi) == Reg::none) continue;
      const Value value = value_of(reg_of_phi(phi));
      fn_.srcs(phi)[edge.index].value = value;
    }
  }

  void finish() {
    Arena<Reg, RegData> kept;
    Arena<Reg, Reg> renumbered(fn_.regs.size());
    for (Reg reg : fn_.regs.ids()) {
      if (!promoted(reg)) renumbered[reg] = kept.add(fn_.regs[reg]);
    }
    for (Value id : instrs_safe(fn_)) {
      if (!is_access(id)) continue;
      if (const Reg reg = renumbered[fn_[id].reg()]; reg != Reg::none) {
        fn_[id].imm = index_of(reg);
        continue;
      }
      // It is unreachable, or renaming would have removed it.
      if (fn_.op(id) == Op::load_reg) replacements_.add(id, fn_.undef(fn_.type(id)));
      remove(fn_, id);
    }
    replacements_.apply(fn_);
    fn_.regs = std::move(kept);
  }

  Function& fn_;
  Builder builder_;
  const analysis::Cfg& cfg_;
  const analysis::Dominance& dominance_;
  uint32_t first_, first_phi_ = 0;
  Arena<Block, Marks> marks_;
  std::vector<uint32_t> earliest_;  // By `place_of`.
  Arena<Reg, Value> current_;
  std::vector<Reg> phi_regs_;  // Of the new phis, whose ids run from `first_phi_`.
  std::vector<Overwritten> undo_;
  std::vector<Block> pending_;
  std::vector<Src> sources_;
  Replacements replacements_;
};

}  // namespace

bool promote_registers(Module& module, Function& fn, analysis::Analyses& analyses, uint32_t first) {
  bool any = false;
  for (uint32_t i = first; i < fn.regs.size(); ++i) any |= fn.regs.items()[i].length == 0;
  if (!any) return false;
  Promotion(module, fn, analyses, first).run();
  analyses.invalidate(analysis::Kept::control_flow);
  return true;
}

}  // namespace lockstep::passes
