#include "compiler/passes/variables/locals.h"

#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"

namespace lockstep::passes {

using namespace ir;

bool follows_pointer(const Function& fn, Value id, unsigned i) {
  const Op op = fn.op(id);
  if (op == Op::deref_cast) return fn.type(id).space == fn.type(fn.operand(id, 0)).space;
  if (op == Op::deref_var) return false;
  return op == Op::copy || (i == 0 && (is_deref(op) || (op >= Op::array_length && op <= Op::atomic_cmpxchg)));
}

Arena<Variable, LocalUses> find_local_uses(const Module& module, const Function& fn) {
  Arena<Variable, LocalUses> uses(module.variables.size());
  for (Value id : instrs(fn)) {
    for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
      const Value pointer = fn.operand(id, i);
      if (fn.type(pointer).space != Space::function) continue;
      const bool follows = follows_pointer(fn, id, i);
      if (follows && (is_deref(fn.op(id)) || fn.op(id) == Op::array_length)) continue;
      const analysis::Place place = analysis::place_of_pointer(module, fn, pointer);
      if (follows) {
        uses[place.variable].accesses.push_back({id, place});
      } else {
        uses[place.variable].escapes = true;
      }
    }
  }
  return uses;
}

void remove_unused_derefs(Function& fn) {
  Arena<Value, uint8_t> used(fn.instrs.size());
  for (Value id : instrs(fn)) {
    if (is_deref(fn.op(id))) continue;
    for (const Src& src : fn.srcs(id)) {
      for (Value at = src.value; is_deref(fn.op(at)) && !std::exchange(used[at], true) && fn[at].num_srcs != 0;) {
        at = fn.operand(at, 0);
      }
    }
  }
  for (Value id : instrs_safe(fn)) {
    if (is_deref(fn.op(id)) && !used[id]) remove(fn, id);
  }
}

}  // namespace lockstep::passes
