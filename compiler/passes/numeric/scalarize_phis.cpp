// Splits each vector phi into one phi for each component, so that unused components can die.
#include "compiler/ir/query.h"
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value component_phi(Builder& b, Value phi, unsigned component) {
  Function& fn = b.fn;
  const Type type = fn.type(phi).scalar();
  std::vector<Src> srcs(fn.srcs(phi).begin(), fn.srcs(phi).end());
  for (Src& src : srcs) {
    b.cursor = before_terminator(fn, src.pred());
    const Src origin = trace_component(fn, src.value, component);
    src.value = fn.op(origin.value) == Op::undef ? fn.undef(type) : b.read(origin, 1);
  }
  b.cursor = before(fn, phi);
  return b.emit({.op = Op::phi, .type = type}, srcs);
}

}  // namespace

bool scalarize_phis(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const unsigned components = fn.type(id).components;
    if (fn.op(id) != Op::phi || components <= 1) return Value::none;
    std::vector<Value> parts;
    for (unsigned i = 0; i < components; ++i) parts.push_back(component_phi(builder, id, i));
    builder.cursor = after_phis(fn, fn[id].block);
    return builder.vec(parts);
  });
}

}  // namespace lockstep::passes
