// Moves a pure instruction into the arm of an if that holds all its uses, but never into a loop. Convergent
// operations stay, since fewer lanes would execute them there. Leaves control flow intact.
#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// The lowest block that dominates every use; none if there is no use, or an unreachable one.
Block latest_block(const Function& fn, analysis::Analyses& analyses, Value id) {
  Block latest = Block::none;
  for (analysis::Use use : analyses.uses().of(id)) {
    const Block block = analysis::block_of(fn, use);
    if (!analyses.cfg().reachable(block) || block == fn[id].block) return Block::none;
    latest = analyses.dominance().common(latest, block);
  }
  return latest;
}

// `latest`, or the block ahead of the loops around it; none unless that is inside an if of the arm `home`.
Block target_block(const Function& fn, Arm home, Block latest) {
  Block target = latest;
  for (Block at = latest; fn[at].arm != home;) {
    const Node node = parent(fn, at);
    if (node == Node::none) return Block::none;
    at = fn[node].before;
    if (fn[node].kind != NodeKind::if_) target = at;
  }
  return fn[target].arm == home ? Block::none : target;
}

}  // namespace

bool opt_sink(Function& fn, const PassContext& ctx) {
  bool progress = false;
  for (Block block : blocks_reverse(fn)) {
    if (fn[block].after == Node::none) continue;
    for (Value id : instrs_reverse_safe(fn, block)) {
      if (!is_pure(fn.op(id)) && !(is_derivative(fn.op(id)) && ctx.planted(Bug::derivative_sunk))) continue;
      const Block target = target_block(fn, fn[block].arm, latest_block(fn, ctx.analyses, id));
      if (target == Block::none) continue;
      move(fn, after_phis(fn, target), id);
      progress = true;
    }
  }
  return progress;
}

}  // namespace lockstep::passes
