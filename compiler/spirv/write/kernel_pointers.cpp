// Detours that a kernel's pointers may take: through the generic address space, a variable or a member of a structure.
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

bool KernelWriter::takes_generic_operand(const Place& place) const {
  return place.storage != spv::StorageClass::UniformConstant &&
         style_.uses(Spelling::generic_operands, word(place.storage));
}

KernelWriter::Place KernelWriter::to_generic(const Place& place) {
  assembly_.require(spv::Capability::GenericPointer);
  Place generic{0, spv::StorageClass::Generic, place.type};
  generic.pointer = compute(spv::Op::OpPtrCastToGeneric, {pointer_type(generic), place.pointer});
  return generic;
}

// The access may follow the cast at once, or a copy that hides it, or a cast back.
Id KernelWriter::perhaps_generic(const Place& place) {
  if (place.storage == spv::StorageClass::UniformConstant ||
      !style_.uses(Spelling::generic_pointers, word(place.storage)))
    return place.pointer;
  const Place generic = to_generic(place);
  if (place.type.is_float()) return compute(spv::Op::OpGenericCastToPtr, {pointer_type(place), generic.pointer});
  return place.type.bits == 32 ? generic.pointer : with_origin_hidden(generic);
}

Id KernelWriter::with_origin_hidden(const Place& place) {
  return compute(spv::Op::OpSelect,
                 {pointer_type(place), declarations_.literal(ir::b1, 1), place.pointer, place.pointer});
}

Id KernelWriter::pointer_operand(const Place& place) {
  if (!takes_generic_operand(place)) return place.pointer;
  const Place generic = to_generic(place);
  return style_.uses(Spelling::checked_casts) ? generic.pointer : with_origin_hidden(generic);
}

Id KernelWriter::from_generic(Id generic, const Place& to) {
  if (!style_.uses(Spelling::checked_casts)) return compute(spv::Op::OpGenericCastToPtr, {pointer_type(to), generic});
  return compute(spv::Op::OpGenericCastToPtrExplicit, {pointer_type(to), generic, word(to.storage)});
}

// As clang treats every argument when it does not optimize.
Id KernelWriter::through_variable(Id argument, Id of) {
  const uint32_t storage = word(spv::StorageClass::Function);
  const Id variable = add_local({assembly_.type(spv::Op::OpTypePointer, {storage, of}), storage});
  emit(spv::Op::OpStore, {variable, argument});
  return compute(spv::Op::OpLoad, {of, variable});
}

Id KernelWriter::through_structure(Id pointer, Id of) {
  using enum spv::Op;
  const uint32_t storage = word(spv::StorageClass::Function);
  const auto member = [&](Id structure, uint32_t index, Id member_type) {
    return compute(OpInBoundsAccessChain, {assembly_.type(OpTypePointer, {storage, member_type}), structure,
                                           declarations_.unsigned_word(index)});
  };
  if (style_.uses(Spelling::linked_structures)) {
    const Id link = assembly_.linked_structure(spv::StorageClass::Function, of), node = add_local({link, storage});
    emit(OpStore, {member(node, 0, link), node});
    emit(OpStore, {member(node, 1, of), pointer});
    const Id same_node = compute(OpLoad, {link, member(node, 0, link)});
    return compute(OpLoad, {of, member(same_node, 1, of)});
  }
  const Id structure = assembly_.type(OpTypeStruct, {type(ir::u32), of});
  const Id holder = add_local({assembly_.type(OpTypePointer, {storage, structure}), storage});
  emit(OpStore, {holder, compute(OpCompositeConstruct, {structure, declarations_.unsigned_word(1), pointer})});
  return compute(OpCompositeExtract, {of, compute(OpLoad, {structure, holder}), 1});
}

// A misaligned word comes first where there is room, so that the member lies elsewhere unless the structure is packed.
KernelWriter::Place KernelWriter::packed_member(const Place& whole, ir::Type to, uint32_t offset) {
  using enum spv::Op;
  Words members;
  if (offset >= 5) members = {type(ir::u8), type(ir::u32)};
  if (const uint32_t rest = offset >= 5 ? offset - 5 : offset; rest != 0)
    members.push_back(assembly_.type(OpTypeArray, {type(ir::u8), declarations_.unsigned_word(rest)}));
  const Id index = declarations_.unsigned_word(static_cast<uint32_t>(members.size()));
  members.push_back(kernel_held_type(declarations_, to));
  Id& packed = packed_structures_[members];
  if (packed == 0) {
    packed = assembly_.distinct_type(OpTypeStruct, members);
    assembly_.decorate(packed, spv::Decoration::CPacked);
  }
  const Id start = compute(OpBitcast, {assembly_.type(OpTypePointer, {word(whole.storage), packed}), whole.pointer});
  Place result{0, whole.storage, to};
  result.pointer = compute(OpInBoundsAccessChain, {pointer_type(result), start, index});
  return result;
}

}  // namespace lockstep::spirv::writing
