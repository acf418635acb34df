// Replaces a phi that can only give one value with that value. Leaves control flow intact.
#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// For `Bug::phi_of_equal_moves`.
bool are_equal_moves(const Function& fn, Value a, Value b) {
  return fn.op(a) == Op::mov && fn.op(b) == Op::mov && fn[a].flags == fn[b].flags && fn.src(a, 0) == fn.src(b, 0);
}

Value sole_value(Function& fn, Value phi, const Replacements& replacements, const PassContext& ctx) {
  Value sole = Value::none;
  bool has_undef = false;
  for (const Src& src : fn.srcs(phi)) {
    const Value value = replacements.resolve(src.value);
    if (value == phi || value == sole) continue;
    if (ctx.planted(Bug::phi_of_equal_moves) && are_equal_moves(fn, value, sole)) continue;
    if (fn.op(value) == Op::undef) {
      has_undef = true;
    } else if (std::exchange(sole, value) != Value::none) {
      return Value::none;
    }
  }
  if (sole == Value::none) return fn.undef(fn.type(phi));
  if (!has_undef || fn[sole].block == Block::none) return sole;
  // In `if (c) x = f();` the only value is not there when c is false; at the top of a loop it is the previous round's.
  const Block home = fn[sole].block, here = fn[phi].block;
  return home != here && ctx.analyses.dominance().dominates(home, here) ? sole : Value::none;
}

}  // namespace

bool opt_trivial_phis(Function& fn, const PassContext& ctx) {
  Replacements replacements;
  for (bool changed = true; std::exchange(changed, false);) {
    for (Block block : ctx.analyses.cfg().order()) {
      for (Value phi : phis(fn, block)) {
        const Value value = sole_value(fn, phi, replacements, ctx);
        if (value == Value::none) continue;
        replacements.add(phi, value);
        remove(fn, phi);
        changed = true;
      }
    }
  }
  return replacements.apply(fn);
}

}  // namespace lockstep::passes
