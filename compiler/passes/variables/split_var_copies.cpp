// Splits a copy of an aggregate into copies of scalars and vectors: one for each member of a structure, and one with
// a wildcard for all the elements of an array. Leaves control flow intact.
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Type copied_type(Builder& builder, Value pointer) {
  return builder.module.types.value_type(builder.module.types.pointee(builder.fn.type(pointer)));
}

void emit_copies(Builder& builder, Value to, Value from) {
  const Type type = copied_type(builder, to);
  if (!type.is_aggregate()) {
    builder.emit(Op::copy, no_type, {to, from});
  } else if (builder.module.types.has_shape(type, Shape::structure)) {
    for (uint32_t i = 0; i < builder.module.types.length(type); ++i) {
      const Value member = builder.deref_struct(to, i);
      emit_copies(builder, member, builder.deref_struct(from, i));
    }
  } else {
    const Value elements = builder.deref_wildcard(to);
    emit_copies(builder, elements, builder.deref_wildcard(from));
  }
}

}  // namespace

bool split_var_copies(Function& fn, const PassContext& ctx) {
  Builder builder(ctx.module, fn);
  bool progress = false;
  for (Value id : instrs_safe(fn)) {
    if (fn.op(id) != Op::copy || !copied_type(builder, fn.operand(id, 0)).is_aggregate()) continue;
    builder.replace_at(id);
    emit_copies(builder, fn.operand(id, 0), fn.operand(id, 1));
    remove(fn, id);
    progress = true;
  }
  return progress;
}

}  // namespace lockstep::passes
