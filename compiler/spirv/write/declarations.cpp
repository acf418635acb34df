// Constants, variables and function ids. Types are in types.cpp.
#include "compiler/spirv/write/declarations.h"

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/merging.h"
#include "compiler/spirv/write/multisampling.h"

namespace lockstep::spirv::writing {

using ir::Space;
using ir::Type;

Declarations::Declarations(const ir::Module& in_module, Style in_style)
    : module(in_module),
      style(in_style),
      assembly(module.language),
      plain_types_(module.types.count() * spaces),
      laid_out_types_(module.types.count()),
      pointer_strides_(module.types.count() * spaces),
      variables_(module.variables.size()),
      block_types_(module.variables.size()),
      may_be_written_(module.variables.size()),
      functions_(module.functions.size()) {
  for (unsigned bits : {8, 16, 32, 64}) {
    if (style.uses(Spelling::signed_integers, bits)) signed_widths_ |= bits;
  }
  // The formats of attributes and attachments say whether their integers are signed.
  if (ir::uses_graphics(module)) signed_widths_ &= ~32U;
  survey();
}

uint8_t Declarations::default_fast_math(unsigned bits) const {
  return module.controls(bits).moves | (style.uses(Spelling::lax_default, bits) ? ir::FastMath::rewrites : 0);
}

void Declarations::survey() {
  if (module.has(ir::Mode::memory_model)) assembly.require(spv::Capability::VulkanMemoryModel);
  if (style.uses(Spelling::later_version)) assembly.require_version(version_1_4);
  has_buffer_blocks_ = style.uses(Spelling::buffer_blocks) && !style.uses(Spelling::later_version);
  const bool promises = style.uses(Spelling::access_promises);
  for (const ir::VariableData& data : module.variables.items()) {
    // One structure cannot be both kinds of block.
    if (data.space == Space::storage && is_held_in(data.type, [](Space space) { return space != Space::storage; })) {
      has_buffer_blocks_ = false;
    }
    shared_is_laid_out_ |= data.space == Space::shared && data.aliased;
  }
  for (const ir::Variable variable : module.variables.ids()) {
    if (style.uses(Spelling::multisampled_images) && may_be_multisampled(module, variable))
      multisampled_.push_back(variable);
  }
  for (ir::FunctionId function : module.functions.ids()) {
    const ir::Function& fn = module.functions[function];
    for (ir::Value id : ir::instrs(fn)) {
      const ir::Instr& instr = fn[id];
      if (instr.op == ir::Op::deref_offset && pointer_strides_[slot(instr.type)] == 0) {
        pointer_strides_[slot(instr.type)] = static_cast<uint32_t>(instr.imm);
      }
      // OpPtrDiff counts in strides too.
      if (const Type pointer = subtracted_pointer(fn, id); pointer.is_pointer() && pointer_stride(pointer) == 0)
        pointer_strides_[slot(pointer)] = module.types.size(module.types.pointee(pointer));
      // Without Coherent, a barrier does not make one invocation's writes to a buffer visible to another.
      buffers_are_coherent_ |= ir::info(instr.op).traits == ir::Traits::sync && instr.mode & ir::MemoryKinds::buffers;
      if (instr.op == ir::Op::memory_barrier) fenced_memory_ |= instr.mode;
      if (promises) note_writes(fn, id);
    }
  }
}

// Whatever uses a pointer other than to read through it or to step into it counts as a write.
void Declarations::note_writes(const ir::Function& fn, ir::Value id) {
  const ir::Op op = fn.op(id);
  const bool reads = (op == ir::Op::load && !fn[id].has(ir::Flag::atomic)) || op == ir::Op::array_length;
  if (reads || op == ir::Op::deref_struct || op == ir::Op::deref_array) return;
  for (ir::Src src : fn.srcs(id)) {
    if (fn.type(src.value).space == Space::storage) may_be_written_[ir::root_variable(fn, src.value)] = 1;
  }
}

bool Declarations::is_multisampled(ir::Variable image) const { return std::ranges::count(multisampled_, image) != 0; }

bool Declarations::is_held_in(Type structure, bool (*is_wanted)(Space)) const {
  const std::vector<ir::VariableData>& variables = module.variables.items();
  return std::any_of(variables.begin(), variables.end(), [&](const ir::VariableData& data) {
    return data.type == structure && is_laid_out(data.space) && is_wanted(data.space);
  });
}

spv::StorageClass Declarations::class_of(Space space) const {
  return storage_class(space == Space::storage && has_buffer_blocks_ ? Space::uniform : space);
}

Id Declarations::mark(Id id, Constness constness) {
  if (constness_.size() <= id) constness_.resize(size_t{id} * 2);
  constness_[id] = constness;
  return id;
}

void Declarations::append_literal(Words& words, Type type, uint64_t bits) const {
  if (is_signed(type)) bits = static_cast<uint64_t>(sign_extend(bits, type.bits));
  words.push_back(static_cast<uint32_t>(bits));
  if (type.bits == 64) words.push_back(static_cast<uint32_t>(bits >> 32));
}

Id Declarations::literal(Type type, uint64_t bits) {
  Words operands{this->type(type)};
  if (type.components > 1) {
    operands.insert(operands.end(), type.components, literal(type.scalar(), bits));
    return constant_composite(operands);
  }
  spv::Op op = spv::Op::OpConstant;
  if (type.is_bool()) {
    op = bits != 0 ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse;
  } else {
    append_literal(operands, type, bits);
  }
  return mark(assembly.constant(op, operands), bits == 0 ? Constness::zero : Constness::fixed);
}

Id Declarations::unsigned_word(uint32_t value) {
  return mark(assembly.constant(spv::Op::OpConstant, {unsigned_type(ir::u32), value}),
              value == 0 ? Constness::zero : Constness::fixed);
}

Id Declarations::constant(Type type, uint64_t bits) {
  if (type.is_pointer() ||
      (bits == 0 && style.uses(type.is_int() ? Spelling::null_integers : Spelling::null_constants))) {
    return mark(assembly.constant(spv::Op::OpConstantNull, {this->type(type)}), Constness::zero);
  }
  if (!style.uses(Spelling::specialization) || !style.uses(Spelling::specialized_value, bits))
    return literal(type, bits);
  // AmberScript specializes with 32-bit values only.
  if (type.bits == 32 || type.is_bool())
    return specialized(this->type(type), type.is_bool(), static_cast<uint32_t>(bits));
  if (!style.uses(Spelling::unnumbered_constants)) return literal(type, bits);
  Words operands{this->type(type)};
  append_literal(operands, type, bits);
  return mark(assembly.constant(spv::Op::OpSpecConstant, operands), Constness::specialized);
}

Id Declarations::repeated(Type type, uint64_t bits) {
  Words operands{this->type(type)};
  append_literal(operands, type, bits);
  return mark(assembly.distinct_value(spv::Op::OpConstant, operands), bits == 0 ? Constness::zero : Constness::fixed);
}

Id Declarations::array_length(uint32_t length) {
  if (!style.uses(Spelling::computed_lengths)) return unsigned_word(length);
  const Id integer = unsigned_type(ir::u32);
  Id& last_index = last_indices_[length];
  if (last_index == 0)
    last_index =
        style.uses(Spelling::specialized_lengths) ? specialized(integer, false, length - 1) : unsigned_word(length - 1);
  return specialized_operation({integer, word(spv::Op::OpIAdd), last_index, unsigned_word(1)});
}

// The default is a different value, so that a compiler that ignores the specialization is found out.
Id Declarations::specialized(Id type, bool is_bool, uint32_t bits) {
  const Id id =
      is_bool ? assembly.distinct_value(bits == 0 ? spv::Op::OpSpecConstantTrue : spv::Op::OpSpecConstantFalse, {type})
              : assembly.distinct_value(spv::Op::OpSpecConstant, {type, bits ^ 1});
  const auto number = static_cast<uint32_t>(assembly.specializations.size());
  assembly.decorate(id, spv::Decoration::SpecId, {number});
  assembly.specializations.push_back({.id = number, .bits = bits});
  return mark(id, Constness::specialized);
}

Id Declarations::constant_composite(const Words& type_and_parts) {
  Constness most = Constness::zero;
  for (size_t i = 1; i < type_and_parts.size(); ++i) {
    if (constness(type_and_parts[i]) == Constness::none) return 0;
    most = std::max(most, constness(type_and_parts[i]));
  }
  if (most == Constness::zero && style.uses(Spelling::null_composites)) {
    return mark(assembly.constant(spv::Op::OpConstantNull, {type_and_parts[0]}), most);
  }
  const bool is_fixed = most <= Constness::fixed;
  if (replicates(type_and_parts)) {
    const spv::Op op = is_fixed ? recent::OpConstantCompositeReplicateEXT : recent::OpSpecConstantCompositeReplicateEXT;
    return mark(assembly.constant(op, {type_and_parts[0], type_and_parts[1]}), most);
  }
  return mark(
      assembly.constant(is_fixed ? spv::Op::OpConstantComposite : spv::Op::OpSpecConstantComposite, type_and_parts),
      most);
}

bool Declarations::replicates(const Words& type_and_parts) {
  if (!module.has(ir::Mode::replicated_composites) || type_and_parts.size() < 2) return false;
  if (!std::equal(type_and_parts.begin() + 2, type_and_parts.end(), type_and_parts.begin() + 1)) return false;
  assembly.require(recent::ReplicatedCompositesEXT);
  return true;
}

Id Declarations::specialized_operation(const Words& type_code_and_operands) {
  return mark(assembly.constant(spv::Op::OpSpecConstantOp, type_code_and_operands), Constness::specialized);
}

void Declarations::describe_variable(Id id, ir::Variable variable) {
  const ir::VariableData& data = module.variables[variable];
  assembly.name(id, data.name);
  Type held = data.type;
  while (module.types.has_shape(held, ir::Shape::array)) held = module.types.info(held).element;
  if (held.is_pointer() && held.space == Space::global) assembly.decorate(id, spv::Decoration::AliasedPointer);
  // In the IR, sharing a binding is enough.
  const auto shares_binding = [&](const ir::VariableData& other) {
    return &other != &data && other.space == data.space && other.resource == data.resource;
  };
  const bool is_writable = data.space == Space::storage || data.image.kind == ir::ImageType::Kind::storage;
  const bool is_aliased =
      data.aliased || (is_writable && std::ranges::any_of(module.variables.items(), shares_binding));
  if (is_aliased) assembly.decorate(id, spv::Decoration::Aliased);
  if (is_writable && buffers_are_coherent_ && !module.has(ir::Mode::memory_model))
    assembly.decorate(id, spv::Decoration::Coherent);
  if (data.space == Space::storage && !is_aliased && style.uses(Spelling::access_promises)) {
    assembly.decorate(id, may_be_written_[variable] != 0 ? spv::Decoration::Restrict : spv::Decoration::NonWritable);
  }
  if (data.space == Space::input || data.space == Space::output) describe_varying(id, data);
  if (data.space == Space::storage || data.space == Space::uniform || data.space == Space::opaque) {
    assembly.decorate(id, spv::Decoration::DescriptorSet, {data.resource.set});
    assembly.decorate(id, spv::Decoration::Binding, {data.resource.binding});
  }
  if (data.image.kind == ir::ImageType::Kind::attachment)
    assembly.decorate(id, spv::Decoration::InputAttachmentIndex, {data.image.attachment});
}

Id Declarations::variable(ir::Variable variable, Id initializer) {
  if (variables_[variable] != 0) return variables_[variable];
  const ir::VariableData& data = module.variables[variable];
  if (const std::vector<ir::Variable> members = block_around(variable); !members.empty()) return declare_block(members);
  if (data.space == Space::global) unsupported("a constant table in Vulkan SPIR-V");
  if (data.space == Space::shared && shared_is_laid_out_) {
    if (!data.aliased) unsupported("shared variables of which only some are aliased");
    assembly.require(spv::Capability::WorkgroupMemoryExplicitLayoutKHR);
    assembly.require_version(version_1_4);
  }
  if (is_laid_out(data.space)) require_storage(data.type, data.space);

  const uint32_t storage = word(class_of(data.space));
  Id pointee = data.space == Space::opaque ? image_type(data.image, false, is_multisampled(variable))
                                           : memory_type(data.type, data.space);
  if (data.descriptors != 0 && data.is_unsized) {
    assembly.require(spv::Capability::RuntimeDescriptorArray);
    pointee = assembly.distinct_type(spv::Op::OpTypeRuntimeArray, {pointee});
  } else if (data.descriptors != 0) {
    pointee = assembly.distinct_type(spv::Op::OpTypeArray, {pointee, unsigned_word(data.descriptors)});
  }
  Words operands{assembly.type(spv::Op::OpTypePointer, {storage, pointee}), storage};
  if (initializer != 0) operands.push_back(initializer);
  const Id id = assembly.distinct_value(spv::Op::OpVariable, operands);
  assembly.add_interface(id, storage_class(data.space));
  describe_variable(id, variable);
  return variables_[variable] = id;
}

Id Declarations::built_in(spv::BuiltIn which, Type type, Id array) {
  for (const auto& [known, id] : built_ins_) {
    if (known == which) return id;
  }
  const uint32_t input = word(spv::StorageClass::Input);
  const Id id = assembly.distinct_value(
      spv::Op::OpVariable,
      {assembly.type(spv::Op::OpTypePointer, {input, array != 0 ? array : this->type(type)}), input});
  assembly.decorate(id, spv::Decoration::BuiltIn, {word(which)});
  const bool is_integer = !type.is_float() && !type.is_bool();
  if (module.stage == ir::ShaderStage::fragment && is_integer) assembly.decorate(id, spv::Decoration::Flat);
  assembly.add_interface(id, spv::StorageClass::Input);
  built_ins_.emplace_back(which, id);
  return id;
}

Id Declarations::zeroed_words(uint32_t count) {
  if (zeroed_words_ != 0 || shared_is_laid_out_) return zeroed_words_;
  assembly.require_of_device("", "VK_KHR_zero_initialize_workgroup_memory");
  const auto storage = spv::StorageClass::Workgroup;
  const Id array = assembly.type(spv::Op::OpTypeArray, {type(ir::u32), unsigned_word(count)});
  zeroed_words_ = assembly.distinct_value(spv::Op::OpVariable,
                                          {assembly.type(spv::Op::OpTypePointer, {word(storage), array}), word(storage),
                                           assembly.constant(spv::Op::OpConstantNull, {array})});
  assembly.add_interface(zeroed_words_, storage);
  return zeroed_words_;
}

Id Declarations::linked_address() {
  if (linked_address_ == 0)
    linked_address_ = assembly.linked_structure(spv::StorageClass::PhysicalStorageBuffer, type(ir::u32));
  return linked_address_;
}

Id Declarations::function(ir::FunctionId function) {
  if (functions_[function] == 0) {
    functions_[function] = assembly.fresh();
    called.push_back(function);
  }
  return functions_[function];
}

}  // namespace lockstep::spirv::writing
