// ALU and macro operations. After legalization each is one SPIR-V instruction, or one member of a pair that one gives.
#include <fmt/format.h>

#include <utility>

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

// The plainest row for each operation, by [operation][on booleans or partial].
template <class Code>
using RowIndex = std::array<std::array<const Correspondence<Code>*, 2>, ir::op_count>;

template <class Code, size_t Rows>
constexpr RowIndex<Code> index_rows(const Correspondence<Code> (&table)[Rows]) {
  RowIndex<Code> index{};
  for (size_t i = Rows; i-- > 0;) {
    if (table[i].form & (Form::swapped | Form::negated)) continue;
    index[static_cast<size_t>(table[i].op)][table[i].form != 0] = &table[i];
  }
  return index;
}

template <class Code>
const Correspondence<Code>* best_row(const RowIndex<Code>& index, Op op, bool special) {
  const auto& rows = index[static_cast<size_t>(op)];
  return rows[special] != nullptr ? rows[special] : rows[!special];
}

constexpr RowIndex<spv::Op> core_rows = index_rows(core_operations);
constexpr RowIndex<GLSLstd450> glsl_rows = index_rows(glsl_operations);

bool is_transcendental(GLSLstd450 code) { return code >= GLSLstd450Radians && code <= GLSLstd450Log2; }

bool is_shift(Op op) { return op >= Op::ishl && op <= Op::ushr; }

// Whether the result may differ in signedness from the operands.
bool is_signless(Op op) {
  return (op >= Op::iadd && op <= Op::ineg) || op == Op::idiv || (op >= Op::iand && op <= Op::ushr);
}

}  // namespace

Words FunctionWriter::type_and_sources(Value id) {
  const ir::Instr& instr = fn_[id];
  Words operands;
  operands.reserve(instr.num_srcs + 1U);
  operands.push_back(type(instr.type));
  const unsigned first_scalar = instr.op == Op::bfi ? 2 : instr.op == Op::ubfe || instr.op == Op::ibfe ? 1 : ~0U;
  for (unsigned i = 0; i < instr.num_srcs; ++i) {
    if (!ir::takes_swizzles(instr.op)) {
      operands.push_back(operand(id, i));
    } else if (i == 1 && is_shift(instr.op) && instr.type.bits != 32 && fn_.op(fn_.operand(id, 1)) == Op::constant &&
               fn_[fn_.operand(id, 1)].imm < instr.type.bits && style_.uses(Spelling::counts_as_wide_as_values)) {
      operands.push_back(declarations_.literal(instr.type, fn_[fn_.operand(id, 1)].imm));
    } else if (i == 1 && is_shift(instr.op) && instr.type.bits != 32 && style_.uses(Spelling::converted_counts)) {
      operands.push_back(compute(spv::Op::OpUConvert, {declarations_.unsigned_type(instr.type),
                                                       source(fn_.src(id, 1), instr.type.components)}));
    } else {
      operands.push_back(source(fn_.src(id, i), i >= first_scalar ? 1 : ir::components_read(fn_, id, i)));
    }
  }
  return operands;
}

Id FunctionWriter::write_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  const Type first = fn_.type(fn_.operand(id, 0));
  const size_t start = body_.size();
  Id result = write_special_operation(id);
  if (result == 0) {
    if (const auto* core = best_row(core_rows, instr.op, first.is_bool())) {
      result = write_core_operation(id, *core);
    } else if (const auto* glsl = best_row(glsl_rows, instr.op, instr.has(ir::Flag::partial))) {
      if (first.bits == 64 && is_transcendental(glsl->code)) {
        unsupported(fmt::format("{} of a double in SPIR-V", ir::name_of(instr.op)));
      }
      result = extended(glsl->code, type_and_sources(id));
    } else {
      unsupported(fmt::format("{} in SPIR-V", ir::name_of(instr.op)));
    }
  }
  const bool is_computed = body_.size() != start && declarations_.constness(result) == Constness::none;
  if (is_computed && instr.op != Op::mov && instr.op != Op::select) decorate_precision(instr, result);
  if (!instr.has(ir::Flag::saturate) && instr.op != Op::fsat) return result;
  const Id clamped =
      extended(GLSLstd450NClamp, {type(instr.type), result, declarations_.literal(instr.type, 0),
                                  declarations_.literal(instr.type, ir::from_double(1, instr.type.bits))});
  decorate_precision(instr, clamped);
  return clamped;
}

// What the tables of correspondences do not cover; 0 for anything else.
Id FunctionWriter::write_special_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  const Type of = instr.type;
  if (const std::optional<Comparison> merged = merging_.comparison(id)) {
    if (fn_.type(merged->left.value).is_pointer()) {
      allow_variable_pointer(fn_.type(merged->left.value));
      assembly_.require_version(version_1_4);
    }
    const bool is_other_name =
        merged->code == spv::Op::OpFOrdNotEqual && assembly_.is_kernel() && style_.uses(Spelling::less_or_greater);
    const Id result = compute(is_other_name ? spv::Op::OpLessOrGreater : merged->code,
                              {type(of), source(merged->left, of.components), source(merged->right, of.components)});
    if (merged->code == spv::Op::OpPtrDiff) {
      const uint32_t stride = declarations_.pointer_stride(fn_.type(merged->left.value));
      return compute(spv::Op::OpIMul, {type(of), result, declarations_.literal(of, stride)});
    }
    // The outermost instruction is a boolean one. Its own flags are the caller's to write.
    decorate_precision({.op = instr.op, .flags = static_cast<ir::Flags>(merged->flags & ~instr.flags)}, result);
    return result;
  }
  if (const Id member = member_of_earlier_pair(id)) return member;
  const ir::Src first = fn_.src(id, 0);
  switch (instr.op) {
    case Op::i2i:
    case Op::u2u:
    case Op::f2f: return fn_.type(first.value).bits == of.bits ? source(first, of.components) : 0;
    case Op::mov:
    case Op::fsat: return source(first, of.components);
    case Op::select:
      allow_variable_pointer(of);
      if (of.components > 1 && fn_.type(first.value).components == 1 && style_.uses(Spelling::later_version)) {
        return compute(spv::Op::OpSelect, {type(of), source(first, 1), source(fn_.src(id, 1), of.components),
                                           source(fn_.src(id, 2), of.components)});
      }
      if (!of.is_aggregate()) return compute(spv::Op::OpSelect, type_and_sources(id));
      assembly_.require_version(version_1_4);
      return compute(spv::Op::OpSelect, {type(of), source(first, 1), operand(id, 1), operand(id, 2)});
    case Op::ixor: return of.is_bool() ? compute(spv::Op::OpLogicalNotEqual, type_and_sources(id)) : 0;
    case Op::b2i:
    case Op::b2f:
      return compute(spv::Op::OpSelect, {type(of), source(first, of.components),
                                         declarations_.literal(of, of.is_int() ? 1 : ir::from_double(1, of.bits)),
                                         declarations_.literal(of, 0)});
    case Op::fmul:
      if (of.components == 1 || fn_.type(fn_.operand(id, 1)).components > 1) return 0;
      if (!style_.uses(Spelling::vector_times_scalar)) return 0;
      return compute(spv::Op::OpVectorTimesScalar, {type(of), source(first, of.components), source(fn_.src(id, 1), 1)});
    case Op::fadd: return write_derivative_width(id);
    case Op::iadd:
    case Op::isub:
    case Op::imul: return style_.uses(Spelling::low_halves, word(instr.op)) ? write_member_of_pair(id) : 0;
    case Op::umul_high:
    case Op::imul_high:
    case Op::uadd_carry:
    case Op::usub_borrow:
    case Op::frexp_sig:
    case Op::frexp_exp:
    case Op::fmodf_fraction: return write_member_of_pair(id);
    default: return 0;
  }
}

Id FunctionWriter::write_core_operation(Value id, const Correspondence<spv::Op>& row) {
  const ir::Instr& instr = fn_[id];
  Words operands = type_and_sources(id);
  if (instr.op == Op::udiv || instr.op == Op::umod || instr.op == Op::u2u || instr.op == Op::f2u) {
    operands[0] = declarations_.unsigned_type(instr.type);
    if (operands.size() == 3) {
      for (size_t i : {1, 2}) operands[i] = as_unsigned(operands[i], instr.type);
    }
    return from_unsigned(compute(row.code, operands), instr.type);
  }
  if (instr.type.is_int() && is_signless(instr.op) && style_.uses(Spelling::mixed_signedness) &&
      style_.uses(Spelling::other_signedness, word(instr.op))) {
    const Id wanted = std::exchange(operands[0], declarations_.type_of_other_sign(instr.type));
    return compute(spv::Op::OpBitcast, {wanted, compute(row.code, operands)});
  }
  if (instr.type.is_bool() && style_.uses(Spelling::swapped_comparison, word(instr.op))) {
    if (const auto* swapped = find_row(core_operations, instr.op, Form::swapped)) {
      return compute(swapped->code, {operands[0], operands[2], operands[1]});
    }
  }
  const Id result = compute(row.code, operands);
  if (instr.op >= Op::i2f && instr.op <= Op::f2f) decorate_rounding(id, result);
  decorate_wrapping(instr, result);
  return result;
}

void FunctionWriter::decorate_precision(const ir::Instr& instr, Id result) {
  if (instr.has(ir::Flag::exact) && !module_.has(ir::Mode::fast_math_flags))
    assembly_.decorate(result, spv::Decoration::NoContraction);
}

Id FunctionWriter::write_integer_dot(Value id) {
  using spv::Capability;
  const ir::Instr& instr = fn_[id];
  const Type factor = fn_.type(fn_.operand(id, 0));
  const bool is_packed = factor.components == 1;
  const Capability for_vectors =
      factor == ir::u8.vector(4) ? Capability::DotProductInput4x8Bit : Capability::DotProductInputAll;
  assembly_.require(Capability::DotProduct);
  assembly_.require(is_packed ? Capability::DotProductInput4x8BitPacked : for_vectors);

  // What is unsigned must have an unsigned type.
  const bool is_unsigned = instr.op == Op::udot || instr.op == Op::udot_sat;
  Words operands = type_and_sources(id);
  if (instr.op != Op::sdot && instr.op != Op::sdot_sat) {
    operands[1] = as_unsigned(operands[1], factor);
    operands[2] = as_unsigned(operands[2], factor);
  }
  if (is_unsigned) operands[0] = declarations_.unsigned_type(instr.type);
  if (instr.op == Op::udot_sat) operands[3] = as_unsigned(operands[3], instr.type);
  if (is_packed) operands.push_back(word(spv::PackedVectorFormat::PackedVectorFormat4x8Bit));
  const Id result = compute(find_row(integer_dots, instr.op)->code, operands);
  return is_unsigned ? from_unsigned(result, instr.type) : result;
}

void FunctionWriter::decorate_wrapping(const ir::Instr& instr, Id result) {
  const bool may_promise = (instr.op >= Op::iadd && instr.op <= Op::ineg) || instr.op == Op::ishl;
  if (!may_promise || declarations_.constness(result) != Constness::none ||
      !instr.has(ir::Flag::no_signed_wrap | ir::Flag::no_unsigned_wrap))
    return;
  // Vulkan does not take the extension, only the version that has these decorations.
  if (assembly_.is_kernel()) assembly_.require_extension("SPV_KHR_no_integer_wrap_decoration");
  if (!assembly_.is_kernel()) assembly_.require_version(version_1_4);
  if (instr.has(ir::Flag::no_signed_wrap)) assembly_.decorate(result, spv::Decoration::NoSignedWrap);
  if (instr.has(ir::Flag::no_unsigned_wrap) && instr.op != Op::ineg)
    assembly_.decorate(result, spv::Decoration::NoUnsignedWrap);
}

// A shader may name a rounding mode only where it narrows to a half on the way into a buffer.
void FunctionWriter::decorate_rounding(Value id, Id result) {
  const ir::Instr& instr = fn_[id];
  const auto rounding = static_cast<ir::Rounding>(instr.mode);
  if (rounding == ir::Rounding::unspecified || rounding == module_.controls(instr.type.bits).rounding) return;
  bool allowed = instr.op == Op::f2f && instr.type.bits == 16 && rounding <= ir::Rounding::toward_zero;
  for (Value user : ir::instrs(fn_)) {
    for (ir::Src src : fn_.srcs(user)) {
      if (src.value != id) continue;
      allowed &= fn_.op(user) == Op::store && fn_.type(fn_.operand(user, 0)).space >= ir::Space::storage;
    }
  }
  if (!allowed) unsupported("a rounding mode on a conversion in Vulkan SPIR-V");
  const auto mode = rounding == ir::Rounding::toward_zero ? spv::FPRoundingMode::RTZ : spv::FPRoundingMode::RTE;
  assembly_.decorate(result, spv::Decoration::FPRoundingMode, {word(mode)});
}

}  // namespace lockstep::spirv::writing
