// Replaces an if whose arms are short and harmless with both arms in line and a select for each phi. Where lanes may
// part, the machine runs both arms anyway, so longer ones are worth it.
#include "compiler/analysis/divergence.h"
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/control/speculation.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr unsigned uniform_budget = 2, divergent_budget = 8, hinted_budget = 64;

// For `Bug::indirect_load_speculated`.
bool loads_unshared_memory(const Function& fn, Value id) {
  if (fn.op(id) != Op::load) return false;
  const Space space = fn.type(fn.operand(id, 0)).space;
  return space == Space::uniform || space == Space::push || space == Space::function || space == Space::private_;
}

// None if the if has to stay.
std::optional<unsigned> cost_of(const PassContext& ctx, const Function& fn, Node node) {
  unsigned cost = 0;
  for (Arm arm : arms(fn, node)) {
    if (fn[arm].first != fn[arm].last) return std::nullopt;
    for (Value id : instrs(fn, fn[arm].first)) {
      const bool seems_safe = ctx.planted(Bug::indirect_load_speculated) && loads_unshared_memory(fn, id);
      if (!can_speculate(ctx.module, fn, id) && !seems_safe) return std::nullopt;
      cost += fn.op(id) != Op::mov && fn.op(id) != Op::vec && !is_deref(fn.op(id));
    }
  }
  for (Value phi : phis(fn, fn[node].after)) {
    if (fn[phi].num_srcs != 2) return std::nullopt;  // It is unreachable.
  }
  return cost;
}

void flatten(Builder& builder, Node node, Replacements& replacements) {
  Function& fn = builder.fn;
  builder.replace_at(branch_of(fn, node));
  const Block then_block = first_block(fn, node), else_block = last_block(fn, node);
  for (Block block : {then_block, else_block}) {
    for (Value id : instrs_safe(fn, block)) {
      speculate(fn, id);
      move(fn, builder.cursor, id);
    }
  }
  for (Value phi : phis(fn, fn[node].after)) {
    const Value a = phi_source(fn, phi, then_block), b = phi_source(fn, phi, else_block);
    replacements.add(phi, builder.select(condition(fn, node), a, b));
    remove(fn, phi);
  }
  remove_node(fn, node);
}

}  // namespace

bool opt_peephole_select(Function& fn, const PassContext& ctx) {
  // Inner ones first, and otherwise in source order: the code after an if then moves only once.
  std::vector<Node> ifs;
  for (Block block : blocks(fn)) {
    if (fn[fn[block].before].kind == NodeKind::if_) ifs.push_back(fn[block].before);
  }
  std::optional<analysis::Divergence> divergence;
  Builder builder(ctx.module, fn);
  Replacements replacements;
  const auto is_worth = [&](Node node, unsigned cost) {
    if (fn[node].hint != Hint::none) return fn[node].hint == Hint::prefer && cost <= hinted_budget;
    if (cost <= uniform_budget || cost > divergent_budget) return cost <= uniform_budget;
    if (!divergence) {
      replacements.apply(fn);
      divergence.emplace(fn);
    }
    return divergence->divergent(node);
  };
  bool progress = false;
  for (Node node : ifs) {
    const std::optional<unsigned> cost = cost_of(ctx, fn, node);
    if (!cost || !is_worth(node, *cost)) continue;
    flatten(builder, node, replacements);
    progress = true;
  }
  replacements.apply(fn);
  return progress;
}

}  // namespace lockstep::passes
