// Removes a subgroup operation that only hands its operand back because all lanes agree on that. Leaves control flow
// intact.
#include "compiler/analysis/divergence.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_identity_on_uniform(const Instr& instr) {
  if (instr.op == Op::reduce || instr.op == Op::inclusive_scan) {  // A sum or an xor counts the lanes.
    return (instr.combine >= Op::imin && instr.combine <= Op::umax) || instr.combine == Op::iand ||
           instr.combine == Op::ior;
  }
  return instr.op == Op::vote_all || instr.op == Op::vote_any || instr.op == Op::broadcast_first ||
         instr.op == Op::shuffle;
}

// For `Bug::scan_made_inclusive`: the smaller or larger of a float and its exclusive scan becomes its inclusive scan.
bool make_scans_inclusive(Module& module, Function& fn) {
  Builder builder(module, fn);
  Replacements replacements;
  for (Value id : instrs_safe(fn)) {
    const Instr instr = fn[id];
    if ((instr.op != Op::fmin && instr.op != Op::fmax) || instr.has(Flag::saturate)) continue;
    if (!is_plain(fn, fn.src(id, 0), instr.type.components) || !is_plain(fn, fn.src(id, 1), instr.type.components))
      continue;
    const unsigned side = fn.op(fn.operand(id, 0)) == Op::exclusive_scan ? 0 : 1;
    const Value scan = fn.operand(id, side), value = fn.operand(id, 1 - side);
    if (fn.op(scan) != Op::exclusive_scan || fn[scan].combine != instr.op || fn.operand(scan, 0) != value) continue;
    builder.replace_at(scan);
    replacements.add(id, builder.emit({.op = Op::inclusive_scan, .type = instr.type, .combine = instr.op}, {value}));
    remove(fn, id);
  }
  return replacements.apply(fn);
}

}  // namespace

bool opt_uniform_subgroups(Function& fn, const PassContext& ctx) {
  const bool progress = ctx.planted(Bug::scan_made_inclusive) && make_scans_inclusive(ctx.module, fn);
  std::vector<Value> candidates;
  for (Value id : instrs(fn)) {
    if (is_identity_on_uniform(fn[id])) candidates.push_back(id);
  }
  if (candidates.empty()) return progress;
  const analysis::Divergence divergence(fn);
  Replacements replacements;
  for (Value id : candidates) {
    if (divergence.divergent(fn.operand(id, 0))) continue;
    replacements.add(id, fn.operand(id, 0));
    remove(fn, id);
  }
  return replacements.apply(fn) || progress;
}

}  // namespace lockstep::passes
