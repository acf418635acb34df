// Operands, vectors and aggregates, and the choice of which part of the writer takes an instruction.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {

using ir::Op;
using ir::Src;
using ir::Type;
using ir::Value;

namespace {

// How many of its operands are ids, if OpSpecConstantOp may hold the instruction in a shader; otherwise 0.
size_t specializable_operands(spv::Op op) {
  using enum spv::Op;
  if (op == OpSConvert || op == OpSNegate || op == OpNot || op == OpLogicalNot || op == OpCompositeExtract) return 1;
  if (op == OpSelect) return 3;
  const bool is_arithmetic =
      op == OpIAdd || op == OpISub || op == OpIMul || op == OpUDiv || op == OpSDiv || (op >= OpUMod && op <= OpSMod);
  const bool is_logic =
      (op >= OpLogicalEqual && op <= OpSLessThanEqual) || (op >= OpShiftRightLogical && op <= OpBitwiseAnd);
  return is_arithmetic || is_logic || op == OpVectorShuffle || op == OpCompositeInsert ? 2 : 0;
}

bool are_specialized(const Declarations& declarations, std::span<const Id> ids) {
  const auto is = [&](Constness wanted) {
    return std::any_of(ids.begin(), ids.end(), [&](Id id) { return declarations.constness(id) == wanted; });
  };
  return is(Constness::specialized) && !is(Constness::none);
}

}  // namespace

Id FunctionWriter::compute(spv::Op op, Operands type_and_operands) {
  if (specializes_ && are_specialized(declarations_, type_and_operands.subspan(1, specializable_operands(op)))) {
    Words operands(type_and_operands.begin(), type_and_operands.end());
    operands.insert(operands.begin() + 1, word(op));
    return declarations_.specialized_operation(operands);
  }
  const Id id = assembly_.fresh();
  append_result(body_, op, id, type_and_operands);
  decorate_fast_math(op, id);
  return id;
}

Id FunctionWriter::extended(GLSLstd450 code, const Words& type_and_operands) {
  return call_built_in(code, type_and_operands);
}

Id FunctionWriter::call_built_in(uint32_t code, const Words& type_and_operands) {
  Words operands{type_and_operands[0], assembly_.extended_instructions(), code};
  operands.insert(operands.end(), type_and_operands.begin() + 1, type_and_operands.end());
  return compute(spv::Op::OpExtInst, operands);
}

Id FunctionWriter::value(Value id) {
  if (ids_[id] != 0) return ids_[id];
  const ir::Instr& instr = fn_[id];
  if (instr.op == Op::constant && (instr.type.is_int() || instr.type.is_float()) &&
      style_.uses(Spelling::repeated_constants))
    return declarations_.repeated(instr.type, instr.imm);
  LOCKSTEP_CHECK(instr.op == Op::constant || instr.op == Op::undef);
  allow_variable_pointer(instr.type);
  return ids_[id] =
             instr.op == Op::undef ? declarations_.undef(instr.type) : declarations_.constant(instr.type, instr.imm);
}

Id FunctionWriter::composite(const Words& type_and_parts) {
  if (const Id constant = declarations_.constant_composite(type_and_parts)) return constant;
  if (!declarations_.replicates(type_and_parts)) return compute(spv::Op::OpCompositeConstruct, type_and_parts);
  return compute(recent::OpCompositeConstructReplicateEXT, {type_and_parts[0], type_and_parts[1]});
}

Id FunctionWriter::swizzled(Src src, unsigned components) {
  const Type whole = fn_.type(src.value);
  const Id id = value(src.value);
  src.tag = 0;
  if (!whole.is_numeric() || ir::is_plain(fn_, src, components)) return id;
  Words operands{type(whole.vector(components))};
  if (whole.components == 1) {
    operands.insert(operands.end(), components, id);
    return composite(operands);
  }
  if (components == 1 && style_.uses(Spelling::dynamic_components))
    return compute(spv::Op::OpVectorExtractDynamic, {operands[0], id, declarations_.unsigned_word(src.component(0))});
  if (components == 1) return compute(spv::Op::OpCompositeExtract, {operands[0], id, src.component(0)});
  operands.insert(operands.end(), 2, id);
  for (unsigned i = 0; i < components; ++i) operands.push_back(src.component(i));
  return compute(spv::Op::OpVectorShuffle, operands);
}

Id FunctionWriter::source(Src src, unsigned components) {
  Id id = swizzled(src, components);
  const Type of = fn_.type(src.value).vector(components);
  if (src.tag & Src::abs) id = extended(GLSLstd450FAbs, {type(of), id});
  return src.tag & Src::negate ? compute(spv::Op::OpFNegate, {type(of), id}) : id;
}

Id FunctionWriter::as_unsigned(Id id, Type of) {
  return declarations_.is_signed(of) ? compute(spv::Op::OpBitcast, {declarations_.unsigned_type(of), id}) : id;
}

Id FunctionWriter::from_unsigned(Id id, Type of) {
  return declarations_.is_signed(of) ? compute(spv::Op::OpBitcast, {type(of), id}) : id;
}

Id FunctionWriter::write_concatenation(Value id) {
  const std::span<const Src> srcs = fn_.srcs(id);
  const auto whole_at = [&](size_t start) {
    const Value vector = srcs[start].value;
    const size_t length = fn_.type(vector).components;
    bool is_whole = length > 1 && length < srcs.size() && start + length <= srcs.size();
    for (size_t i = 0; is_whole && i < length; ++i) {
      is_whole = srcs[start + i].value == vector && srcs[start + i].tag == 0 && srcs[start + i].component(0) == i;
    }
    return is_whole ? length : 0;
  };
  size_t first = 0;
  while (first < srcs.size() && whole_at(first) == 0) ++first;
  if (first == srcs.size()) return 0;
  Words operands{type(fn_.type(id))};
  for (size_t i = 0; i < srcs.size(); i += std::max<size_t>(whole_at(i), 1)) {
    operands.push_back(whole_at(i) != 0 ? value(srcs[i].value) : source(srcs[i], 1));
  }
  return compute(spv::Op::OpCompositeConstruct, operands);
}

Id FunctionWriter::write_bitcast(Value id) {
  if (const Id packed = write_packed_double(id)) return packed;
  const bool unpacks = fn_.type(fn_.operand(id, 0)) == ir::f64 && fn_.type(id) == ir::u32.vector(2) &&
                       !declarations_.is_signed(ir::u32) && style_.uses(Spelling::double_unpacking);
  return unpacks ? extended(GLSLstd450UnpackDouble2x32, type_and_sources(id))
                 : compute(spv::Op::OpBitcast, type_and_sources(id));
}

// Calls, descriptors and rounding modes all need the original.
Id FunctionWriter::perhaps_copied(Value id, Id result) {
  if (!style_.uses(Spelling::copies)) return result;
  const ir::Instr& instr = fn_[id];
  const bool is_special = instr.op == Op::deref_var || instr.op == Op::f2f || instr.type.space > ir::Space::shared;
  if (instr.type.is_none() || is_special || !style_.uses(Spelling::copied_result, word(instr.op))) return result;
  return compute(spv::Op::OpCopyObject, {type(instr.type), result});
}

Id FunctionWriter::write_vec(Value id) {
  if (const Id joined = style_.uses(Spelling::vector_parts) ? write_concatenation(id) : 0) return joined;
  const std::span<const Src> srcs = fn_.srcs(id);
  const Type of = fn_.type(id);
  const auto is_undefined = [&](Src src) {
    return fn_.op(src.value) == Op::undef && fn_.type(src.value).components == 1;
  };
  const Value first = srcs[is_undefined(srcs[0]) ? srcs.size() - 1 : 0].value;
  Value second = first;
  bool from_two_vectors = fn_.type(first).components > 1;
  for (Src src : srcs) {
    if (is_undefined(src)) continue;
    if (second == first) second = src.value;
    from_two_vectors &=
        src.tag == 0 && fn_.type(src.value).components > 1 && (src.value == first || src.value == second);
  }
  if (from_two_vectors && of.components > 1 && style_.uses(Spelling::shuffles)) {
    Words operands{type(of), value(first), value(second)};
    for (Src src : srcs) {
      operands.push_back(is_undefined(src) ? ~0U
                                           : src.component(0) + (src.value == first ? 0 : fn_.type(first).components));
    }
    return compute(spv::Op::OpVectorShuffle, operands);
  }

  for (Value base : {first, second}) {
    if (fn_.type(base) != of || of.components == 1) continue;
    uint32_t changed = 0, changes = 0;
    for (uint32_t i = 0; i < srcs.size(); ++i) {
      if (srcs[i].value == base && srcs[i].tag == 0 && srcs[i].component(0) == i) continue;
      changed = i;
      ++changes;
    }
    if (changes == 1)
      return compute(spv::Op::OpCompositeInsert, {type(of), source(srcs[changed], 1), value(base), changed});
  }

  Words operands{type(of)};
  for (Src src : srcs) operands.push_back(source(src, 1));
  return of.components == 1 ? operands[1] : composite(operands);
}

Id FunctionWriter::write_composite_access(Value id) {
  const Path& path = merging_.path(id);
  Words operands{type(fn_.type(id))};
  if (path.object != Value::none) operands.push_back(value(path.object));
  operands.push_back(value(path.base));
  for (Value step : path.steps) operands.push_back(static_cast<uint32_t>(fn_[step].imm));
  return compute(path.object != Value::none ? spv::Op::OpCompositeInsert : spv::Op::OpCompositeExtract, operands);
}

Id FunctionWriter::write_instruction(Value id) {
  const ir::Instr& instr = fn_[id];
  if (merging_.is_built_in_component(id)) return write_built_in_component(id);
  if (ir::is_alu(instr.op)) return write_operation(id);
  if (ir::is_integer_dot(instr.op)) return write_integer_dot(id);
  if (ir::is_graphics(instr.op)) return write_graphics(id);
  if (instr.op >= Op::deref_var && instr.op <= Op::atomic_cmpxchg) return write_memory_instruction(id);
  switch (instr.op) {
    case Op::vec: return write_vec(id);
    case Op::bitcast: return write_bitcast(id);
    case Op::construct: return composite(type_and_sources(id));
    case Op::extract:
    case Op::insert: return write_composite_access(id);
    case Op::call: return write_call(id);
    case Op::barrier:
    case Op::subgroup_barrier:
    case Op::memory_barrier: write_barrier(instr); return 0;
    default: break;
  }
  if (const auto* row = find_row(system_values, instr.op)) return write_system_value(instr, row->code);
  if (const Id result = write_subgroup_operation(id)) return result;
  if (ir::is_macro(instr.op)) return write_operation(id);
  unsupported(fmt::format("the lowered operation {} in SPIR-V", ir::name_of(instr.op)));
}

}  // namespace lockstep::spirv::writing
