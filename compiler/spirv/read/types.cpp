// SPIR-V types as IR types, in Vulkan's declared layout or in OpenCL's implied one.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/operand_names.h"
#include "compiler/spirv/read/declarations.h"

namespace lockstep::spirv::reading {

using ir::Space;
using ir::Type;

namespace {

constexpr uint32_t max_type_nodes = 1 << 16;

// SPIR-V puts a matrix's layout on the member that holds it, however many arrays lie between.
Type with_matrix_layout(ir::TypeTable& types, Type type, uint32_t stride, bool row_major) {
  if (types.has_shape(type, ir::Shape::matrix)) {
    return types.matrix(types.element(type, 0), types.length(type), stride, row_major);
  }
  if (!types.has_shape(type, ir::Shape::array)) return type;
  const Type element = with_matrix_layout(types, types.element(type, 0), stride, row_major);
  return types.array(element, types.length(type), types.stride(type));
}

// Applies a structure's member decorations. Returns whether they give offsets.
bool place_as_declared(const Index& index, ir::TypeTable& types, Id structure, std::vector<ir::Member>& members,
                       const Plants& plants) {
  std::vector<uint32_t> strides(members.size());
  std::vector<uint8_t> row_major(members.size());
  bool placed = false;
  for (const Decoration& decoration : index.decorations(structure)) {
    if (decoration.member >= members.size()) continue;
    if (decoration.kind == spv::Decoration::MatrixStride) strides[decoration.member] = decoration.value;
    if (decoration.kind == spv::Decoration::RowMajor) row_major[decoration.member] = true;
    if (decoration.kind == spv::Decoration::Offset) {
      members[decoration.member].offset = decoration.value;
      placed = true;
    }
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (row_major[i] && plants.planted(Bug::row_major_stride)) strides[i] = align_up(strides[i], 16);
    if (strides[i] != 0) members[i].type = with_matrix_layout(types, members[i].type, strides[i], row_major[i]);
  }
  return placed;
}

unsigned checked_width(uint32_t bits, uint32_t narrowest) {
  if (!std::has_single_bit(bits) || bits < narrowest || bits > 64) unsupported(fmt::format("{}-bit numbers", bits));
  return bits;
}

}  // namespace

Declarations::Declarations(const Index& source, ir::Module& target, std::span<const Specialization> specializations)
    : index(source), module(target), specializations_(specializations), slots_(std::max(source.bound(), 1U)) {
  for (const Instruction variable : index.variables) {
    explicit_shared_layout_ |= variable.as<spv::StorageClass>(3) == spv::StorageClass::Workgroup &&
                               index.has(index.pointee_type(variable[2]), spv::Decoration::Block);
  }
}

const TypeEntry& Declarations::type(Id id) {
  const Instruction in = index.definition(id);
  if (in.op() < spv::Op::OpTypeVoid || in.op() > spv::Op::OpTypePipe) {
    const std::string name = opcode_name(in.op());
    name.starts_with("OpType") ? unsupported(name) : reject(fmt::format("%{} is not a type", id));
  }
  if (slot(id).declared == 0) {
    const Nesting nesting(depth_);
    types_.push_back(read_type(in));
    slot(id).declared = static_cast<uint32_t>(types_.size());
  }
  return types_[slot(id).declared - 1];
}

TypeEntry Declarations::plain(Type type) const {
  const uint32_t size = std::bit_ceil(module.types.size(type));
  return {type, type, size, size};
}

TypeEntry Declarations::read_type(Instruction in) {
  switch (in.op()) {
    case spv::Op::OpTypeVoid: return {};
    case spv::Op::OpTypeBool: return plain(ir::b1);
    case spv::Op::OpTypeInt: return plain(ir::int_type(checked_width(in[2], 8)));
    case spv::Op::OpTypeFloat:
      if (in.size() > 3) unsupported("floats of another encoding than IEEE 754, such as bfloat16 and float8");
      return plain(ir::float_type(checked_width(in[2], 16)));
    case spv::Op::OpTypeEvent: return plain(ir::u64);
    case spv::Op::OpTypeVector: {
      const Type element = type(in[2]).value;
      if (!element.is_numeric() || element.components != 1 || in[3] < 2 || in[3] > ir::max_components) {
        reject("a vector must have 2 to 16 scalar components");
      }
      return plain(element.vector(in[3]));
    }
    case spv::Op::OpTypeMatrix: {
      const Type column = type(in[2]).value;
      if (!column.is_float() || column.components < 2 || in[3] < 2 || in[3] > 4) {
        reject("a matrix must have 2 to 4 columns of floats");
      }
      return plain(module.types.matrix(column, in[3]));
    }
    case spv::Op::OpTypeArray:
    case spv::Op::OpTypeRuntimeArray: return read_array(in);
    case spv::Op::OpTypeStruct: return read_struct(in);
    case spv::Op::OpTypeOpaque: return plain(ir::u8);
    case spv::Op::OpTypePointer: return plain(read_pointer(in));
    case spv::Op::OpTypeImage:
    case spv::Op::OpTypeSampler:
    case spv::Op::OpTypeSampledImage:
      if (index.is_kernel && in.op() == spv::Op::OpTypeSampler) return plain(ir::u32);
      image_type(index, in[1]);
      return {ir::u32, module.types.pointer(Space::opaque, ir::u32)};
    default: unsupported(opcode_name(in.op()));
  }
}

// An IR type cannot refer to itself. Every cycle passes through a pointer that is defined after the aggregate holding
// it, so those point to bytes, and a cast follows each load of one.
TypeEntry Declarations::component(Id container, Id id) {
  const Instruction in = index.definition(id);
  if (in.op() == spv::Op::OpTypePointer && index.position(id) > index.position(container)) {
    if (in.as<spv::StorageClass>(2) == spv::StorageClass::Generic) return plain(ir::u64);
    return plain(module.types.pointer(space_of(in.as<spv::StorageClass>(2), in[3]), ir::u8));
  }
  if (type(id).value.is_none()) reject("an aggregate cannot hold void");
  return type(id);
}

TypeEntry Declarations::read_array(Instruction in) {
  TypeEntry entry = component(in[1], in[2]);
  const uint64_t length = in.op() == spv::Op::OpTypeArray ? integer(in[3]) : 0;
  if (in.op() == spv::Op::OpTypeArray && length == 0) reject("an array has the length 0");
  if (length > UINT32_MAX) unsupported("a type of more than 1 GiB");
  const uint32_t stride =
      index.is_kernel ? entry.size : index.decoration(in[1], spv::Decoration::ArrayStride).value_or(0);
  entry.memory = module.types.array(entry.memory, static_cast<uint32_t>(length), stride);
  entry.value = module.types.array(entry.value, static_cast<uint32_t>(length));
  entry.size = module.types.size(entry.memory);
  ++entry.nodes;
  return entry;
}

TypeEntry Declarations::read_struct(Instruction in) {
  const bool packed = index.has(in[1], spv::Decoration::CPacked);
  TypeEntry entry{.irregular = packed || index.name(in[1]).starts_with("union.")};  // As clang names a union.
  std::vector<ir::Member> members;
  std::vector<Type> memories, values;
  for (uint32_t i = 2; i < in.size(); ++i) {
    const TypeEntry member = component(in[1], in[i]);
    const uint32_t alignment = packed ? 1 : member.alignment;
    members.push_back({member.memory, align_up(entry.size, alignment)});
    memories.push_back(member.memory);
    values.push_back(member.value);
    entry.size = members.back().offset + member.size;
    entry.alignment = std::max(entry.alignment, alignment);
    entry.irregular |= member.irregular;
    entry.nodes += member.nodes;
    if (entry.nodes > max_type_nodes) unsupported("a structure of more than 65536 members in all");
    if (entry.size > 1U << 30) unsupported("a type of more than 1 GiB");
  }
  entry.size = align_up(entry.size, entry.alignment);
  entry.value = module.types.structure(values);
  if (index.is_kernel) {
    entry.memory = module.types.structure_at(std::move(members), entry.size);
  } else if (place_as_declared(index, module.types, in[1], members, plants)) {
    entry.memory = module.types.structure_at(std::move(members));
  } else {
    entry.memory = module.types.structure(memories);
  }
  return entry;
}

Space Declarations::space_of(spv::StorageClass storage, Id pointee) {
  switch (storage) {
    case spv::StorageClass::Function: return Space::function;
    case spv::StorageClass::Private: return Space::private_;
    case spv::StorageClass::Workgroup: return Space::shared;
    case spv::StorageClass::StorageBuffer: return Space::storage;
    case spv::StorageClass::PushConstant: return Space::push;
    case spv::StorageClass::CrossWorkgroup:
    case spv::StorageClass::PhysicalStorageBuffer: return Space::global;
    case spv::StorageClass::Uniform: {
      const Instruction in = index.definition(pointee);
      const bool is_array = in.op() == spv::Op::OpTypeArray || in.op() == spv::Op::OpTypeRuntimeArray;
      return index.has(is_array ? in[2] : pointee, spv::Decoration::BufferBlock) ? Space::storage : Space::uniform;
    }
    case spv::StorageClass::UniformConstant: return index.is_kernel ? Space::global : Space::opaque;
    case spv::StorageClass::Input: return Space::input;
    case spv::StorageClass::Output: return Space::output;
    default: unsupported("the storage class " + name_of_storage_class(static_cast<uint32_t>(storage)));
  }
}

// Elsewhere Vulkan ignores layout decorations, even those that contradict each other.
bool Declarations::has_layout(spv::StorageClass storage) const {
  if (index.is_kernel) return true;
  if (storage == spv::StorageClass::Workgroup) return explicit_shared_layout_;
  return storage != spv::StorageClass::Function && storage != spv::StorageClass::Private &&
         storage != spv::StorageClass::Input && storage != spv::StorageClass::Output;
}

Type Declarations::read_pointer(Instruction in) {
  const auto storage = in.as<spv::StorageClass>(2);
  if (storage == spv::StorageClass::Generic) return ir::u64;  // See generic_pointers.cpp.
  const Space space = space_of(storage, in[3]);
  const TypeEntry& pointee = type(in[3]);
  if (pointee.value.space == Space::opaque && space != Space::opaque && has_layout(storage))
    unsupported("an image or a sampler in a buffer");
  if (pointee.value.is_none()) return module.types.pointer(space, ir::u8);
  return module.types.pointer(space, has_layout(storage) ? pointee.memory : pointee.value);
}

uint32_t Declarations::pointer_stride(Id pointer) {
  const TypeEntry& pointee = type(index.pointee_type(pointer));
  if (index.is_kernel) return pointee.size;
  const auto declared = index.decoration(index.type_of(pointer), spv::Decoration::ArrayStride);
  if (declared && has_layout(index.storage_class(pointer))) return *declared;
  return align_up(module.types.size(pointee.value), module.types.alignment(pointee.value));
}

}  // namespace lockstep::spirv::reading
