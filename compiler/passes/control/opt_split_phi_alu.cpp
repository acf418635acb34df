// Splits an operation at the top of a loop over the phis that it reads: op(phi(a, b)) becomes phi(op(a), op(b)). It
// does so where op(a) is a constant and a phi dies, so the first round's work folds away and no more values go round.
// The top of a loop always follows its entry and its end, so nothing is speculated. Leaves control flow intact.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_worth_splitting(const Function& fn, const PassContext& ctx, Node loop, Value id) {
  if (!is_alu(fn.op(id)) || fn.op(id) == Op::mov || fn.type(id).components != 1) return false;
  for (const Src& src : fn.srcs(id)) {
    if (fn.op(src.value) == Op::constant) continue;
    const Instr& phi = fn[src.value];
    if (phi.op != Op::phi || phi.block != fn[id].block || phi.num_srcs != 2) return false;
    const Op first = fn.op(phi_source(fn, src.value, fn[loop].before));
    if (first != Op::constant && first != Op::undef) return false;
  }
  const auto dies = [&](const Src& src) {
    return fn.op(src.value) == Op::phi && ctx.analyses.uses().count(src.value) == 1;
  };
  return std::any_of(fn.srcs(id).begin(), fn.srcs(id).end(), dies);
}

// The operation on what the phis take from `pred`, at the end of that block.
Value copy_into(const PassContext& ctx, Builder& builder, Value id, Block pred) {
  Function& fn = builder.fn;
  std::vector<Src> sources(fn.srcs(id).begin(), fn.srcs(id).end());
  bool reads_undef = false;
  for (Src& src : sources) {
    if (fn.op(src.value) == Op::phi) src.value = phi_source(fn, src.value, pred);
    reads_undef |= fn.op(src.value) == Op::undef;
  }
  // An undefined operand need not make the result so: undef | true is true.
  if (reads_undef && fn.op(id) != Op::select && ctx.planted(Bug::undef_poisons_alu)) return fn.undef(fn.type(id));
  builder.cursor = before_terminator(fn, pred);
  return builder.emit(fn[id], sources);
}

}  // namespace

bool opt_split_phi_alu(Function& fn, const PassContext& ctx) {
  std::vector<std::pair<Node, Value>> chosen;
  for (Node loop : find_nodes(fn, NodeKind::loop)) {
    for (Value id : instrs(fn, first_block(fn, loop))) {
      if (is_worth_splitting(fn, ctx, loop, id)) chosen.emplace_back(loop, id);
    }
  }
  Builder builder(ctx.module, fn);
  Replacements replacements;
  for (const auto& [loop, id] : chosen) {
    const Block entry = fn[loop].before, latch = last_block(fn, loop);
    const Value first = copy_into(ctx, builder, id, entry), next = copy_into(ctx, builder, id, latch);
    replacements.add(id, builder.phi(fn[id].block, fn.type(id), {Src(first, entry), Src(next, latch)}));
    remove(fn, id);
  }
  return replacements.apply(fn);
}

}  // namespace lockstep::passes
