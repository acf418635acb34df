#include "compiler/glsl/usage.h"

#include "compiler/ir/walk.h"

namespace lockstep::glsl {
namespace {

ir::Arm outer_arm(const ir::Function& fn, ir::Arm arm) { return fn[fn[fn[arm].node].before].arm; }

bool encloses(const ir::Function& fn, ir::Arm outer, ir::Arm inner) {
  while (inner != outer && inner != fn.body) inner = outer_arm(fn, inner);
  return inner == outer;
}

void widen(const ir::Function& fn, Usage& usage, ir::Block block) {
  while (usage.home != ir::Arm::none && !encloses(fn, usage.home, fn[block].arm))
    usage.home = outer_arm(fn, usage.home);
}

void note_use(const ir::Function& fn, Arena<ir::Value, Usage>& all, ir::Value id, ir::Value user, ir::Block block) {
  if (is_path(fn.op(id))) {
    for (const ir::Src& src : fn.srcs(id)) note_use(fn, all, src.value, user, block);
    return;
  }
  Usage& usage = all[id];
  ++usage.count;
  usage.user = user;
  usage.leaves_block |= block != fn[id].block;
  widen(fn, usage, block);
}

bool leads_to(const ir::Function& fn, ir::Value pointer, ir::Value root) {
  while (fn.op(pointer) == ir::Op::deref_struct || fn.op(pointer) == ir::Op::deref_array)
    pointer = fn.operand(pointer, 0);
  return pointer == root;
}

}  // namespace

Arena<ir::Value, Usage> usage_in(const ir::Function& fn) {
  Arena<ir::Value, Usage> all(fn.instrs.size());
  for (const ir::Value id : ir::instrs(fn)) all[id].home = fn[fn[id].block].arm;
  for (const ir::Value id : ir::instrs(fn)) {
    if (is_path(fn.op(id))) continue;
    const bool is_phi = fn.op(id) == ir::Op::phi;
    for (const ir::Src& src : fn.srcs(id)) {
      note_use(fn, all, src.value, id, is_phi ? src.pred() : fn[id].block);
      if (is_phi) widen(fn, all[id], src.pred());
    }
  }
  return all;
}

Passing passing_of(const ir::Function& fn, ir::Value param) {
  if (!fn.type(param).is_pointer() || fn.type(param).space == ir::Space::global) return Passing::value;
  Passing passing = Passing::unused_pointer;
  for (const ir::Value id : ir::instrs(fn)) {
    const ir::Op op = fn.op(id);
    for (unsigned i = 0; i < fn[id].num_srcs && !is_path(op); ++i) {
      if (!leads_to(fn, fn.operand(id, i), param)) continue;
      const bool only_reads = op == ir::Op::load || (op == ir::Op::copy && i == 1);
      const bool sets_all = op == ir::Op::store && fn.operand(id, 0) == param && fn[id].block == ir::first_block(fn);
      if (!only_reads) return sets_all && passing == Passing::unused_pointer ? Passing::out : Passing::inout;
      passing = Passing::in;
    }
  }
  return passing;
}

}  // namespace lockstep::glsl
