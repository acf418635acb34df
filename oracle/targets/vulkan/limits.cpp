#include "oracle/targets/vulkan/limits.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "compiler/ir/graphics.h"
#include "interpreter/graphics/formats.h"
#include "oracle/test/interface.h"

namespace lockstep::vulkan {
namespace {

using graphics::Usage;

void require_at_most(double needed, double most, std::string_view limit) {
  if (!(needed <= most)) unsupported(fmt::format("the test needs {}, and the device's {} is {}", needed, limit, most));
}

void require_multiple(uint64_t offset, uint64_t alignment, std::string_view limit) {
  if (offset % alignment != 0)
    unsupported(
        fmt::format("the test binds a buffer at offset {}, and the device's {} is {}", offset, limit, alignment));
}

#define LOCKSTEP_AT_MOST(needed, limit) \
  require_at_most(static_cast<double>(needed), static_cast<double>(limits.limit), #limit)
#define LOCKSTEP_MULTIPLE(offset, limit) require_multiple(offset, limits.limit, #limit)

uint64_t shared_bytes_of(const ir::Module& module) {
  uint64_t apart = 0, overlaid = 0;
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space != ir::Space::shared || variable.type.is_none()) continue;
    const uint64_t bytes = module.types.size(variable.type);
    if (variable.aliased) overlaid = std::max(overlaid, bytes);
    if (!variable.aliased) apart += bytes;
  }
  return apart + overlaid;
}

uint32_t locations_of(const ir::Module& module, ir::Space space) {
  const Varyings all = varyings_in(module, space);
  const auto end = all.lower_bound(ir::Slots::user);
  return end == all.begin() ? 0 : std::prev(end)->first / 4 + 1;
}

void require_range(const Limits& limits, const Job& job, const Binding& binding) {
  const uint32_t size = job.size_of(binding);
  if (binding.view.usage == Usage::sampler || binding.view.dimensions != 0) return;
  if (size == 0 && binding.offset != 0) unsupported("a binding that starts at the end of its buffer, on a device");
  if (binding.view.usage != Usage::buffer) {
    const uint32_t texels = size / graphics::format_of(binding.view.format).bytes;
    if (texels == 0) unsupported("an empty texel buffer, on a device");
    LOCKSTEP_MULTIPLE(binding.offset, minTexelBufferOffsetAlignment);
    LOCKSTEP_AT_MOST(texels, maxTexelBufferElements);
  } else if (job.descriptor_type(binding) == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
    LOCKSTEP_MULTIPLE(binding.offset, minUniformBufferOffsetAlignment);
    LOCKSTEP_AT_MOST(size, maxUniformBufferRange);
  } else {
    LOCKSTEP_MULTIPLE(binding.offset, minStorageBufferOffsetAlignment);
    LOCKSTEP_AT_MOST(size, maxStorageBufferRange);
  }
}

// Every descriptor is visible to every stage, so each count holds for a stage and for the whole layout.
void require_descriptors(const Limits& limits, const Job& job) {
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> lengths;
  std::map<VkDescriptorType, uint64_t> of_type;
  uint64_t colors = 0;
  for (const Binding& binding : job.bindings) {
    const ir::Resource& resource = binding.resource;
    if (binding.view.usage == Usage::color) colors = std::max<uint64_t>(colors, resource.element + 1);
    if (resource == ir::push_constants || binding.view.usage >= Usage::color) continue;
    LOCKSTEP_AT_MOST(uint64_t{resource.set} + 1, maxBoundDescriptorSets);
    require_range(limits, job, binding);
    uint64_t& length = lengths[{resource.set, resource.binding}];
    const uint64_t longer = std::max(length, uint64_t{resource.element} + 1);
    of_type[job.descriptor_type(binding)] += longer - std::exchange(length, longer);
  }
  const uint64_t combined = of_type[VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER];
  const uint64_t samplers = combined + of_type[VK_DESCRIPTOR_TYPE_SAMPLER];
  const uint64_t sampled =
      combined + of_type[VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE] + of_type[VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER];
  const uint64_t images = of_type[VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] + of_type[VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER];
  const uint64_t uniform = of_type[VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER],
                 storage = of_type[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER];
  const uint64_t attachments = of_type[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT];
  LOCKSTEP_AT_MOST(samplers, maxPerStageDescriptorSamplers);
  LOCKSTEP_AT_MOST(samplers, maxDescriptorSetSamplers);
  LOCKSTEP_AT_MOST(samplers, maxSamplerAllocationCount);
  LOCKSTEP_AT_MOST(sampled, maxPerStageDescriptorSampledImages);
  LOCKSTEP_AT_MOST(sampled, maxDescriptorSetSampledImages);
  LOCKSTEP_AT_MOST(images, maxPerStageDescriptorStorageImages);
  LOCKSTEP_AT_MOST(images, maxDescriptorSetStorageImages);
  LOCKSTEP_AT_MOST(uniform, maxPerStageDescriptorUniformBuffers);
  LOCKSTEP_AT_MOST(uniform, maxDescriptorSetUniformBuffers);
  LOCKSTEP_AT_MOST(storage, maxPerStageDescriptorStorageBuffers);
  LOCKSTEP_AT_MOST(storage, maxDescriptorSetStorageBuffers);
  LOCKSTEP_AT_MOST(sampled + images + uniform + storage + colors + attachments, maxPerStageResources);
  LOCKSTEP_AT_MOST(attachments, maxPerStageDescriptorInputAttachments);
  for (const InputAttachment& input : job.input_attachments)
    LOCKSTEP_AT_MOST(input.index + 1, maxPerStageDescriptorInputAttachments);
  LOCKSTEP_AT_MOST(colors, maxColorAttachments);
  if (job.draw) LOCKSTEP_AT_MOST(images + storage + colors, maxFragmentCombinedOutputResources);
}

void require_viewport(const Limits& limits, const graphics::Viewport& viewport) {
  const auto is_fraction = [](float depth) { return depth >= 0 && depth <= 1; };
  if (!is_fraction(viewport.min_depth) || !is_fraction(viewport.max_depth))
    unsupported("a viewport with depths outside 0 to 1, on a device");
  if (viewport.width == 0) return;
  if (viewport.width < 0) unsupported("a viewport of negative width, on a device");
  LOCKSTEP_AT_MOST(viewport.width, maxViewportDimensions[0]);
  LOCKSTEP_AT_MOST(std::fabs(viewport.height), maxViewportDimensions[1]);
  for (const float edge : {viewport.x, viewport.x + viewport.width, viewport.y, viewport.y + viewport.height}) {
    if (edge >= limits.viewportBoundsRange[0] && edge <= limits.viewportBoundsRange[1]) continue;
    unsupported(fmt::format("the viewport reaches {}, outside the device's viewportBoundsRange", edge));
  }
}

void require_vertices(const Limits& limits, const Job& job) {
  uint32_t streams = 0;
  for (const Binding& binding : job.bindings) {
    if (binding.view.usage < Usage::vertices) continue;
    const graphics::Format& format = graphics::format_of(binding.view.format);
    const graphics::Channel& first = format.channels[0];
    const uint32_t alignment = first.is_whole_bytes() ? first.bits / 8U : format.bytes;
    if (binding.offset % alignment != 0 || binding.view.stride % alignment != 0 || job.size_of(binding) == 0)
      unsupported("vertices or indices that are misaligned or empty, on a device");
    if (binding.view.usage == Usage::vertices) {
      LOCKSTEP_AT_MOST(++streams, maxVertexInputBindings);
      LOCKSTEP_AT_MOST(uint64_t{binding.resource.element} + 1, maxVertexInputAttributes);
      LOCKSTEP_AT_MOST(binding.view.stride, maxVertexInputBindingStride);
    } else if (job.draw->is_indexed) {
      const uint64_t end =
          std::min<uint64_t>(uint64_t{job.draw->first} + job.draw->count, job.size_of(binding) / format.bytes);
      for (uint64_t i = job.draw->first; i < end; ++i) {
        const uint8_t* index = &job.buffers[binding.buffer][binding.offset + i * format.bytes];
        LOCKSTEP_AT_MOST(read_bytes(index, std::min(format.bytes, 4U)), maxDrawIndexedIndexValue);
      }
    }
  }
}

}  // namespace

void require_within(const Limits& limits, const ir::Module& shader) {
  if (shader.stage == ir::ShaderStage::vertex) {
    const Varyings outputs = varyings_in(shader, ir::Space::output);
    const auto built_in = std::distance(outputs.lower_bound(ir::Slots::user), outputs.end());
    LOCKSTEP_AT_MOST(4 * locations_of(shader, ir::Space::output) + built_in, maxVertexOutputComponents);
    const auto culls = outputs.lower_bound(ir::Slots::cull_distance),
               clips = outputs.lower_bound(ir::Slots::clip_distance);
    LOCKSTEP_AT_MOST(std::distance(clips, culls), maxClipDistances);
    LOCKSTEP_AT_MOST(std::distance(culls, outputs.end()), maxCullDistances);
    LOCKSTEP_AT_MOST(std::distance(clips, outputs.end()), maxCombinedClipAndCullDistances);
  } else if (shader.stage == ir::ShaderStage::fragment) {
    LOCKSTEP_AT_MOST(4 * locations_of(shader, ir::Space::input), maxFragmentInputComponents);
    LOCKSTEP_AT_MOST(locations_of(shader, ir::Space::output), maxFragmentOutputAttachments);
  } else {
    LOCKSTEP_AT_MOST(shader.invocations(), maxComputeWorkGroupInvocations);
    LOCKSTEP_AT_MOST(shader.workgroup_size[0], maxComputeWorkGroupSize[0]);
    LOCKSTEP_AT_MOST(shader.workgroup_size[1], maxComputeWorkGroupSize[1]);
    LOCKSTEP_AT_MOST(shader.workgroup_size[2], maxComputeWorkGroupSize[2]);
    LOCKSTEP_AT_MOST(shared_bytes_of(shader), maxComputeSharedMemorySize);
  }
}

void require_within(const Limits& limits, const Job& job) {
  std::set<uint32_t> images;
  for (const Binding& binding : job.bindings) {
    if (binding.view.dimensions != 0) images.insert(binding.buffer);
  }
  LOCKSTEP_AT_MOST(job.buffers.size() + images.size(), maxMemoryAllocationCount);
  for (const Bytes& buffer : job.buffers) LOCKSTEP_AT_MOST(buffer.size(), maxBufferSize);
  LOCKSTEP_AT_MOST(job.push_range(), maxPushConstantsSize);
  require_descriptors(limits, job);
  if (job.draw) {
    LOCKSTEP_AT_MOST(job.draw->width, maxFramebufferWidth);
    LOCKSTEP_AT_MOST(job.draw->height, maxFramebufferHeight);
    require_viewport(limits, job.draw->viewport);
    return require_vertices(limits, job);
  }
  LOCKSTEP_AT_MOST(job.groups[0], maxComputeWorkGroupCount[0]);
  LOCKSTEP_AT_MOST(job.groups[1], maxComputeWorkGroupCount[1]);
  LOCKSTEP_AT_MOST(job.groups[2], maxComputeWorkGroupCount[2]);
  const uint32_t subgroups = job.subgroup_size == 0 ? 0 : (job.invocations + job.subgroup_size - 1) / job.subgroup_size;
  LOCKSTEP_AT_MOST(subgroups, maxComputeWorkgroupSubgroups);
}

#undef LOCKSTEP_MULTIPLE
#undef LOCKSTEP_AT_MOST

}  // namespace lockstep::vulkan
