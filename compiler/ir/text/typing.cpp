#include "compiler/ir/text/typing.h"

#include <algorithm>

#include "compiler/ir/signature.h"

namespace lockstep::ir::text {
namespace {

Type nth(std::span<const Type> types, size_t i) { return i < types.size() ? types[i] : no_type; }
Type scalar_of(Type type) { return type.is_numeric() ? type.scalar() : type; }
bool among(Op op, Op first, Op last) { return op >= first && op <= last; }

// The scalar type that a class in an ALU signature stands for, given the operands whose types are known.
Type class_type(AluSignature signature, TypeClass of, std::span<const Type> operands) {
  if (const Type fixed = fixed_type(of); !fixed.is_none()) return fixed;
  for (size_t i = 0; i < signature.arity(); ++i) {
    if (signature.source(i) == of && !nth(operands, i).is_none()) return scalar_of(operands[i]);
  }
  return of == TypeClass::floating ? f32 : no_type;
}

Type alu_result(Op op, std::span<const Type> operands) {
  const AluSignature signature = alu_signature(op);
  const Type scalar = class_type(signature, signature.result(), operands);
  unsigned components = 1;
  for (const Type operand : operands) components = std::max<unsigned>(components, operand.components);
  return scalar.is_numeric() ? scalar.vector(components) : scalar;
}

bool has_one_type_throughout(Op op) {
  return among(op, Op::iclamp, Op::fmodf_fraction) || among(op, Op::fcross, Op::freflect);
}

bool keeps_first_type(Op op) {
  return has_one_type_throughout(op) || among(op, Op::broadcast, Op::quad_swap) ||
         among(op, Op::broadcast_first, Op::exclusive_scan) || is_derivative(op) || op == Op::frefract ||
         op == Op::insert || op == Op::insert_dynamic || op == Op::matrix_times_scalar || op == Op::matrix_inverse ||
         op == Op::deref_offset || op == Op::rotate;
}

Type fixed_result(Op op) {
  struct Row {
    Op first, last;
    Type type;
  };
  static constexpr Row rows[] = {
      {Op::all, Op::any, b1},
      {Op::pack_snorm4x8, Op::pack_unorm2x16, u32},
      {Op::unpack_snorm4x8, Op::unpack_unorm4x8, f32.vector(4)},
      {Op::unpack_snorm2x16, Op::unpack_unorm2x16, f32.vector(2)},
      {Op::pack_half2x16, Op::pack_half2x16, u32},
      {Op::unpack_half2x16, Op::unpack_half2x16, f32.vector(2)},
      {Op::vote_equal, Op::ballot_bit_extract, b1},
      {Op::ballot_find_lsb, Op::ballot_exclusive_count, u32},
      {Op::subgroup_eq_mask, Op::subgroup_lt_mask, u32.vector(4)},
      {Op::quad_all, Op::quad_any, b1},
      {Op::pointer_to_int, Op::pointer_to_int, u64},
      {Op::array_length, Op::array_length, u32},
      {Op::resource_address, Op::resource_address, u64},
      {Op::resource_size, Op::resource_size, u32},
      {Op::constants_address, Op::constants_address, u64},
      {Op::workgroup_id, Op::global_id, u32.vector(3)},
      {Op::local_index, Op::num_subgroups, u32},
      {Op::elect, Op::vote_any, b1},
      {Op::ballot, Op::ballot, u32.vector(4)},
      {Op::vertex_index, Op::base_instance, u32},
      {Op::frag_coord, Op::frag_coord, f32.vector(4)},
      {Op::front_facing, Op::front_facing, b1},
      {Op::primitive_id, Op::primitive_id, u32},
      {Op::is_helper, Op::is_helper, b1},
  };
  for (const Row& row : rows) {
    if (among(op, row.first, row.last)) return row.type;
  }
  return no_type;
}

}  // namespace

Type Typing::element(Type whole, uint64_t index) const {
  if (!whole.is_aggregate()) return whole.is_numeric() ? whole.scalar() : no_type;
  if (!types.has_shape(whole, Shape::structure)) return types.element(whole, 0);
  return index < types.length(whole) ? types.element(whole, static_cast<uint32_t>(index)) : no_type;
}

Type Typing::loaded(Type pointer) const {
  return pointer.is_pointer() ? types.value_type(types.pointee(pointer)) : no_type;
}

Type Typing::pointer_to_element(Type pointer, uint64_t index) const {
  const Type part = pointer.is_pointer() ? element(types.pointee(pointer), index) : no_type;
  return part.is_none() ? no_type : types.pointer(pointer.space, part);
}

Type Typing::result(const Instr& instr, std::span<const Type> operands) const {
  const Type first = nth(operands, 0);
  if (is_alu(instr.op)) return alu_result(instr.op, operands);
  if (keeps_first_type(instr.op)) return first;
  switch (instr.op) {
    case Op::fdot:
    case Op::extract_dynamic:
    case Op::flength:
    case Op::fdistance: return scalar_of(first);
    case Op::vec:
      if (!first.is_numeric() || operands.size() > max_components) return no_type;
      return first.vector(static_cast<unsigned>(operands.size()));
    case Op::extract: return element(first, instr.imm);
    case Op::call: return module.functions.contains(instr.callee()) ? module.functions[instr.callee()].result : no_type;
    case Op::deref_var:
      if (!module.variables.contains(instr.variable())) return no_type;
      return types.pointer(module.variables[instr.variable()].space, module.variables[instr.variable()].type);
    case Op::deref_struct:
    case Op::deref_array:
    case Op::deref_wildcard: return pointer_to_element(first, instr.imm);
    case Op::load:
    case Op::atomic:
    case Op::atomic_cmpxchg: return loaded(first);
    case Op::atomic_at:
    case Op::atomic_cmpxchg_at: return nth(operands, 1);
    case Op::load_reg: return fn.regs.contains(instr.reg()) ? fn.regs[instr.reg()].type : no_type;
    default: return fixed_result(instr.op);
  }
}

Type Typing::operand(const Instr& instr, std::span<const Type> operands, unsigned i) const {
  const Type first = nth(operands, 0);
  const Type own = instr.type.is_none() ? first : instr.type;
  if (is_alu(instr.op)) {
    const AluSignature signature = alu_signature(instr.op);
    if (i >= signature.arity()) return no_type;
    if (signature.source(i) == signature.result() && !instr.type.is_none()) return scalar_of(instr.type);
    return class_type(signature, signature.source(i), operands);
  }
  if (has_one_type_throughout(instr.op) || (i == 0 && keeps_first_type(instr.op))) return own;
  switch (instr.op) {
    case Op::phi: return instr.type;
    case Op::vec: return scalar_of(own);
    case Op::construct: return element(instr.type, i);
    case Op::insert: return element(own, instr.imm);
    case Op::call: {
      if (!module.functions.contains(instr.callee())) return no_type;
      const Function& callee = module.functions[instr.callee()];
      return i < callee.params.size() ? callee.type(callee.params[i]) : no_type;
    }
    case Op::store:
    case Op::atomic:
    case Op::atomic_cmpxchg: return i > 0 ? loaded(first) : no_type;
    case Op::load_at:
    case Op::store_at:
    case Op::atomic_at:
    case Op::atomic_cmpxchg_at: return i > 0 ? instr.type : instr.space == Space::global ? u64 : u32;
    case Op::store_reg: {
      if (i > 0 || !fn.regs.contains(instr.reg())) return no_type;
      const Type stored = fn.regs[instr.reg()].type;
      return stored.vector(static_cast<unsigned>(std::popcount(instr.write_mask)));
    }
    case Op::branch: return first;
    case Op::jump_return: return fn.result;
    default: return no_type;
  }
}

}  // namespace lockstep::ir::text
