// Removes the arm that a constant condition never takes, code that no path reaches, and nodes that neither have an
// effect nor compute anything for the code after them. A loop that has an exit is taken to reach it.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool remove_untaken_code(Function& fn, const PassContext& ctx) {
  std::vector<Node> decided = find_nodes(fn, NodeKind::if_), dead_ends;
  std::erase_if(decided, [&](Node node) { return !constant_component(fn, condition(fn, node)); });
  const analysis::Cfg& cfg = ctx.analyses.cfg();
  for (Block block : blocks(fn)) {
    const Node before = fn[block].before;
    const bool has_code = fn[block].first != Value::none || fn[block].after != Node::none;
    if (has_code && !cfg.reachable(block) && cfg.reachable(fn[before].before)) dead_ends.push_back(before);
  }
  if (decided.empty() && dead_ends.empty()) return false;

  Surgery surgery(ctx.module, fn);
  for (Node node : decided) {
    // Its condition may have been defined in code that is gone, but then so is every path to it.
    const auto taken = fn[node].kind != NodeKind::none ? constant_component(fn, condition(fn, node)) : std::nullopt;
    if (taken) surgery.replace(node, surgery.cut(*taken ? fn[node].first : fn[node].last));
  }
  for (Node node : dead_ends) {
    if (fn[node].kind != NodeKind::none) surgery.discard(surgery.cut_after(node));
  }
  surgery.close();
  ctx.analyses.invalidate();
  return true;
}

Arena<Node, uint8_t> find_needed_nodes(const Function& fn, const PassContext& ctx) {
  const analysis::Cfg& cfg = ctx.analyses.cfg();
  Arena<Node, uint8_t> needed(fn.nodes.size());
  // All the way out: an outer loop that only counts still decides how often an inner one runs.
  const auto need_around = [&](Block block, auto is_far_enough) {
    for (Node node = parent(fn, block); node != Node::none && !is_far_enough(node); node = parent(fn, node)) {
      needed[node] = true;
    }
  };
  for (Block block : blocks(fn)) {
    if (fn.op(fn[block].first) == Op::phi || !cfg.reachable(block)) needed[fn[block].before] = true;
    for (Value id : instrs(fn, block)) {
      if (has_effect(fn.op(id)) && fn.op(id) != Op::branch) {
        const Node scope = is_jump(fn.op(id)) ? jump_scope(fn, block) : Node::none;
        const Node loop = ctx.planted(Bug::adce_outer_loop) ? enclosing(fn, block, NodeKind::loop) : Node::none;
        need_around(block,
                    [&](Node node) { return node == scope || (loop != Node::none && node == parent(fn, loop)); });
      }
      if (fn.op(id) == Op::branch && ctx.planted(Bug::dead_cf_if_use)) continue;
      for (const Src& src : fn.srcs(id)) {  // A later branch's condition too.
        const Block home = fn[src.value].block;
        if (fn[home].arm == fn[block].arm) continue;
        need_around(home, [&](Node node) { return contains(fn, node, block); });
      }
    }
  }
  return needed;
}

bool remove_idle_nodes(Function& fn, const PassContext& ctx) {
  const Arena<Node, uint8_t> needed = find_needed_nodes(fn, ctx);
  bool progress = false;
  for (Block block : blocks(fn)) {
    while (fn[block].after != Node::none && !needed[fn[block].after]) {
      remove_node(fn, fn[block].after);
      progress = true;
    }
  }
  return progress;
}

}  // namespace

bool opt_dead_cf(Function& fn, const PassContext& ctx) {
  const bool progress = remove_untaken_code(fn, ctx);
  return remove_idle_nodes(fn, ctx) || progress;
}

}  // namespace lockstep::passes
