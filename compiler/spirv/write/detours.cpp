// Spellings of a shader that say a plain thing by way of something that the IR lacks. Each gives the same result only
// if that is compiled correctly.
#include <algorithm>

#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {

using ir::Type;
using ir::Value;

Id FunctionWriter::with_zeroed_word(Id local_index) {
  using enum spv::Op;
  constexpr uint32_t count = 4;
  const Id words = declarations_.zeroed_words(count), integer = type(ir::u32);
  if (words == 0) return local_index;
  const Id cell = compute(OpAccessChain,
                          {assembly_.type(OpTypePointer, {word(spv::StorageClass::Workgroup), integer}), words,
                           compute(OpBitwiseAnd, {integer, local_index, declarations_.literal(ir::u32, count - 1)})});
  return compute(OpIAdd, {integer, local_index, compute(OpLoad, {integer, cell})});
}

// A structure's first member has its address.
Id FunctionWriter::through_linked_structure(Id address, Type pointer) {
  using enum spv::Op;
  const Id wanted = type(pointer), link = declarations_.linked_address();
  const Id member =
      compute(OpAccessChain, {assembly_.type(OpTypePointer, {word(spv::StorageClass::PhysicalStorageBuffer), link}),
                              compute(OpConvertUToPtr, {link, address}), declarations_.unsigned_word(0)});
  return compute(OpBitcast, {wanted, member});
}

// PackDouble2x32 need not keep an infinity or a NaN, so those are still cast.
Id FunctionWriter::write_packed_double(Value id) {
  using enum spv::Op;
  if (fn_.type(id) != ir::f64 || fn_.type(fn_.operand(id, 0)) != ir::u32.vector(2) ||
      declarations_.is_signed(ir::u32) || !style_.uses(Spelling::double_packing))
    return 0;
  const Words cast = type_and_sources(id);
  const Id integer = type(ir::u32), all_ones = declarations_.literal(ir::u32, 0x7FF00000);
  const Id exponent = compute(OpBitwiseAnd, {integer, compute(OpCompositeExtract, {integer, cast[1], 1}), all_ones});
  return compute(OpSelect, {cast[0], compute(OpIEqual, {type(ir::b1), exponent, all_ones}), compute(OpBitcast, cast),
                            extended(GLSLstd450PackDouble2x32, cast)});
}

std::optional<FunctionWriter::Member> FunctionWriter::member_of_whole_block(Value pointer) {
  if (fn_.op(pointer) != ir::Op::deref_var) return std::nullopt;
  const ir::Variable variable = fn_[pointer].variable();
  if (declarations_.block_type(variable) == 0 || !style_.uses(Spelling::whole_blocks)) return std::nullopt;
  const std::vector<ir::Variable> members = declarations_.block_around(variable);
  return Member{declarations_.variable(variable), declarations_.block_type(variable),
                static_cast<uint32_t>(std::ranges::find(members, variable) - members.begin())};
}

// Every texel is resident, so the zeros are never chosen.
Id FunctionWriter::write_sparse_read(spv::Op plain, Type of, Words operands) {
  using enum spv::Op;
  assembly_.require(spv::Capability::SparseResidency);
  const Id texel = operands[0], integer = type(ir::u32);
  const auto sparse =
      plain == OpImageRead
          ? OpImageSparseRead
          : static_cast<spv::Op>(word(plain) - word(OpImageSampleImplicitLod) + word(OpImageSparseSampleImplicitLod));
  operands[0] = assembly_.type(OpTypeStruct, {integer, texel});
  const Id pair = compute(sparse, operands);
  Id is_resident =
      compute(OpImageSparseTexelsResident, {type(ir::b1), compute(OpCompositeExtract, {integer, pair, 0})});
  if (of.components > 1) {
    Words parts(1 + of.components, is_resident);
    parts[0] = type(of.of(ir::b1));
    is_resident = compute(OpCompositeConstruct, parts);
  }
  return compute(OpSelect, {texel, is_resident, compute(OpCompositeExtract, {texel, pair, 1}),
                            assembly_.constant(OpConstantNull, {texel})});
}

}  // namespace lockstep::spirv::writing
