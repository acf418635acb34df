// Images, which are copied from their buffers before the work and back after it, and samplers.
#include <fmt/format.h>

#include "interpreter/graphics/image.h"
#include "oracle/targets/vulkan/session.h"

namespace lockstep::vulkan {
namespace {

using graphics::Usage;

VkImageAspectFlags aspect_of(const graphics::View& view) {
  const graphics::Format& format = graphics::format_of(view.format);
  if (format.has_depth && format.has_stencil) unsupported("a format with both depth and stencil, on a device");
  return format.has_depth     ? VK_IMAGE_ASPECT_DEPTH_BIT
         : format.has_stencil ? VK_IMAGE_ASPECT_STENCIL_BIT
                              : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkImageUsageFlags flags_for(Usage usage) {
  if (usage == Usage::color) return VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  if (usage == Usage::depth_stencil) return VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  if (usage == Usage::input_attachment) return VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  return usage == Usage::storage_image ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
}

VkImageViewType view_type_of(const graphics::View& view) {
  if (view.is_cube) return view.layers == 0 ? VK_IMAGE_VIEW_TYPE_CUBE : VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  if (view.layers != 0) return view.dimensions == 1 ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  return static_cast<VkImageViewType>(view.dimensions - 1);
}

std::string_view name_of_feature(VkFormatFeatureFlags2 feature) {
  // clang-format off
#define LOCKSTEP_NAME(name) case VK_FORMAT_FEATURE_2_##name##_BIT: return #name;
  switch (feature) {
    LOCKSTEP_NAME(SAMPLED_IMAGE) LOCKSTEP_NAME(SAMPLED_IMAGE_FILTER_LINEAR) LOCKSTEP_NAME(SAMPLED_IMAGE_DEPTH_COMPARISON)
    LOCKSTEP_NAME(STORAGE_IMAGE) LOCKSTEP_NAME(STORAGE_IMAGE_ATOMIC) LOCKSTEP_NAME(UNIFORM_TEXEL_BUFFER)
    LOCKSTEP_NAME(STORAGE_TEXEL_BUFFER) LOCKSTEP_NAME(STORAGE_TEXEL_BUFFER_ATOMIC) LOCKSTEP_NAME(VERTEX_BUFFER)
    LOCKSTEP_NAME(STORAGE_READ_WITHOUT_FORMAT) LOCKSTEP_NAME(STORAGE_WRITE_WITHOUT_FORMAT)
    LOCKSTEP_NAME(COLOR_ATTACHMENT) LOCKSTEP_NAME(COLOR_ATTACHMENT_BLEND) LOCKSTEP_NAME(DEPTH_STENCIL_ATTACHMENT)
    LOCKSTEP_NAME(TRANSFER_SRC) LOCKSTEP_NAME(TRANSFER_DST)
    default: LOCKSTEP_UNREACHABLE("a format feature without a name");
  }
#undef LOCKSTEP_NAME
  // clang-format on
}

std::vector<VkFormatFeatureFlags2> features_for(const graphics::View& view, const Job& job) {
  std::vector<VkFormatFeatureFlags2> features;
  switch (view.usage) {
    case Usage::sampled_image:
    case Usage::combined_image_sampler: features = {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT}; break;
    case Usage::storage_image: features = {VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT}; break;
    case Usage::color: features = {VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT}; break;
    case Usage::depth_stencil: features = {VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT}; break;
    case Usage::input_attachment:
      features = {graphics::format_of(view.format).has_depth ? VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT
                                                             : VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT};
      break;
    case Usage::uniform_texel_buffer: return {VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT};
    case Usage::storage_texel_buffer: return {VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT};
    case Usage::vertices: return {VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT};
    default: return {};
  }
  if (view.usage == Usage::color && job.draw && job.draw->blend.is_on)
    features.push_back(VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT);
  features.insert(features.end(), {VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT});
  return features;
}

}  // namespace

void Session::require_format(const FormatUse& use) const {
  VkFormatProperties3 wide{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
  VkFormatProperties2 narrow{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, device_.has_wide_format_features ? &wide : nullptr};
  vk_.GetPhysicalDeviceFormatProperties2(device_.physical, static_cast<VkFormat>(use.format), &narrow);
  const graphics::Format& format = graphics::format_of(use.format);
  VkFormatFeatureFlags2 has = use.is_texel_buffer
                                  ? wide.bufferFeatures | narrow.formatProperties.bufferFeatures
                                  : wide.optimalTilingFeatures | narrow.formatProperties.optimalTilingFeatures;
  if (!device_.has_wide_format_features) {  // The shader's capabilities then needed the features of the whole device.
    has |= VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
    if (format.has_depth) has |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
  }
  if ((has & use.feature) == 0)
    unsupported(
        fmt::format("the device lacks the format feature {} for {}", name_of_feature(use.feature), format.name));
}

void Session::require_image(const VkImageCreateInfo& info) const {
  VkImageFormatProperties most{};
  const VkResult result = vk_.GetPhysicalDeviceImageFormatProperties(device_.physical, info.format, info.imageType,
                                                                     info.tiling, info.usage, info.flags, &most);
  const auto [x, y, z] = info.extent;
  const bool fits = x <= most.maxExtent.width && y <= most.maxExtent.height && z <= most.maxExtent.depth &&
                    info.arrayLayers <= most.maxArrayLayers &&
                    info.mipLevels <= std::min<uint32_t>(most.maxMipLevels, std::bit_width(std::max({x, y, z})));
  if (result == VK_SUCCESS && fits) return;
  unsupported(fmt::format("the device has no {}D image of {} by {} by {} with {} levels in {}, for that use",
                          static_cast<int>(info.imageType) + 1, x, y, z, info.mipLevels,
                          graphics::format_of(static_cast<uint8_t>(info.format)).name));
}

void Session::make_images() {
  for (const FormatUse& use : job_.format_uses) require_format(use);
  for (const Binding& binding : job_.bindings) {
    const graphics::View& view = binding.view;
    for (const VkFormatFeatureFlags2 feature : features_for(view, job_))
      require_format({view.format, view.dimensions == 0, feature});
    if (view.dimensions == 0 || images_.contains(binding.buffer)) continue;
    if (!device_.can_draw && aspect_of(view) != VK_IMAGE_ASPECT_COLOR_BIT)
      unsupported("a depth or stencil image, which Vulkan lets only a graphics queue fill");
    VkImageUsageFlags flags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    bool is_written = false;
    for (const Binding& other : job_.bindings) {
      if (other.buffer != binding.buffer) continue;
      const bool agrees = other.view.format == view.format && other.view.size == view.size &&
                          other.view.levels == view.levels && other.view.dimensions == view.dimensions &&
                          other.view.slices() == view.slices() && other.view.is_cube == view.is_cube;
      if (!agrees || other.offset != 0)
        unsupported("a buffer that is an image and something else at once, on a device");
      flags |= flags_for(other.view.usage);
      is_written |= other.view.usage >= Usage::storage_image;
    }
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = view.is_cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                                 .imageType = static_cast<VkImageType>(view.dimensions - 1),
                                 .format = static_cast<VkFormat>(view.format),
                                 .extent = {view.size[0], view.size[1], view.size[2]},
                                 .mipLevels = view.levels,
                                 .arrayLayers = view.slices(),
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = flags};
    require_image(info);
    VkImage image = make("vkCreateImage", vk_.CreateImage, vk_.DestroyImage, info);
    VkMemoryRequirements needs;
    vk_.GetImageMemoryRequirements(device_.handle, image, &needs);
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                          memory_type(needs.memoryTypeBits, 0)};
    require_success("vkBindImageMemory",
                    vk_.BindImageMemory(device_.handle, image,
                                        make("vkAllocateMemory", vk_.AllocateMemory, vk_.FreeMemory, allocation), 0));
    images_[binding.buffer] = {image, view, is_written};
  }
}

VkImageView Session::make_view(const Binding& binding) {
  const graphics::View& view = binding.view;
  const uint32_t levels = view.usage >= Usage::input_attachment ? 1 : view.levels - view.base_level;
  const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = images_.at(binding.buffer).handle,
                                   .viewType = view_type_of(view),
                                   .format = static_cast<VkFormat>(view.format),
                                   .subresourceRange = {aspect_of(view), view.base_level, levels, 0, view.slices()}};
  return make("vkCreateImageView", vk_.CreateImageView, vk_.DestroyImageView, info);
}

VkBufferView Session::make_texel_view(const Binding& binding) {
  const uint32_t texel = graphics::format_of(binding.view.format).bytes;
  const VkBufferViewCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                    nullptr,
                                    0,
                                    buffers_[binding.buffer].handle,
                                    static_cast<VkFormat>(binding.view.format),
                                    binding.offset,
                                    VkDeviceSize{job_.size_of(binding)} / texel * texel};
  return make("vkCreateBufferView", vk_.CreateBufferView, vk_.DestroyBufferView, info);
}

VkSampler Session::make_sampler(const graphics::Sampler& sampler) {
  const auto mode = [&](size_t axis) { return static_cast<VkSamplerAddressMode>(sampler.address_modes[axis]); };
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .magFilter = static_cast<VkFilter>(sampler.mag_filter),
                                 .minFilter = static_cast<VkFilter>(sampler.min_filter),
                                 .addressModeU = mode(0),
                                 .addressModeV = mode(1),
                                 .addressModeW = mode(2),
                                 .compareEnable = sampler.compares,
                                 .compareOp = static_cast<VkCompareOp>(sampler.compare),
                                 .minLod = sampler.unnormalized ? 0 : sampler.min_lod,
                                 .maxLod = sampler.unnormalized ? 0 : sampler.max_lod,
                                 .borderColor = static_cast<VkBorderColor>(sampler.border),
                                 .unnormalizedCoordinates = sampler.unnormalized};
  return make("vkCreateSampler", vk_.CreateSampler, vk_.DestroySampler, info);
}

void Session::copy_images(VkCommandBuffer commands, bool to_device) const {
  if (images_.empty()) return;
  if (!to_device) wait_for_all(commands);
  for (const auto& [buffer, image] : images_) {
    const VkImageAspectFlags aspect = aspect_of(image.view);
    const VkImageMemoryBarrier first_use{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         nullptr,
                                         0,
                                         VK_ACCESS_TRANSFER_WRITE_BIT,
                                         VK_IMAGE_LAYOUT_UNDEFINED,
                                         VK_IMAGE_LAYOUT_GENERAL,
                                         VK_QUEUE_FAMILY_IGNORED,
                                         VK_QUEUE_FAMILY_IGNORED,
                                         image.handle,
                                         {aspect, 0, image.view.levels, 0, image.view.slices()}};
    if (to_device) {
      vk_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr,
                             0, nullptr, 1, &first_use);
    }
    for (uint32_t level = 0; level < image.view.levels && (to_device || image.is_written); ++level) {
      const auto [x, y, z] = graphics::level_size({.size = image.view.size}, level);  // Of one slice.
      const VkBufferImageCopy region{graphics::level_offset(image.view, level), 0,  0,
                                     {aspect, level, 0, image.view.slices()},   {}, {x, y, z}};
      if (to_device) {
        vk_.CmdCopyBufferToImage(commands, buffers_[buffer].handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
      } else {
        vk_.CmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, buffers_[buffer].handle, 1, &region);
      }
    }
  }
  if (to_device) wait_for_all(commands);
}

void Session::wait_for_all(VkCommandBuffer commands) const {
  const bool only_computes = !job_.draw && images_.empty();
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                only_computes ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_MEMORY_WRITE_BIT,
                                VkAccessFlags{VK_ACCESS_HOST_READ_BIT} |
                                    (only_computes ? 0 : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)};
  const VkPipelineStageFlags all = only_computes ? 0 : VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vk_.CmdPipelineBarrier(commands, all | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
}

}  // namespace lockstep::vulkan
