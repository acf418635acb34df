// A kernel's variables, pointers and accesses. Its types have no declared layout, so where the IR's is not C's, an
// address is computed in bytes.
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Shape;
using ir::Space;
using ir::Type;
using ir::Value;
using spv::StorageClass;

struct Extent {
  uint32_t size, alignment;
};

// None if C would lay the type out otherwise than the IR does.
std::optional<Extent> extent_in_c(const ir::TypeTable& types, Type type) {
  if (!type.is_aggregate()) {
    const uint32_t size = std::bit_ceil(types.size(type));
    return type.is_bool() ? std::nullopt : std::optional(Extent{size, size});
  }
  const ir::TypeInfo& info = types.info(type);
  if (info.length == 0 || (info.shape != Shape::array && info.shape != Shape::structure)) return std::nullopt;
  if (info.shape == Shape::array) {
    const std::optional<Extent> element = extent_in_c(types, info.element);
    if (!element || element->size != info.stride) return std::nullopt;
    return Extent{info.length * info.stride, element->alignment};
  }
  Extent whole{0, 1};
  for (const ir::Member& member : info.members) {
    const std::optional<Extent> part = extent_in_c(types, member.type);
    if (!part || align_up(whole.size, part->alignment) != member.offset) return std::nullopt;
    whole = {member.offset + part->size, std::max(whole.alignment, part->alignment)};
  }
  return Extent{align_up(whole.size, whole.alignment), whole.alignment};
}

Type held_as(const ir::TypeTable& types, Type type) {
  if (type.is_bool()) return type.of(ir::u32);
  return extent_in_c(types, type) ? type : ir::u8;
}

bool is_indexable(const ir::TypeTable& types, Type type) { return type.is_aggregate() && extent_in_c(types, type); }

bool has_padding(const ir::TypeTable& types, Type type) {
  std::vector<ir::Leaf> leaves;
  types.append_leaves(type, 0, leaves);
  uint32_t filled = 0;
  for (const ir::Leaf& leaf : leaves) filled += leaf.type.component_bytes();
  return filled != types.size(type);
}

bool is_all_zeros(const ir::Function& fn, Value id) {
  if (fn.op(id) == Op::constant) return fn[id].imm == 0;
  const std::span<const ir::Src> parts = fn.srcs(id);
  return (fn.op(id) == Op::construct || fn.op(id) == Op::vec) &&
         std::all_of(parts.begin(), parts.end(),
                     [&](ir::Src part) { return part.tag == 0 && is_all_zeros(fn, part.value); });
}

}  // namespace

Id kernel_held_type(Declarations& declarations, Type pointee) {
  return declarations.type(held_as(declarations.module.types, pointee));
}

Id kernel_pointer_type(Declarations& declarations, StorageClass storage, Type pointee) {
  const Id held = kernel_held_type(declarations, pointee);
  return declarations.assembly.type(spv::Op::OpTypePointer, {word(storage), held});
}

StorageClass kernel_storage_class(Space space) {
  if (space == Space::shared) return StorageClass::Workgroup;
  return space <= Space::private_ || space == Space::uniform ? StorageClass::Function : StorageClass::CrossWorkgroup;
}

KernelWriter::Place KernelWriter::place_of(Value pointer) {
  const Type of = fn_.type(pointer);
  const bool in_table = module_.variables[ir::root_variable(fn_, pointer)].space == Space::global;
  return {value(pointer), in_table ? StorageClass::UniformConstant : kernel_storage_class(of.space),
          module_.types.pointee(of), pointer};
}

KernelWriter::Place KernelWriter::cast(const Place& place, Type to) {
  Place result{place.pointer, place.storage, to};
  const Id from_type = pointer_type(place), to_type = pointer_type(result);
  if (from_type != to_type) result.pointer = compute(spv::Op::OpBitcast, {to_type, place.pointer});
  return result;
}

KernelWriter::Place KernelWriter::moved(const Place& place, Type to, Id bytes) {
  Place start = cast(place, ir::u8);
  start.pointer = compute(spv::Op::OpPtrAccessChain, {pointer_type(start), start.pointer, bytes});
  return cast(start, to);
}

KernelWriter::Place KernelWriter::part(const Place& whole, uint32_t index) {
  Place result{0, whole.storage, module_.types.element(whole.type, index)};
  if (!is_indexable(module_.types, whole.type)) {
    const uint32_t offset = module_.types.offset(whole.type, index);
    if (style_.uses(Spelling::packed_structures)) return packed_member(whole, result.type, offset);
    return moved(whole, result.type, declarations_.literal(ir::u64, offset));
  }
  result.pointer = element(whole, result.type, declarations_.unsigned_word(index), true);
  return result;
}

Id KernelWriter::element(const Place& whole, Type to, Id index, bool is_in_bounds) {
  if (whole.storage != StorageClass::Generic && takes_generic_operand(whole)) {
    const Id generic = element(to_generic(whole), to, index, is_in_bounds);
    return from_generic(generic, {0, whole.storage, to});
  }
  const Id pointer = pointer_type({0, whole.storage, to});
  if (style_.uses(Spelling::plain_chains))
    return compute(is_in_bounds ? spv::Op::OpInBoundsAccessChain : spv::Op::OpAccessChain,
                   {pointer, whole.pointer, index});
  return compute(is_in_bounds ? spv::Op::OpInBoundsPtrAccessChain : spv::Op::OpPtrAccessChain,
                 {pointer, whole.pointer, declarations_.literal(ir::u64, 0), index});
}

Id KernelWriter::index_of_element(Value index) {
  return style_.uses(Spelling::narrow_indices) ? value(index) : scaled(index, 1);
}

Id KernelWriter::write_member_at_offset(Value id) {
  const Value structure = fn_.operand(id, 0);
  if (fn_.op(structure) != Op::deref_offset || !style_.uses(Spelling::merged_offsets)) return 0;
  const Place base = place_of(fn_.operand(structure, 0));
  const std::optional<Extent> extent = extent_in_c(module_.types, base.type);
  if (!extent || extent->size != fn_[structure].imm) return 0;
  return compute(
      spv::Op::OpInBoundsPtrAccessChain,
      {pointer_type({0, base.storage, module_.types.pointee(fn_.type(id))}), base.pointer,
       index_of_element(fn_.operand(structure, 1)), declarations_.unsigned_word(static_cast<uint32_t>(fn_[id].imm))});
}

bool KernelWriter::moves_whole(Type aggregate) const {
  if (!style_.uses(Spelling::whole_aggregates)) return false;
  const std::optional<Extent> extent = extent_in_c(module_.types, aggregate);
  return extent && extent->size == module_.types.size(aggregate) && !has_padding(module_.types, aggregate);
}

Id KernelWriter::write_half_load(Value id) {
  const Type of = fn_.type(id);
  const Value half = fn_.operand(id, 0);
  if (fn_.op(id) != Op::f2f || of.bits != 32 || fn_.type(half) != of.of(ir::f16) || fn_.op(half) != Op::load ||
      fn_[id].prev != half || !ir::is_plain(fn_, fn_.src(id, 0), of.components) || !style_.uses(Spelling::half_loads))
    return 0;
  Words operands{type(of), declarations_.literal(ir::u64, 0),
                 pointer_operand(cast(place_of(fn_.operand(half, 0)), ir::f16))};
  if (of.components > 1) operands.push_back(of.components);
  return call_built_in(of.components > 1 ? OpenCLLIB::Vload_halfn : OpenCLLIB::Vload_half, operands);
}

Id KernelWriter::scaled(Value index, uint64_t stride) {
  const ir::Instr& instr = fn_[index];
  if (instr.op == Op::constant) return declarations_.literal(ir::u64, sign_extend(instr.imm, instr.type.bits) * stride);
  const Id wide = instr.type.bits == 64 ? value(index) : compute(spv::Op::OpSConvert, {type(ir::u64), value(index)});
  return stride == 1 ? wide : compute(spv::Op::OpIMul, {type(ir::u64), wide, declarations_.literal(ir::u64, stride)});
}

Id KernelWriter::table(ir::Variable variable) {
  const ir::VariableData& data = module_.variables[variable];
  const Type element = is_indexable(module_.types, data.type) ? module_.types.info(data.type).element : ir::no_type;
  if (!element.is_numeric() || element.components != 1) unsupported("a constant table that is no array of scalars");
  const uint32_t size = element.component_bytes();
  Bytes contents = data.contents;
  contents.resize(module_.types.size(data.type));
  Words parts{type(data.type)};
  for (size_t at = 0; at < contents.size(); at += size) {
    parts.push_back(declarations_.literal(element, read_bytes(&contents[at], size)));
  }
  return declarations_.constant_composite(parts);
}

Id KernelWriter::address_of(ir::Variable variable) {
  const ir::VariableData& data = module_.variables[variable];
  if (local_ids_[variable] != 0 && data.space != Space::function) return local_ids_[variable];
  const bool is_table = data.space == Space::global, is_local = data.space <= Space::private_;
  const Place place{0, is_table ? StorageClass::UniformConstant : kernel_storage_class(data.space), data.type};
  const bool is_opaque = data.type.is_aggregate() && !is_indexable(module_.types, data.type);
  Id declared = pointer_type(place);
  if (is_opaque) {
    const Id words = assembly_.type(
        spv::Op::OpTypeArray, {type(ir::u64), declarations_.unsigned_word((module_.types.size(data.type) + 7) / 8)});
    declared = assembly_.type(spv::Op::OpTypePointer, {word(place.storage), words});
  }

  Id& id = declarations_.variable_id(variable);
  if (id == 0) {
    Words operands{declared, word(place.storage)};
    if (is_table) operands.push_back(table(variable));
    id = is_local ? assembly_.fresh() : assembly_.distinct_value(spv::Op::OpVariable, operands);
    is_local ? append_result(locals_, spv::Op::OpVariable, id, operands) : assembly_.add_interface(id, place.storage);
    if (is_table) assembly_.decorate(id, spv::Decoration::Constant);
    assembly_.name(id, data.name);
  }
  const Id address = is_opaque ? compute(spv::Op::OpBitcast, {pointer_type(place), id}) : id;
  if (data.space == Space::private_) local_ids_[variable] = address;
  return address;
}

Id KernelWriter::write_deref(Value id) {
  const ir::Instr& instr = fn_[id];
  if (instr.op == Op::deref_var) return address_of(instr.variable());
  if (!fn_.type(fn_.operand(id, 0)).is_pointer()) {
    return compute(spv::Op::OpConvertUToPtr, {type(instr.type), operand(id, 0)});
  }
  const ir::TypeTable& types = module_.types;
  const Place parent = place_of(fn_.operand(id, 0));
  const Type to = types.pointee(instr.type);
  switch (instr.op) {
    case Op::deref_cast:
      if (parent.storage != kernel_storage_class(instr.type.space)) unsupported("a cast between address spaces");
      return cast(parent, to).pointer;
    case Op::deref_struct:
      if (const Id merged = write_member_at_offset(id)) return merged;
      return part(parent, static_cast<uint32_t>(instr.imm)).pointer;
    case Op::deref_array:
      if (!is_indexable(types, parent.type)) {
        return moved(parent, to, scaled(fn_.operand(id, 1), types.stride(parent.type))).pointer;
      }
      return element(parent, to, index_of_element(fn_.operand(id, 1)), false);
    default:
      if (extent_in_c(types, held_as(types, to))->size != instr.imm) {
        return moved(parent, to, scaled(fn_.operand(id, 1), instr.imm)).pointer;
      }
      return compute(spv::Op::OpPtrAccessChain,
                     {pointer_type(parent), parent.pointer, index_of_element(fn_.operand(id, 1))});
  }
}

uint32_t KernelWriter::alignment_of(const Place& place) const {
  const bool understates = place.storage == StorageClass::CrossWorkgroup && place.type.bits != 32 &&
                           style_.uses(Spelling::unaligned_accesses, place.type.bits);
  return understates ? 1 : module_.types.alignment(place.type);
}

// The operands that tell vloadn and vstoren where a vector lies.
Words KernelWriter::offset_and_pointer(const Place& vector) {
  const Type held = held_as(module_.types, vector.type);
  const Op step = vector.origin == Value::none ? Op::none : fn_.op(vector.origin);
  if ((step == Op::deref_array || step == Op::deref_offset) && style_.uses(Spelling::vector_offsets)) {
    const Place first = place_of(fn_.operand(vector.origin, 0));
    const uint64_t stride = step == Op::deref_array ? module_.types.stride(first.type) : fn_[vector.origin].imm;
    if (stride == module_.types.size(held))
      return {scaled(fn_.operand(vector.origin, 1), 1), pointer_operand(cast(first, held.scalar()))};
  }
  return {declarations_.literal(ir::u64, 0), pointer_operand(cast(vector, held.scalar()))};
}

// Aggregates move a part at a time, because a store of a whole one may overwrite its padding.
Id KernelWriter::load_from(const Place& place) {
  const Type of = place.type;
  if (of.is_aggregate() && moves_whole(of))
    return compute(spv::Op::OpLoad,
                   {type(of), place.pointer, word(spv::MemoryAccessMask::Aligned), module_.types.alignment(of)});
  if (of.is_aggregate()) {
    Words parts{type(of)};
    for (uint32_t i = 0; i < module_.types.length(of); ++i) parts.push_back(load_from(part(place, i)));
    return compute(spv::Op::OpCompositeConstruct, parts);
  }
  const Type held = held_as(module_.types, of);
  const Id result_type = type(held);
  Id loaded = 0;
  if (held.components > 1 && style_.uses(Spelling::vector_accesses)) {
    const Words where = offset_and_pointer(place);
    loaded = call_built_in(OpenCLLIB::Vloadn, {result_type, where[0], where[1], held.components});
  } else {
    loaded = compute(spv::Op::OpLoad, {result_type, perhaps_generic(place), word(spv::MemoryAccessMask::Aligned),
                                       held.component_bytes()});
  }
  return of.is_bool() ? compute(spv::Op::OpINotEqual, {type(of), loaded, declarations_.literal(held, 0)}) : loaded;
}

void KernelWriter::store_to(const Place& place, Id id) {
  const Type of = place.type;
  if (of.is_aggregate() && moves_whole(of))
    return emit(spv::Op::OpStore,
                {place.pointer, id, word(spv::MemoryAccessMask::Aligned), module_.types.alignment(of)});
  if (of.is_aggregate()) {
    for (uint32_t i = 0; i < module_.types.length(of); ++i) {
      const Place to = part(place, i);
      store_to(to, compute(spv::Op::OpCompositeExtract, {type(to.type), id, i}));
    }
    return;
  }
  const Type held = held_as(module_.types, of);
  if (of.is_bool()) {
    id = compute(spv::Op::OpSelect, {type(held), id, declarations_.literal(held, 1), declarations_.literal(held, 0)});
  }
  // OpenCL lets a plain store of three components write a fourth.
  if (held.components == 3 || (held.components > 1 && style_.uses(Spelling::vector_accesses))) {
    const Id nothing = type(ir::no_type);
    const Words where = offset_and_pointer(place);
    call_built_in(OpenCLLIB::Vstoren, {nothing, id, where[0], where[1]});
  } else {
    emit(spv::Op::OpStore, {perhaps_generic(place), id, word(spv::MemoryAccessMask::Aligned), alignment_of(place)});
  }
}

// As llvm-spirv writes it: a copy from a constant.
bool KernelWriter::write_as_memset(const Place& place, Value stored) {
  if (!is_indexable(module_.types, place.type) || has_padding(module_.types, place.type) ||
      !is_all_zeros(fn_, stored) || !style_.uses(Spelling::copy_memory)) {
    return false;
  }
  Place zeros{0, StorageClass::UniformConstant, place.type};
  zeros.pointer = assembly_.distinct_value(
      spv::Op::OpVariable,
      {pointer_type(zeros), word(zeros.storage), assembly_.constant(spv::Op::OpConstantNull, {type(place.type)})});
  assembly_.decorate(zeros.pointer, spv::Decoration::Constant);
  assembly_.add_interface(zeros.pointer, zeros.storage);
  copy_bytes(place, zeros);
  return true;
}

// The offset of the dispatch is 0, which no compiler can know.
Id KernelWriter::size_of_copy(uint32_t bytes) {
  const Id size = declarations_.literal(ir::u64, bytes);
  if (!style_.uses(Spelling::computed_copy_sizes)) return size;
  const Id offset = compute(spv::Op::OpCompositeExtract, {type(ir::u64), load_sizes(spv::BuiltIn::GlobalOffset), 0});
  return compute(spv::Op::OpISub, {type(ir::u64), size, offset});
}

void KernelWriter::copy_bytes(const Place& to, const Place& from) {
  const auto bytes_at = [&](const Place& place) {
    const bool hides_type = style_.uses(Spelling::untyped_copies);
    return (hides_type ? moved(place, ir::u8, declarations_.literal(ir::u64, 0)) : cast(place, ir::u8)).pointer;
  };
  emit(spv::Op::OpCopyMemorySized, {bytes_at(to), bytes_at(from), size_of_copy(module_.types.size(to.type)),
                                    word(spv::MemoryAccessMask::Aligned), alignment_of(to)});
}

void KernelWriter::write_store(Value id) {
  const Place place = place_of(fn_.operand(id, 0));
  const Value stored = fn_.operand(id, 1);
  if (write_as_memset(place, stored) || write_store_by_async_copy(id)) return;
  const bool narrows = fn_.op(stored) == Op::f2f && place.type.bits == 16 && fn_.type(fn_.operand(stored, 0)).bits > 16;
  if (!narrows || !style_.uses(Spelling::vector_accesses)) return store_to(place, value(stored));
  const ir::Rounding rounding = ir::alu_form(module_, fn_, stored).rounding;
  call_built_in(place.type.components == 1 ? OpenCLLIB::Vstore_half_r : OpenCLLIB::Vstore_halfn_r,
                {type(ir::no_type), source(fn_.src(stored, 0), place.type.components),
                 declarations_.literal(ir::u64, 0), pointer_operand(cast(place, ir::f16)), rounding_mode(rounding)});
}

// As memcpy, where that moves the same bytes and the two cannot overlap.
void KernelWriter::write_kernel_copy(Value id) {
  const Place to = place_of(fn_.operand(id, 0)), from = place_of(fn_.operand(id, 1));
  const ir::Variable written = ir::root_variable(fn_, fn_.operand(id, 0)),
                     read = ir::root_variable(fn_, fn_.operand(id, 1));
  const bool are_apart =
      to.storage != from.storage || (written != read && written != ir::Variable::none && read != ir::Variable::none &&
                                     to.storage != StorageClass::CrossWorkgroup);
  if (to.type != from.type || !are_apart || has_padding(module_.types, to.type) ||
      !style_.uses(Spelling::copy_memory)) {
    return store_to(to, load_from(from));
  }
  copy_bytes(to, from);
}

}  // namespace lockstep::spirv::writing
