// Removes a subgroup operation that only hands its operand back because all lanes agree on that. Leaves control flow
// intact.
#include "compiler/analysis/divergence.h"
#include "compiler/ir/edit.h"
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

}  // namespace

bool opt_uniform_subgroups(Function& fn, const PassContext&) {
  std::vector<Value> candidates;
  for (Value id : instrs(fn)) {
    if (is_identity_on_uniform(fn[id])) candidates.push_back(id);
  }
  if (candidates.empty()) return false;
  const analysis::Divergence divergence(fn);
  Replacements replacements;
  for (Value id : candidates) {
    if (divergence.divergent(fn.operand(id, 0))) continue;
    replacements.add(id, fn.operand(id, 0));
    remove(fn, id);
  }
  return replacements.apply(fn);
}

}  // namespace lockstep::passes
