// Moves what is the same in every round of a loop ahead of it. Convergent operations stay, since fewer lanes may be
// left in a later round. Leaves control flow intact.
#include <algorithm>

#include "compiler/analysis/places.h"
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/control/speculation.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// What a loop may do to memory, gathered when first asked for.
class LoopEffects {
 public:
  LoopEffects(const PassContext& ctx, const Function& fn, Node loop) : ctx_(ctx), fn_(fn), loop_(loop) {}

  bool may_change(const analysis::Place& place) {
    if (!std::exchange(is_gathered_, true)) gather();
    const auto orders = [&](Value id) { return analysis::synchronizes(fn_[id], place); };
    const auto overlaps = [&](const analysis::Place& other) {
      return analysis::may_overlap(ctx_.module, other, place);
    };
    return std::ranges::any_of(others_, orders) ||
           (std::ranges::any_of(written_, overlaps) && !ctx_.planted(Bug::licm_hoists_load));
  }

 private:
  void gather() {
    for (Block block : blocks(fn_, loop_)) {
      for (Value id : instrs(fn_, block)) {
        if (const auto place = analysis::place_written(ctx_.module, fn_, id)) written_.push_back(*place);
        // Whatever orders any place orders a buffer's or one in shared memory.
        if (analysis::synchronizes(fn_[id], {.space = Space::storage}) ||
            analysis::synchronizes(fn_[id], {.space = Space::shared})) {
          others_.push_back(id);
        }
      }
    }
  }

  const PassContext& ctx_;
  const Function& fn_;
  Node loop_;
  bool is_gathered_ = false;
  std::vector<analysis::Place> written_;
  std::vector<Value> others_;  // Barriers, calls and the like.
};

bool is_invariant(const PassContext& ctx, const Function& fn, Node loop, Value id, LoopEffects& effects) {
  if (!is_pure(fn.op(id)) && !analysis::is_plain_load(fn[id])) return false;
  const auto is_inside = [&](const Src& src) { return contains(fn, loop, fn[src.value].block); };
  if (std::any_of(fn.srcs(id).begin(), fn.srcs(id).end(), is_inside)) return false;
  return is_pure(fn.op(id)) || !effects.may_change(*analysis::place_read(ctx.module, fn, id));
}

bool hoist_from(const PassContext& ctx, Function& fn, Node loop) {
  LoopEffects effects(ctx, fn, loop);
  bool progress = false;
  for (Block block : top_blocks(fn, fn[loop].first)) {
    if (!ctx.analyses.cfg().reachable(block)) break;
    const bool always_runs = block == first_block(fn, loop);
    for (Value id : instrs_safe(fn, block)) {
      if (!(always_runs || can_speculate(ctx.module, fn, id)) || !is_invariant(ctx, fn, loop, id, effects)) continue;
      if (!always_runs) speculate(fn, id);
      move(fn, {fn[loop].before}, id);
      progress = true;
    }
  }
  return progress;
}

}  // namespace

bool opt_hoist(Function& fn, const PassContext& ctx) {
  const std::vector<Node> loops = find_nodes(fn, NodeKind::loop);
  bool progress = false;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) progress |= hoist_from(ctx, fn, *loop);
  return progress;
}

}  // namespace lockstep::passes
