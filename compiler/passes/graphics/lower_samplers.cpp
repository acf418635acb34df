// Replaces each pointer to an image or a sampler with its index among the module's resources. The elements of an array
// lie side by side there, so a dynamic index is an addition. An input attachment becomes a texture. Waits until there
// is one function. Leaves control flow intact.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/passes/rewrite.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool has_sampler(const VariableData& data) {
  return data.image.kind == ImageType::Kind::sampler || data.image.kind == ImageType::Kind::combined;
}

Value fetch_from_attachment(Builder& b, Value id) {
  if (b.fn.op(id) != Op::attachment_load) return Value::none;
  const Value pixel = b.convert(Op::f2u, u32, b.read(b.emit(Op::frag_coord, f32.vector(4)), 2));
  return b.emit(Op::fetch, b.fn.type(id), {b.fn.operand(id, 0), pixel});
}

void retype_handles(Function& fn) {
  for (Reg reg : fn.regs.ids()) {
    if (fn.regs[reg].type.space == Space::opaque) fn.regs[reg].type = u32;
  }
  for (Value id : instrs(fn)) {
    if (fn.type(id).space == Space::opaque) fn[id].type = u32;
    for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
      const Value source = fn.operand(id, i);
      if (fn.type(source).space != Space::opaque || !is_blockless(fn.op(source))) continue;
      const Value none = fn.undef(u32);
      fn.srcs(id)[i].value = none;
    }
  }
}

}  // namespace

bool lower_samplers(Module& module, const PassContext&) {
  std::vector<Variable> opaque;
  for (Variable id : module.variables.ids()) {
    if (module.variables[id].space == Space::opaque) opaque.push_back(id);
  }
  if (opaque.empty() || module.functions.size() != 2) return false;
  // A message has fewer bits for the sampler than for the surface.
  std::stable_partition(opaque.begin(), opaque.end(), [&](Variable id) { return has_sampler(module.variables[id]); });
  Arena<Variable, uint32_t> first(module.variables.size());
  for (Variable id : opaque) {
    first[id] = static_cast<uint32_t>(module.resources.size());
    Resource resource = module.variables[id].resource;
    for (uint32_t i = 0; i < std::max(module.variables[id].descriptors, 1U); ++i, ++resource.element) {
      module.resources.push_back(resource);
    }
  }
  Function& fn = module.main();
  rewrite_instrs(module, fn, fetch_from_attachment);
  rewrite_instrs(module, fn, [&](Builder& b, Value id) {
    if (fn.op(id) != Op::deref_var || fn.type(id).space != Space::opaque) return Value::none;
    const uint32_t base = first[fn[id].variable()];
    if (fn[id].num_srcs == 0) return b.word(base);
    return b.alu_imm(Op::iadd, b.convert(Op::i2i, u32, fn.operand(id, 0)), base);
  });
  retype_handles(fn);
  for (Variable id : opaque) module.variables[id] = {};
  return true;
}

}  // namespace lockstep::passes
