#include "oracle/targets/vulkan/pipeline_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/read/index.h"
#include "interpreter/graphics/image.h"
#include "oracle/test/full_screen.h"
#include "oracle/test/interface.h"

namespace lockstep::vulkan {
namespace {

using graphics::Usage;
using ir::Op;
using Texels = ir::ImageType::Texels;

std::set<ir::Variable> used_variables(const ir::Module& module) {
  std::set<ir::Variable> used;
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) == Op::deref_var) used.insert(fn[id].variable());
    }
  }
  return used;
}

Texels texels_of(uint8_t format) {
  const graphics::Channel& channel = graphics::format_of(format).channels[0];
  return !channel.is_integer() ? Texels::floats : channel.is_signed() ? Texels::signed_ints : Texels::unsigned_ints;
}

void require_descriptors(const ir::VariableData& variable, const Launch& launch) {
  ir::Resource resource = variable.resource;
  for (uint32_t i = 0; i < std::max(variable.descriptors, 1U); ++i, ++resource.element) {
    const Binding* binding = launch.find(resource);
    if (binding && fits(variable, binding->view)) continue;
    unsupported(fmt::format("on a device, set {} binding {}{} must have {}", resource.set, resource.binding,
                            variable.descriptors == 0 ? "" : fmt::format(" element {}", resource.element),
                            binding ? "the kind and format that the shader declares" : "something bound to it"));
  }
}

void require_valid_sampler(const graphics::Sampler& sampler, const DeviceInfo& device) {
  using graphics::AddressMode;
  if (std::ranges::count(sampler.address_modes, AddressMode::mirror_clamp_to_edge) != 0)
    device.require("samplerMirrorClampToEdge");
  const auto clamps = [&](size_t axis) {
    return sampler.address_modes[axis] == AddressMode::clamp_to_edge ||
           sampler.address_modes[axis] == AddressMode::clamp_to_border;
  };
  if (sampler.unnormalized &&
      (sampler.mag_filter != sampler.min_filter || sampler.compares || !clamps(0) || !clamps(1)))
    unsupported("on a device, a sampler of unnormalized coordinates must clamp, have one filter, and not compare");
  if (!sampler.unnormalized && sampler.max_lod < sampler.min_lod)
    unsupported("a sampler whose greatest level is below its least, on a device");
}

// All that a handle may stand for.
std::vector<const Binding*> bindings_behind(const ir::Module& module, const ir::Function& fn, ir::Value handle,
                                            const Launch& launch) {
  const ir::Variable variable = ir::root_variable(fn, handle);
  const ir::Resource& resource = module.variables[variable].resource;
  std::vector<const Binding*> found;
  for (const Binding& binding : launch.bindings) {
    const bool is_there = binding.resource.set == resource.set && binding.resource.binding == resource.binding;
    const bool is_opaque = binding.view.usage != Usage::buffer && binding.view.usage < Usage::color;
    if (is_opaque && (is_there || variable == ir::Variable::none)) found.push_back(&binding);
  }
  return found;
}

void note_format_uses(const ir::Module& module, const ir::Function& fn, ir::Value id, const Launch& launch, Job& job) {
  const Op op = fn.op(id);
  const ir::ImageOperands at(op, fn[id].num_srcs);
  const auto filters = [](const Binding* binding) {
    const graphics::Sampler& sampler = binding->sampler;
    return !sampler.compares &&
           (sampler.mag_filter == graphics::Filter::linear || sampler.min_filter == graphics::Filter::linear);
  };
  const bool has_sampler = at.sampler != ir::ImageOperands::absent;
  const auto samplers =
      has_sampler ? bindings_behind(module, fn, fn.operand(id, at.sampler), launch) : std::vector<const Binding*>();
  const ir::Variable variable = ir::root_variable(fn, fn.operand(id, 0));
  const bool lacks_format = variable != ir::Variable::none && module.variables[variable].image.format == 0;
  for (const Binding* image : bindings_behind(module, fn, fn.operand(id, 0), launch)) {
    if (image->view.usage == Usage::sampler) continue;
    const bool is_texel_buffer = image->view.dimensions == 0;
    const auto need = [&](bool is_needed, VkFormatFeatureFlags2 feature) {
      if (is_needed) job.format_uses.push_back({image->view.format, is_texel_buffer, feature});
    };
    const bool has_own_sampler = std::ranges::count(samplers, image) != 0;
    need(has_own_sampler ? filters(image) : std::ranges::any_of(samplers, filters),
         VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT);
    need(at.reference != ir::ImageOperands::absent, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT);
    need(op == Op::image_load && lacks_format, VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT);
    need(op == Op::image_store && lacks_format, VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT);
    need(op == Op::image_atomic, is_texel_buffer ? VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT
                                                 : VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT);
  }
}

// The kind of number in each variable that has a location, which the IR knows only without its sign.
std::map<uint32_t, Texels> declared_numbers(std::span<const uint32_t> words, ir::ShaderStage stage,
                                            spv::StorageClass storage) {
  uint32_t position = 0;
  const spirv::reading::Index index(words, position);
  const auto model = stage == ir::ShaderStage::vertex ? spv::ExecutionModel::Vertex : spv::ExecutionModel::Fragment;
  std::map<uint32_t, Texels> numbers;
  for (const spirv::Instruction entry : index.entry_points) {
    if (entry.as<spv::ExecutionModel>(1) != model) continue;
    for (const uint32_t variable : entry.words().subspan(4 + entry.string(3).size() / 4)) {
      const std::optional<uint32_t> location = index.decoration(variable, spv::Decoration::Location);
      if (!location || index.storage_class(variable) != storage) continue;
      spirv::Instruction type = index.definition(index.pointee_type(variable));
      while (type.op() != spv::Op::OpTypeInt && type.op() != spv::Op::OpTypeFloat) type = index.definition(type[2]);
      numbers[*location] = type.op() == spv::Op::OpTypeFloat ? Texels::floats
                           : type[3] != 0                    ? Texels::signed_ints
                                                             : Texels::unsigned_ints;
    }
  }
  return numbers;
}

void require_formats(const std::map<uint32_t, Texels>& numbers, const Launch& launch, Usage usage) {
  for (const Binding& binding : launch.bindings) {
    const auto declared = numbers.find(binding.resource.element);
    if (binding.view.usage != usage || declared == numbers.end() || declared->second == texels_of(binding.view.format))
      continue;
    unsupported(fmt::format("on a device, the {} at location {} must hold the same kind of number as its format {}",
                            usage == Usage::color ? "output" : "input", declared->first,
                            graphics::format_of(binding.view.format).name));
  }
}

bool has_only_small_points(const ir::Module& module) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) != Op::store || fn.type(fn.operand(id, 0)).space != ir::Space::output) continue;
      const bool is_size = ir::slot_of(module, fn, fn.operand(id, 0)) == ir::Slots::point_size;
      if (is_size && ir::constant_component(fn, fn.src(id, 1)) != std::bit_cast<uint32_t>(1.0F)) return false;
    }
  }
  return true;
}

}  // namespace

bool fits(const ir::VariableData& variable, const graphics::View& view) {
  if (variable.space != ir::Space::opaque) return view.usage == Usage::buffer;
  const ir::ImageType image = variable.image;
  const Usage wanted = usage_of(image);
  const bool is_half =
      view.usage == Usage::combined_image_sampler && (wanted == Usage::sampler || wanted == Usage::sampled_image);
  if (view.usage != wanted && !is_half) return false;
  if (wanted == Usage::sampler) return true;
  return view.dimensions == image.dimensions && view.is_cube == image.is_cube &&
         (view.layers != 0) == image.is_layered && texels_of(view.format) == image.texels &&
         graphics::format_in_spirv(image.format).value_or(view.format) == view.format;
}

void fit_to_launch(const Shader& shader, const Launch& launch, const DeviceInfo& device, Job& job) {
  const ir::Module& module = shader.module;
  for (const ir::Variable id : used_variables(module)) {
    const ir::VariableData& variable = module.variables[id];
    if (variable.space == ir::Space::uniform) job.uniforms.push_back(variable.resource);
    if (variable.space == ir::Space::push) {
      job.push_bytes = std::max(job.push_bytes, module.types.size(variable.type));
    } else if (is_bound(variable)) {
      require_descriptors(variable, launch);
    }
    for (uint32_t i = 0;
         variable.image.kind == ir::ImageType::Kind::attachment && i < std::max(variable.descriptors, 1U); ++i)
      job.input_attachments.push_back(
          {variable.image.attachment + i, {variable.resource.set, variable.resource.binding, i}});
  }
  job.robustness = launch.robustness;
  for (const std::string_view feature : job.robustness.features()) device.require(feature);
  for (const Binding& binding : launch.bindings) {
    if (binding.view.is_cube && binding.view.layers != 0) device.require("imageCubeArray");
    if (binding.view.usage == Usage::sampler || binding.view.usage == Usage::combined_image_sampler)
      require_valid_sampler(binding.sampler, device);
  }
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (ir::is_image_access(fn.op(id))) note_format_uses(module, fn, id, launch, job);
    }
  }
}

void require_valid_draw(const Shader& vertex, const Shader& fragment, const Launch& launch, const DeviceInfo& device) {
  using spv::StorageClass;
  const auto attributes = declared_numbers(vertex.words, ir::ShaderStage::vertex, StorageClass::Input);
  for (const auto& [slot, input] : varyings_in(vertex.module, ir::Space::input)) {
    if (!launch.find(graphics::vertex_data(slot / 4)))
      unsupported(fmt::format("on a device, the vertex shader's input at location {} must have vertex data", slot / 4));
  }
  require_formats(attributes, launch, Usage::vertices);
  require_formats(declared_numbers(fragment.words, ir::ShaderStage::fragment, StorageClass::Output), launch,
                  Usage::color);

  // The IR lacks an output that is declared and never written.
  const auto declared = declared_numbers(vertex.words, ir::ShaderStage::vertex, StorageClass::Output);
  const Varyings outputs = varyings_in(vertex.module, ir::Space::output),
                 inputs = varyings_in(fragment.module, ir::Space::input);
  for (const ir::Variable id : used_variables(fragment.module)) {
    const ir::VariableData& input = fragment.module.variables[id];
    if (input.space != ir::Space::input) continue;
    const bool is_written = outputs.contains(input.slot);
    if (has_vector_for_scalar(vertex.module, input) ||
        (is_written ? outputs.at(input.slot).scalar != inputs.at(input.slot).scalar
                    : !declared.contains(input.slot / 4)))
      unsupported(fmt::format("on a device, the input at location {} must match an output of the vertex shader",
                              input.slot / 4));
    const uint32_t end = input.slot + input.type.components;
    if (end % 4 != 0 && outputs.contains(end) && !inputs.contains(end)) device.require("maintenance4");
  }

  const graphics::Draw& draw = *launch.draw;
  if (draw.depth.clamps) device.require("depthClamp");
  if (draw.topology == graphics::Topology::point_list && !has_only_small_points(vertex.module))
    device.require("largePoints");
  for (const Binding& binding : launch.bindings) {
    if (binding.view.usage != Usage::color && binding.view.usage != Usage::depth_stencil &&
        binding.view.usage != Usage::input_attachment)
      continue;
    const graphics::Extent size = graphics::level_size(binding.view, binding.view.base_level);
    if (binding.view.dimensions != 2 || binding.view.has_slices() || size[0] < draw.width || size[1] < draw.height)
      unsupported("on a device, an attachment must be a 2D image that covers the framebuffer");
  }
}

}  // namespace lockstep::vulkan
