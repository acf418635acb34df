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

bool may_change_in(const PassContext& ctx, const Function& fn, Node loop, const analysis::Place& place) {
  for (Block block : blocks(fn, loop)) {
    for (Value id : instrs(fn, block)) {
      if (analysis::synchronizes(fn[id], place)) return true;
      const auto written = analysis::place_written(ctx.module, fn, id);
      if (written && analysis::may_overlap(ctx.module, *written, place) && !ctx.planted(Bug::licm_hoists_load))
        return true;
    }
  }
  return false;
}

bool is_invariant(const PassContext& ctx, const Function& fn, Node loop, Value id) {
  if (!is_pure(fn.op(id)) && !analysis::is_plain_load(fn[id])) return false;
  const auto is_inside = [&](const Src& src) { return contains(fn, loop, fn[src.value].block); };
  if (std::any_of(fn.srcs(id).begin(), fn.srcs(id).end(), is_inside)) return false;
  return is_pure(fn.op(id)) || !may_change_in(ctx, fn, loop, *analysis::place_read(ctx.module, fn, id));
}

bool hoist_from(const PassContext& ctx, Function& fn, Node loop) {
  bool progress = false;
  for (Block block : top_blocks(fn, fn[loop].first)) {
    if (!ctx.analyses.cfg().reachable(block)) break;
    const bool always_runs = block == first_block(fn, loop);
    for (Value id : instrs_safe(fn, block)) {
      if (!(always_runs || can_speculate(ctx.module, fn, id)) || !is_invariant(ctx, fn, loop, id)) continue;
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
