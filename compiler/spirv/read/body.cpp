#include "compiler/spirv/read/body.h"

#include <fmt/format.h>

#include "compiler/ir/query.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {

using ir::Block;
using ir::FastMath;
using ir::Flag;

namespace {

Type number_in(const ir::TypeTable& types, Type type) {
  return types.has_shape(type, ir::Shape::matrix) ? types.element(type, 0) : type;
}

// Of the instructions that compute with floats, Vulkan lists those that SignedZeroInfNanPreserve covers.
bool ignores_preserve_mode(spv::Op op) {
  using enum spv::Op;
  return op == OpExtInst || op == OpFRem || op == OpFMod || op == OpQuantizeToF16 ||
         (op >= OpConvertFToU && op <= OpConvertUToF);
}

bool only_moves(spv::Op op) {
  using enum spv::Op;
  return op == OpLoad || op == OpPhi || op == OpFunctionCall || op == OpBitcast ||
         (op >= OpVectorShuffle && op <= OpCopyObject);
}

}  // namespace

Body::Body(Translation& in_translation, Declarations& in_unit, ir::FunctionId function)
    : translation(in_translation),
      unit(in_unit),
      index(in_unit.index),
      types(in_translation.module.types),
      function_id(function),
      b(in_translation.module, fn),
      number_(++in_translation.bodies) {}

void Body::move_to(uint32_t position) {
  if (!is_users()) return;
  translation.position = position;
  const Binary& binary = translation.binary;
  b.line = binary.is_users ? position + 1 : source_line(binary, position).number;
}

void Body::define(Instruction in, Value result) {
  Slot& slot = unit.slot(in[2]);
  slot.body = number_;
  slot.value = result;
}

Value Body::module_value(Id of) {
  const Instruction in = index.definition(of);
  const ir::Cursor resume = std::exchange(b.cursor, ir::before_terminator(fn, ir::first_block(fn)));
  Value result = Value::none;
  if (in.op() == spv::Op::OpVariable) {
    const ir::Variable variable = unit.variable(of);
    if (b.module.variables[variable].descriptors != 0) unsupported("a pointer to a whole array of descriptors");
    result = b.deref_var(variable);
  } else {
    result = build(unit.constant(of));
  }
  b.cursor = resume;
  define(in, result);
  return result;
}

Value Body::build(const Constant& constant) {
  if (constant.undefined) return fn.undef(constant.type);
  if (constant.type.components == 1) return fn.constant(constant.type, constant.bits);
  if (constant.body == number_) return constant.value;
  std::vector<Value> parts;
  for (uint32_t i = 0; i < constant.parts.size(); ++i) {
    parts.push_back(coerce(build(*constant.parts[i]), types.element(constant.type, i)));
  }
  constant.body = number_;
  return constant.value = parts.empty() ? zero_value(b, constant.type) : b.construct(constant.type, parts);
}

Value Body::number(Id of) {
  const Value found = value(of);
  if (!fn.type(found).is_numeric()) reject(fmt::format("%{} is not a scalar or a vector", of));
  return found;
}

Value Body::pointer(Id of) {
  const Value found = value(of);
  if (!fn.type(found).is_pointer()) reject(fmt::format("%{} is not a pointer", of));
  return found;
}

Type Body::numeric_result(Instruction in) {
  const Type type = result_type(in);
  if (!type.is_numeric()) reject(fmt::format("{} must give a scalar or a vector", opcode_name(in.op())));
  return type;
}

Value Body::coerce(Value from, Type to) {
  const Type type = fn.type(from);
  if (type == to || !type.is_pointer() || !to.is_pointer()) return from;
  if (type.space != to.space) unsupported("a pointer that changes its address space");
  // A matrix's layout is not part of a SPIR-V pointer's type, so the cast would lose it.
  if (types.same_shape(types.pointee(type), types.pointee(to))) unsupported("a variable pointer into a matrix");
  return b.emit(Op::deref_cast, to, {from});
}

std::optional<uint8_t> Body::stated_fast_math(Instruction in, Type a, Type c) const {
  if (!b.module.has(ir::Mode::fast_math_flags)) return std::nullopt;
  if (const auto mask = index.decoration(in[2], spv::Decoration::FPFastMathMode)) return recent::fast_math_of(*mask);
  if (!translation.fast_math_defaults) return std::nullopt;
  uint8_t allowed = 0;
  for (const Type type : {number_in(types, a), number_in(types, c)}) {
    if (type.is_float()) allowed |= (*translation.fast_math_defaults)[type.bits / 32];
  }
  return allowed;
}

uint8_t Body::fast_math_of_move(Instruction in, Type type) const {
  return type.is_float() ? stated_fast_math(in, type, type).value_or(0) & FastMath::specials : 0;
}

// Most moves have no instruction in the IR, and follow `FloatControls::moves`. One that is allowed more gets a `mov`.
void Body::apply_fast_math_to_move(Instruction in) {
  if (!only_moves(in.op()) || !has_value(in[2])) return;
  const Value moved = value(in[2]);
  const Type type = fn.type(moved);
  const uint8_t allowed = fast_math_of_move(in, type);
  if (allowed == 0 || (allowed & ~b.module.controls(type.bits).moves) == 0) return;
  define(in, b.emit({.op = Op::mov, .type = type, .imm = allowed}, {moved}));
}

void Body::set_float_flags(Instruction in, Type a, Type c) {
  if (index.is_kernel) {
    using Mode = spv::FPFastMathModeMask;
    const uint32_t fast = index.decoration(in[2], spv::Decoration::FPFastMathMode).value_or(0);
    const auto allows = [&](Mode any) { return (fast & static_cast<uint32_t>(any | Mode::Fast)) != 0; };
    const spv::Op op = in.op();
    const bool may_fuse = translation.may_contract && is_users() &&
                          (op == spv::Op::OpFAdd || op == spv::Op::OpFSub || op == spv::Op::OpFMul);
    const bool is_loose = may_fuse || allows(Mode::AllowContractFastINTEL | Mode::AllowReassocINTEL) ||
                          (op == spv::Op::OpFDiv && allows(Mode::AllowRecip));
    // The IR has one flag for three liberties, so a source that grants any of them loses it.
    b.flags = (is_loose ? 0 : Flag::exact) | (allows(Mode::NotNaN | Mode::NotInf | Mode::NSZ) ? 0 : Flag::preserve);
    return;
  }
  if (const std::optional<uint8_t> allowed = stated_fast_math(in, a, c)) {
    // Only ALU operations and macros can keep some special values and not others.
    const bool is_group_operation = in.op() >= spv::Op::OpAtomicLoad && in.op() != spv::Op::OpGroupNonUniformAllEqual;
    return b.allow(is_group_operation && (*allowed & FastMath::specials) != 0 ? *allowed | FastMath::specials
                                                                              : *allowed);
  }
  const auto preserved = [&](Type type) {
    type = number_in(types, type);
    return !type.is_float() || translation.preserves[type.bits / 32];
  };
  const bool is_left_out = b.module.has(ir::Mode::fast_math_flags) && ignores_preserve_mode(in.op());
  b.allow(preserved(a) && preserved(c) && !is_left_out ? FastMath::rewrites : FastMath::all);
  if (index.is_decorated(in[2]) && index.has(in[2], spv::Decoration::NoContraction)) b.flags |= Flag::exact;
}

Value Body::temporary(Type type, std::string_view name) {
  return b.deref_var(b.module.variables.add({std::string(name), type, ir::Space::function, function_id}));
}

void Body::read_block(const BasicBlock& block) {
  const Block start = b.cursor.block;
  const Id from = leaving_.grown_to(start);
  uint32_t position = block.position + 1;
  for (Instruction in = block.label.next(); in != block.exit; in = in.next(), ++position) {
    move_to(position);
    if (in.op() == spv::Op::OpPhi) {
      if (b.cursor.block != start || !any_block_read_) reject("a phi is out of place");
      read_phi(in, from, position);
    } else {
      read_instruction(*this, in);
    }
    if (b.module.has(ir::Mode::fast_math_flags)) apply_fast_math_to_move(in);
  }
  move_to(position);
  continue_from(block);
  any_block_read_ = true;
}

// `from` is the block that this one goes on from within one IR block, or 0 where paths may meet.
void Body::read_phi(Instruction in, Id from, uint32_t position) {
  if (from != 0) return define(in, operand_from(in, from));
  if (result_type(in).is_none()) reject("a phi cannot be void");
  const Value phi = b.phi(b.cursor.block, result_type(in));
  open_phis_.push_back({phi, in, position});
  define(in, phi);
}

Value Body::operand_from(Instruction phi, Id label) {
  for (uint32_t i = 3; i < phi.size(); i += 2) {
    if (phi[i + 1] == label) return coerce(value(phi[i]), result_type(phi));
  }
  reject(fmt::format("a phi has no operand for the block %{}", label));
}

void Body::add_sources(Value phi, Instruction source, const Predecessors& predecessors) {
  std::vector<Src> srcs;
  for (const Block pred : predecessors[fn[phi].block])
    srcs.emplace_back(value_leaving(pred, source, predecessors), pred);
  ir::set_srcs(fn, phi, srcs);
}

// The tree has blocks that SPIR-V lacks, where paths meet on their way to the phi. Each needs a phi of its own.
Value Body::value_leaving(Block block, Instruction source, const Predecessors& predecessors) {
  if (const Id label = leaving_.grown_to(block)) {
    b.cursor = ir::before_terminator(fn, block);
    return operand_from(source, label);
  }
  if (predecessors[block].empty()) return fn.undef(result_type(source));
  if (predecessors[block].size() == 1) return value_leaving(predecessors[block][0], source, predecessors);
  const Value phi = b.phi(block, result_type(source));
  add_sources(phi, source, predecessors);
  return phi;
}

void Body::finish() {
  if (!open_phis_.empty()) {
    Predecessors predecessors(fn.blocks.size());
    std::vector<Block> successors;
    for (const Block block : ir::blocks(fn)) {
      // An empty block that nothing reaches, as after an if whose arms both jump.
      if (predecessors[block].empty() && fn[block].before != ir::Node::none) continue;
      successors.clear();
      ir::append_successors(fn, block, successors);
      for (const Block successor : successors) predecessors[successor].push_back(block);
    }
    for (const OpenPhi& open : open_phis_) {
      move_to(open.position);
      add_sources(open.phi, open.source, predecessors);
    }
  }
  fn.name = std::move(b.module.functions[function_id].name);
  b.module.functions[function_id] = std::move(fn);
}

}  // namespace lockstep::spirv::reading
