// Keeps helper invocations away from each write to a buffer or an image, since the hardware runs them like any other.
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool writes_shared_memory(const Instr& instr) {
  if (instr.op == Op::image_store || instr.op == Op::image_atomic) return true;
  return instr.op >= Op::store_at && instr.op <= Op::atomic_cmpxchg_at && instr.space != Space::private_;
}

}  // namespace

bool lower_helper_writes(Function& fn, const PassContext& ctx) {
  if (ctx.module.stage != ShaderStage::fragment) return false;
  std::vector<Value> writes;
  for (Value id : instrs(fn)) {
    if (writes_shared_memory(fn[id])) writes.push_back(id);
  }
  Builder builder(ctx.module, fn);
  Replacements results;
  for (Value id : writes) {
    builder.replace_at(id);
    const Node guard = builder.begin_if(builder.emit(Op::is_helper, b1));
    builder.begin_else(guard);
    const Value guarded = builder.emit(fn[id], fn.srcs(id));
    builder.end(guard);
    if (!fn.type(id).is_none()) results.add(id, builder.if_phi(guard, fn.undef(fn.type(id)), guarded));
    remove(fn, id);
  }
  results.apply(fn);
  return !writes.empty();
}

}  // namespace lockstep::passes
