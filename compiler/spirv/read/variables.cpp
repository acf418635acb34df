// Variables: where each lives, what it is bound to, and the bytes of OpenCL's constant tables.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/read/declarations.h"

namespace lockstep::spirv::reading {

using ir::Space;

ir::Variable Declarations::variable(Id id, ir::FunctionId owner) {
  const Instruction in = index.definition(id, spv::Op::OpVariable);
  // A function can be translated more than once, for different kinds of pointers as its arguments.
  const auto known = static_cast<ir::Variable>(slot(id).declared);
  if (known != ir::Variable::none && (owner == ir::FunctionId::none || module.variables[known].owner == owner))
    return known;

  const ir::Type pointer = type(in[1]).value;
  if (!pointer.is_pointer() || (pointer.space == Space::function) != (owner != ir::FunctionId::none)) {
    reject(fmt::format("the variable %{} is out of place", id));
  }
  ir::VariableData data{std::string(index.name(id)), module.types.pointee(pointer), pointer.space, owner};
  switch (data.space) {
    case Space::storage:
    case Space::uniform: bind(in, data); break;
    case Space::opaque: {
      bind(in, data);
      const Id held = index.pointee_type(id);
      data.image = image_type(index, data.descriptors != 0 ? index.definition(held)[2] : held);
      const uint32_t attachment = index.decoration(id, spv::Decoration::InputAttachmentIndex).value_or(0);
      if (attachment > UINT8_MAX) unsupported("more than 256 input attachments");
      data.image.attachment = static_cast<uint8_t>(attachment);
      data.aliased = false;
      if (data.type != ir::u32) unsupported("an array of arrays of images or samplers");
      break;
    }
    case Space::input:
    case Space::output:
      if (is_split_block(id)) unsupported("a pointer to a whole block of inputs or outputs");
      place_varying(id, std::nullopt, data);
      break;
    case Space::push: data.resource = ir::push_constants; break;
    case Space::shared: data.aliased = explicit_shared_layout_; break;
    case Space::global:
      if (in.as<spv::StorageClass>(3) != spv::StorageClass::UniformConstant) {
        unsupported(fmt::format("program-scope variables in global memory ('{}')", data.name));
      }
      if (in.size() < 5) reject(fmt::format("the constant '{}' is declared but not defined", data.name));
      if (constant(in[4]).type != type(index.pointee_type(id)).value) reject("an initializer has the wrong type");
      data.contents.resize(module.types.size(data.type));
      write_contents(constant(in[4]), data.type, data.contents.data());
      break;
    default: break;
  }
  const ir::Variable added = module.variables.add(std::move(data));
  slot(id).declared = index_of(added);
  return added;
}

void Declarations::bind(Instruction in, ir::VariableData& data) {
  const Id id = in[2];
  Id block = index.pointee_type(id);
  if (module.types.has_shape(data.type, ir::Shape::array)) {
    data.descriptors = module.types.length(data.type);
    data.is_unsized = data.descriptors == 0;
    data.type = module.types.element(data.type, 0);
    block = index.definition(block)[2];
  }
  if (data.name.empty()) data.name = index.name(block);  // GLSL's blocks need no instance name.
  data.resource.set = index.decoration(id, spv::Decoration::DescriptorSet).value_or(0);
  data.resource.binding = index.decoration(id, spv::Decoration::Binding).value_or(0);
  if (data.is_unsized) {
    const auto bound = std::ranges::find_if(descriptor_counts, [&](const DescriptorCount& one) {
      return one.set == data.resource.set && one.binding == data.resource.binding;
    });
    data.descriptors = bound == descriptor_counts.end() ? DescriptorCount::usual : bound->count;
  }
  data.aliased = index.has(id, spv::Decoration::Aliased);
  // GLSL has no way to say Aliased, and shaders do declare one binding twice to view it as two types.
  for (const ir::Variable other : module.variables.ids()) {
    ir::VariableData& earlier = module.variables[other];
    if (data.space != Space::opaque && earlier.space == data.space && earlier.resource == data.resource)
      earlier.aliased = data.aliased = true;
  }
}

void Declarations::write_contents(const Constant& constant, ir::Type type, uint8_t* to) {
  if (type.components == 1) return write_bytes(to, type.component_bytes(), constant.bits);
  for (uint32_t i = 0; i < constant.parts.size(); ++i) {
    write_contents(*constant.parts[i], module.types.element(type, i), to + module.types.offset(type, i));
  }
}

}  // namespace lockstep::spirv::reading
