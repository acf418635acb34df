// Under robust buffer access, puts each access to a bound buffer under a test of its bounds. A load or an atomic that
// fails the test gives zero.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool reaches_bound_buffer(const Function& fn, Value id) {
  const Op op = fn.op(id);
  if (op != Op::load && op != Op::store && op != Op::atomic && op != Op::atomic_cmpxchg) return false;
  const Space space = fn.type(fn.operand(id, 0)).space;
  return (space == Space::storage || space == Space::uniform) && !fn.type(id).is_aggregate();
}

Value lies_in_bounds(Builder& builder, Value pointer) {
  TypeTable& types = builder.module.types;
  const Type type = builder.fn.type(pointer);
  std::vector<Leaf> leaves;
  types.append_leaves(types.pointee(type), 0, leaves);
  uint32_t extent = 0;
  for (const Leaf& leaf : leaves) extent = std::max(extent, leaf.offset + leaf.type.component_bytes());
  const Value bytes = builder.emit(Op::deref_cast, types.pointer(type.space, types.array(u8, 0)), {pointer});
  return builder.alu_imm(Op::uge, builder.emit(Op::array_length, u32, {bytes}), extent);
}

}  // namespace

bool lower_robust_access(Function& fn, const PassContext& ctx) {
  if (ctx.options.robustness.buffers == Robustness::Level::none || ctx.module.language != Language::vulkan)
    return false;
  std::vector<Value> accesses;
  for (Value id : instrs(fn)) {
    if (reaches_bound_buffer(fn, id)) accesses.push_back(id);
  }
  Builder builder(ctx.module, fn);
  Replacements results;
  for (Value id : accesses) {
    const Type type = fn.type(id);
    builder.replace_at(id);
    const Value zero = type.is_none() ? Value::none : builder.constant(type, 0);
    const Node guard = builder.begin_if(lies_in_bounds(builder, fn.operand(id, 0)));
    const Value guarded = builder.emit(fn[id], fn.srcs(id));
    builder.end(guard);
    if (!type.is_none()) results.add(id, builder.if_phi(guard, guarded, zero));
    remove(fn, id);
  }
  results.apply(fn);
  return !accesses.empty();
}

}  // namespace lockstep::passes
