// Unrolls innermost loops: completely if the rounds are known and few, and otherwise by a small factor, where that
// saves exit tests or a hint asks for it. The copies follow one another, so each lane meets the same others in each.
#include "compiler/analysis/trip_count.h"
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// In instructions after unrolling.
constexpr uint32_t complete_budget = 160, partial_budget = 64, hinted_budget = 4096;
constexpr uint32_t max_rounds = 256;

struct Plan {
  Node loop;
  uint32_t copies;
  bool is_complete;
  std::optional<analysis::TripCount> trip;
};

// None if it holds another loop.
std::optional<uint32_t> size_of(const Function& fn, Node loop) {
  uint32_t size = 0;
  for (Block block : blocks(fn, loop)) {
    if (fn[fn[block].after].kind == NodeKind::loop) return std::nullopt;
    for (Value id : instrs(fn, block)) size += fn.op(id) != Op::phi && !is_deref(fn.op(id));
  }
  return size;
}

std::optional<Plan> plan_for(const Module& module, const Function& fn, Node loop) {
  const std::optional<uint32_t> size = size_of(fn, loop);
  if (!size || fn[loop].hint == Hint::avoid) return std::nullopt;
  const bool is_hinted = fn[loop].hint == Hint::prefer;
  const auto trip = analysis::find_trip_count(module, fn, loop, max_rounds);
  if (trip && trip->rounds * *size <= (is_hinted ? hinted_budget : complete_budget)) {
    return Plan{loop, trip->rounds + 1, true, trip};
  }
  for (const uint32_t factor : {4U, 2U}) {
    if (trip && trip->rounds % factor == 0 && factor * *size <= (is_hinted ? hinted_budget : partial_budget)) {
      return Plan{loop, factor, false, trip};
    }
  }
  if (is_hinted && 2 * *size <= hinted_budget) return Plan{loop, 2, false, std::nullopt};
  return std::nullopt;
}

void unroll(Surgery& surgery, const Plan& plan) {
  Function& fn = surgery.fn;
  merge_continue_arm(surgery, plan.loop);
  const Arm body = fn[plan.loop].first, original = surgery.cut(body);
  CloneMap map;
  for (uint32_t i = 0; i < plan.copies; ++i) {
    const Arm copy = surgery.clone(fn, original, map);
    // The factor of a partial unrolling divides the rounds, so only its first copy can see the last of them.
    if (plan.trip && (plan.is_complete || i != 0)) {
      const Node exit = map.nodes[plan.trip->exit];
      const bool condition = (i == plan.trip->rounds) == plan.trip->breaks_if;
      surgery.replace(exit, surgery.cut(condition ? fn[exit].first : fn[exit].last));
    }
    surgery.append(body, copy);
  }
  surgery.discard(original);
  if (plan.is_complete) return dissolve_loop(surgery, plan.loop);
  fn[plan.loop].hint = Hint::avoid;
}

}  // namespace

bool opt_unroll(Function& fn, const PassContext& ctx) {
  std::vector<Plan> plans;
  std::vector<Node> loops;
  for (Node loop : find_nodes(fn, NodeKind::loop)) {
    // One that never goes round is for opt_loop; here its exits could be discarded as unreachable.
    if (ctx.analyses.cfg().predecessors(first_block(fn, loop)).size() != 2) continue;
    if (const std::optional<Plan> plan = plan_for(ctx.module, fn, loop)) {
      plans.push_back(*plan);
      loops.push_back(loop);
    }
  }
  if (plans.empty()) return false;
  Surgery surgery(ctx.module, fn);
  surgery.seal(loops);
  for (const Plan& plan : plans) {
    if (fn[plan.loop].kind != NodeKind::none) unroll(surgery, plan);
  }
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
