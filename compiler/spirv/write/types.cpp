// SPIR-V types for IR types, with their layout decorations and the capabilities that they need.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/spirv/write/declarations.h"
#include "compiler/spirv/write/kernel_writer.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Shape;
using ir::Space;
using ir::Type;
using spv::Capability;

// The widths of the scalars in `type`, as a set of bits.
unsigned widths_in(const ir::TypeTable& types, Type type) {
  if (!type.is_aggregate()) return type.bits;
  const ir::TypeInfo& info = types.info(type);
  if (info.shape != Shape::structure) return widths_in(types, info.element);
  unsigned widths = 0;
  for (const ir::Member& member : info.members) widths |= widths_in(types, member.type);
  return widths;
}

uint32_t vector_alignment(Type component, uint32_t length) {
  return component.component_bytes() * std::bit_ceil(length);
}

// Vulkan's base alignment, which in a uniform buffer is `at_least` 16 for an aggregate; 0 if a part is not aligned so.
uint32_t standard_alignment(const ir::TypeTable& types, Type type, uint32_t at_least) {
  if (!type.is_aggregate()) return vector_alignment(type, type.components);
  const ir::TypeInfo& info = types.info(type);
  if (info.shape != Shape::structure) {
    const bool row_major = types.has_shape(info.element, Shape::strided_vector);
    const uint32_t element = row_major ? vector_alignment(types.info(info.element).element, info.length)
                                       : standard_alignment(types, info.element, at_least);
    const uint32_t alignment = std::max(element, at_least);
    return element != 0 && types.stride(row_major ? info.element : type) % alignment == 0 ? alignment : 0;
  }
  uint32_t widest = at_least;
  for (const ir::Member& member : info.members) {
    const uint32_t alignment = standard_alignment(types, member.type, at_least);
    if (alignment == 0) return 0;
    // A vector needs only to stay inside one 16-byte row.
    const bool fits_row = !member.type.is_aggregate() && member.offset % 16 + types.size(member.type) <= 16;
    if (!fits_row && member.offset % std::min(alignment, member.type.is_aggregate() ? alignment : 16) != 0) return 0;
    widest = std::max(widest, alignment);
  }
  return widest;
}

}  // namespace

spv::StorageClass storage_class(Space space) {
  switch (space) {
    case Space::function: return spv::StorageClass::Function;
    case Space::private_: return spv::StorageClass::Private;
    case Space::shared: return spv::StorageClass::Workgroup;
    case Space::storage: return spv::StorageClass::StorageBuffer;
    case Space::uniform: return spv::StorageClass::Uniform;
    case Space::push: return spv::StorageClass::PushConstant;
    case Space::global: return spv::StorageClass::PhysicalStorageBuffer;
    case Space::input: return spv::StorageClass::Input;
    case Space::output: return spv::StorageClass::Output;
    case Space::opaque: return spv::StorageClass::UniformConstant;
    case Space::none: break;
  }
  LOCKSTEP_UNREACHABLE("a pointer into no space");
}

bool Declarations::is_laid_out(Space space) const {
  return (space >= Space::storage && space <= Space::global) || (space == Space::shared && shared_is_laid_out_);
}

Id Declarations::type(Type type) {
  if (type.is_none()) return assembly.type(spv::Op::OpTypeVoid, {});
  if (type.is_numeric()) return numeric_type(type, is_signed(type));
  Id& id = plain_types_[slot(type)];
  if (id == 0) id = type.is_pointer() ? pointer_type(type) : plain_aggregate(type);
  return id;
}

Id Declarations::unsigned_type(Type type) { return numeric_type(type, false); }

Id Declarations::numeric_type(Type type, bool is_signed) {
  if (type.components > 4) {
    if (!assembly.is_kernel() || type.components % 8 != 0) {
      unsupported(fmt::format("a vector of {} components in SPIR-V", type.components));
    }
    assembly.require(Capability::Vector16);
  }
  const unsigned kind = type.is_bool() ? 0 : type.is_float() ? 1 : is_signed ? 2 : 3;
  Id& id = numeric_types_[kind * 128 + std::countr_zero(type.bits) * 16 + type.components - 1];
  if (id != 0) return id;
  if (type.components > 1) {
    id = assembly.distinct_type(spv::Op::OpTypeVector, {numeric_type(type.scalar(), is_signed), type.components});
  } else if (type.is_bool()) {
    id = assembly.distinct_type(spv::Op::OpTypeBool, {});
  } else if (type.is_float()) {
    if (type.bits != 32) assembly.require(type.bits == 16 ? Capability::Float16 : Capability::Float64);
    float_widths_ |= type.bits;
    id = assembly.distinct_type(spv::Op::OpTypeFloat, {type.bits});
  } else {
    if (type.bits < 32) assembly.require(type.bits == 8 ? Capability::Int8 : Capability::Int16);
    if (type.bits == 64) assembly.require(Capability::Int64);
    id = assembly.distinct_type(spv::Op::OpTypeInt, {type.bits, is_signed});
  }
  return id;
}

Id Declarations::pointer_type(Type pointer) {
  const Type pointee = module.types.pointee(pointer);
  if (assembly.is_kernel()) return kernel_pointer_type(*this, kernel_storage_class(pointer.space), pointee);
  if (pointer.space == Space::opaque) unsupported("an image or a sampler that is passed on, in SPIR-V");
  if (pointer.space == Space::global) {
    assembly.require(Capability::PhysicalStorageBufferAddresses);
    require_storage(pointee, Space::global);
  }
  const Id id = memory_pointer(pointer.space, pointee);
  if (pointer_stride(pointer) != 0 && is_laid_out(pointer.space)) {
    assembly.decorate(id, spv::Decoration::ArrayStride, {pointer_stride(pointer)});
  }
  return id;
}

Id Declarations::memory_pointer(Space space, Type pointee) {
  return assembly.type(spv::Op::OpTypePointer, {word(class_of(space)), memory_type(pointee, space)});
}

Id Declarations::plain_aggregate(Type aggregate) {
  const ir::TypeInfo& info = module.types.info(aggregate);
  if (info.shape == Shape::strided_vector) return type(info.element.vector(info.length));
  if (info.shape == Shape::matrix) return assembly.type(spv::Op::OpTypeMatrix, {type(info.element), info.length});
  if (info.shape == Shape::array) {
    if (info.length == 0) unsupported("a run-time array outside a buffer");
    return assembly.type(spv::Op::OpTypeArray, {type(info.element), array_length(info.length)});
  }
  Words members;
  for (const ir::Member& member : info.members) members.push_back(type(member.type));
  return assembly.type(spv::Op::OpTypeStruct, members);
}

// An input or an output must have the sign of its format and of the other shader's, so it is unsigned in any style.
Id Declarations::varying_type(Type varying) {
  if (varying.is_numeric()) return unsigned_type(varying);
  const ir::TypeInfo& info = module.types.info(varying);
  if (info.shape == Shape::array)
    return assembly.type(spv::Op::OpTypeArray, {varying_type(info.element), unsigned_word(info.length)});
  if (info.shape != Shape::structure) return type(varying);
  Words members;
  for (const ir::Member& member : info.members) members.push_back(varying_type(member.type));
  return assembly.type(spv::Op::OpTypeStruct, members);
}

Id Declarations::memory_type(Type held, Space space) {
  if (space == Space::input || space == Space::output) return varying_type(held);
  return is_laid_out(space) ? laid_out_type(held) : type(held);
}

Id Declarations::laid_out_type(Type laid_out) {
  if (laid_out.is_bool()) return type(laid_out.of(ir::u32));
  if (!laid_out.is_aggregate()) return type(laid_out);
  const ir::TypeInfo& info = module.types.info(laid_out);
  // A matrix's layout is a decoration of the member that holds it.
  if (info.shape == Shape::matrix || info.shape == Shape::strided_vector) return type(laid_out);
  Id& id = laid_out_types_[laid_out.index];
  if (id != 0) return id;
  if (info.shape == Shape::structure) return id = laid_out_structure(laid_out);
  const Id element = laid_out_type(info.element);
  id = info.length == 0 ? assembly.distinct_type(spv::Op::OpTypeRuntimeArray, {element})
                        : assembly.distinct_type(spv::Op::OpTypeArray, {element, array_length(info.length)});
  assembly.decorate(id, spv::Decoration::ArrayStride, {info.stride});
  return id;
}

bool Declarations::is_block(Type structure) const {
  return ends_in_run_time_array(module.types, structure) || is_held_in(structure, [](Space) { return true; });
}

Id Declarations::laid_out_structure(Type structure) {
  const ir::TypeTable& types = module.types;
  const std::vector<ir::Member>& members = types.info(structure).members;
  Words member_types;
  for (const ir::Member& member : members) member_types.push_back(laid_out_type(member.type));
  const Id id = assembly.distinct_type(spv::Op::OpTypeStruct, member_types);
  const bool is_buffer_block =
      has_buffer_blocks_ && is_held_in(structure, [](Space space) { return space == Space::storage; });
  if (is_block(structure))
    assembly.decorate(id, is_buffer_block ? spv::Decoration::BufferBlock : spv::Decoration::Block);

  for (uint32_t i = 0; i < members.size(); ++i) {
    assembly.decorate_member(id, i, spv::Decoration::Offset, {members[i].offset});
    Type inner = members[i].type;
    while (types.has_shape(inner, Shape::array)) inner = types.info(inner).element;
    if (types.has_shape(inner, Shape::strided_vector)) unsupported("a strided vector outside a matrix");
    if (!types.has_shape(inner, Shape::matrix)) continue;
    const Type column = types.info(inner).element;
    const bool row_major = column.is_aggregate();
    assembly.decorate_member(id, i, row_major ? spv::Decoration::RowMajor : spv::Decoration::ColMajor);
    assembly.decorate_member(id, i, spv::Decoration::MatrixStride, {types.stride(row_major ? column : inner)});
  }
  return id;
}

void Declarations::require_storage(Type type, Space space) {
  const auto for_space = [&](Capability storage, Capability uniform, Capability push, Capability shared) {
    if (space == Space::shared) return shared;
    return space == Space::uniform ? uniform : space == Space::push ? push : storage;
  };
  const unsigned widths = widths_in(module.types, type);
  if (widths & 8) {
    assembly.require(for_space(Capability::StorageBuffer8BitAccess, Capability::UniformAndStorageBuffer8BitAccess,
                               Capability::StoragePushConstant8,
                               Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR));
  }
  if (widths & 16) {
    assembly.require(for_space(Capability::StorageBuffer16BitAccess, Capability::UniformAndStorageBuffer16BitAccess,
                               Capability::StoragePushConstant16,
                               Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR));
  }
  if (standard_alignment(module.types, type, space == Space::uniform ? 16 : 1) == 0) {
    assembly.require_of_device("", "VK_EXT_scalar_block_layout");
  }
}

}  // namespace lockstep::spirv::writing
