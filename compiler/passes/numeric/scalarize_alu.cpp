// Splits ALU instructions and reductions into one instruction for each component. Only mov and vec stay vectors.
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value scalarized(Builder& b, Value id) {
  const Op op = b.fn.op(id);
  if (is_reduction(op)) return expand_macro(b, id);
  const unsigned components = b.fn.type(id).components;
  if (components <= 1 || !is_alu(op) || op == Op::mov) return Value::none;

  Instr piece = b.fn[id];
  piece.type = piece.type.scalar();
  return by_component(b, components, [&](unsigned component) {
    std::array<Src, 4> srcs;
    for (unsigned i = 0; i < piece.num_srcs; ++i) srcs[i] = trace_component(b.fn, b.fn.src(id, i), component);
    return b.emit(piece, {srcs.data(), piece.num_srcs});
  });
}

}  // namespace

bool scalarize_alu(Function& fn, const PassContext& ctx) { return rewrite_instrs(ctx.module, fn, scalarized); }

}  // namespace lockstep::passes
