#include "compiler/spirv/write/multisampling.h"

#include "compiler/ir/graphics.h"
#include "compiler/ir/walk.h"

namespace lockstep::spirv::writing {
namespace {

bool is_the_number(const ir::Function& fn, ir::Value id, uint64_t number) {
  return fn.op(id) == ir::Op::constant && fn[id].imm == number;
}

bool is_on_words(const ir::Function& fn, ir::Value id, ir::Op op) {
  return fn.op(id) == op && fn.type(fn.operand(id, 0)) == ir::u32 && fn.type(fn.operand(id, 1)) == ir::u32 &&
         fn.type(id) == ir::u32;
}

}  // namespace

SamplePlace sample_place(const ir::Function& fn, ir::Value access) {
  const ir::ImageOperands at(fn.op(access), fn[access].num_srcs);
  if (at.coordinate == ir::ImageOperands::absent || fn[access].imm != 0) return {};
  const ir::Value coordinate = fn.operand(access, at.coordinate);
  if (fn.op(coordinate) != ir::Op::vec || !is_on_words(fn, fn.operand(coordinate, 0), ir::Op::iadd)) return {};
  const ir::Value sum = fn.operand(coordinate, 0), first = fn.operand(sum, 0), sample = fn.operand(sum, 1);
  if (!is_on_words(fn, first, ir::Op::imul) || !is_the_number(fn, fn.operand(first, 1), 4) ||
      !is_on_words(fn, sample, ir::Op::iand) || !is_the_number(fn, fn.operand(sample, 1), 3))
    return {};
  return {fn.operand(first, 0), sample};
}

bool may_be_multisampled(const ir::Module& module, ir::Variable image) {
  using Kind = ir::ImageType::Kind;
  const ir::ImageType shape = module.variables[image].image;
  if ((shape.kind != Kind::sampled && shape.kind != Kind::storage) || shape.dimensions != 2 || shape.is_cube ||
      shape.is_layered || module.variables[image].descriptors != 0)
    return false;
  bool names_a_sample = false;
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (!ir::is_image_access(fn.op(id))) continue;
      const ir::Instr& handle = fn[fn.operand(id, 0)];
      if (handle.op != ir::Op::deref_var || handle.variable() != image) continue;
      const unsigned level = ir::ImageOperands(fn.op(id), fn[id].num_srcs).level;
      if (level != ir::ImageOperands::absent && !is_the_number(fn, fn.operand(id, level), 0)) return false;
      if (fn.op(id) == ir::Op::image_size) continue;
      if (sample_place(fn, id).sample == ir::Value::none) return false;
      names_a_sample = true;
    }
  }
  return names_a_sample;
}

}  // namespace lockstep::spirv::writing
