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
constexpr uint32_t complete_budget = 160, partial_budget = 64, hinted_unroll_budget = 4096;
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

// For `Bug::unroll_tied_exits`.
void prefer_last_tied_exit(analysis::TripCount& trip) {
  for (analysis::TripCount& other : trip.outrun) {
    if (other.rounds != trip.rounds) continue;
    std::swap(other.exit, trip.exit);
    std::swap(other.breaks_if, trip.breaks_if);
  }
}

// For `Bug::trip_count_inverted`: a counter that starts at its limit differs from it after one round.
void count_as_if_break_were_first(const Function& fn, analysis::TripCount& trip) {
  if (!trip.breaks_if && fn.op(condition(fn, trip.exit)) == Op::ine) trip.rounds = std::min(trip.rounds, 1U);
}

std::optional<Plan> plan_for(const PassContext& ctx, const Function& fn, Node loop, analysis::TripCounter& trips) {
  const std::optional<uint32_t> size = size_of(fn, loop);
  if (!size || fn[loop].hint == Hint::avoid) return std::nullopt;
  const bool is_hinted = fn[loop].hint == Hint::prefer;
  auto trip = trips.count(loop, max_rounds);
  if (trip && ctx.planted(Bug::unroll_tied_exits)) prefer_last_tied_exit(*trip);
  if (trip && ctx.planted(Bug::trip_count_inverted)) count_as_if_break_were_first(fn, *trip);
  if (trip && trip->rounds * *size <= (is_hinted ? hinted_unroll_budget : complete_budget)) {
    return Plan{loop, trip->rounds + 1, true, trip};
  }
  for (const uint32_t factor : {4U, 2U}) {
    if (trip && trip->rounds % factor == 0 && factor * *size <= (is_hinted ? hinted_unroll_budget : partial_budget)) {
      return Plan{loop, factor, false, trip};
    }
  }
  if (is_hinted && 2 * *size <= hinted_unroll_budget) return Plan{loop, 2, false, std::nullopt};
  return std::nullopt;
}

Arm arm_for(const Function& fn, Node node, bool condition) { return condition ? fn[node].first : fn[node].last; }

// For `Bug::unroll_break_misplaced`.
void move_break_to_first_if(Surgery& surgery, Arm copy, Node exit, bool breaks_if) {
  Function& fn = surgery.fn;
  Node first = fn[fn[copy].first].after;
  while (fn[first].kind != NodeKind::if_) first = fn[fn[first].after].after;
  remove(fn, terminator(fn, fn[arm_for(fn, exit, breaks_if)].last));
  const Arm into = arm_for(fn, first, breaks_if);
  if (!ends_in_jump(fn, fn[into].last)) surgery.at_end(into).jump(Op::jump_break);
}

// Leaves in one copy of the body only the exit tests that the trip count does not decide.
void decide_exits(const PassContext& ctx, Surgery& surgery, const Plan& plan, uint32_t index, Arm copy,
                  const CloneMap& map) {
  const auto decide = [&](const analysis::TripCount& exit, bool is_taken) {
    const Node node = map.nodes[exit.exit];
    surgery.replace(node, surgery.cut(arm_for(surgery.fn, node, is_taken == exit.breaks_if)));
  };
  const analysis::TripCount& trip = *plan.trip;
  for (const analysis::TripCount& exit : trip.outrun) {
    if (ctx.planted(Bug::unroll_drops_arm)) {
      surgery.discard(surgery.cut(arm_for(surgery.fn, map.nodes[exit.exit], !exit.breaks_if)));
    }
    decide(exit, false);
  }
  // The factor of a partial unrolling divides the rounds, so only its first copy can see the last of them.
  if (plan.is_complete || index != 0) return decide(trip, index == trip.rounds);
  if (ctx.planted(Bug::unroll_break_misplaced))
    move_break_to_first_if(surgery, copy, map.nodes[trip.exit], trip.breaks_if);
}

void unroll(const PassContext& ctx, Surgery& surgery, const Plan& plan, CloneMap& map) {
  Function& fn = surgery.fn;
  merge_continue_arm(surgery, plan.loop);
  const Arm body = fn[plan.loop].first, original = surgery.cut(body);
  for (uint32_t i = 0; i < plan.copies; ++i) {
    const Arm copy = surgery.clone(fn, original, map);
    if (plan.trip) decide_exits(ctx, surgery, plan, i, copy, map);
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
  analysis::TripCounter trips(ctx.module, fn, ctx.plants);
  for (Node loop : find_nodes(fn, NodeKind::loop)) {
    // One that never goes round is for opt_loop; here its exits could be discarded as unreachable.
    if (ctx.analyses.cfg().predecessors(first_block(fn, loop)).size() != 2) continue;
    if (const std::optional<Plan> plan = plan_for(ctx, fn, loop, trips)) {
      plans.push_back(*plan);
      loops.push_back(loop);
    }
  }
  if (plans.empty()) return false;
  Surgery surgery(ctx.module, fn);
  surgery.seal(loops);
  CloneMap map;  // No sealed loop uses what another defines.
  for (const Plan& plan : plans) {
    if (fn[plan.loop].kind != NodeKind::none) unroll(ctx, surgery, plan, map);
  }
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
