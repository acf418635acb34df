// Memory, buffers, images, views and samplers. Those that a shader can reach are made so that they can be copied from.
#include "capture/layer/objects.h"
#include "capture/layer/texels.h"

namespace lockstep::capture::layer {
namespace {

template <auto Objects, auto Destroy, class Handle>
void end_lease(VkDevice handle, Handle object, Allocator allocator) {
  Device& device = device_of(handle);
  const auto destroy = [function = device.next.*Destroy, handle, object, has_allocator = allocator != nullptr,
                        callbacks = allocator ? *allocator : VkAllocationCallbacks()] {
    function(handle, object, has_allocator ? &callbacks : nullptr);
  };
  auto lock = lock_objects();
  const auto known = (device.*Objects).extract(object);
  const Shared<Lease> lease = known ? std::move(known.mapped()->lease) : std::make_shared<Lease>();
  lease->destroy = destroy;
  lock.unlock();  // A driver may wait for the device before it frees memory.
}

VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo* info, Allocator allocator,
                         VkDeviceMemory* memory) {
  Device& device = device_of(handle);
  const VkResult result = device.next.AllocateMemory(handle, info, allocator, memory);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  Allocation& allocation = device.allocations.add(*memory);
  for (const auto type : {VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                          VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO})
    allocation.is_external |= find_in<newer::Head>(info->pNext, type) != nullptr;
  return result;
}

Device& note_mapping(VkDevice handle, VkDeviceMemory memory) {
  Device& device = device_of(handle);
  const auto lock = lock_objects();
  if (const auto allocation = device.allocations.get(memory)) allocation->is_mapped = true;
  return device;
}

VkResult map_memory(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void** bytes) {
  return note_mapping(handle, memory).next.MapMemory(handle, memory, offset, size, flags, bytes);
}

VkResult map_memory2(VkDevice handle, const newer::MemoryMapInfo* info, void** bytes) {
  return note_mapping(handle, info->memory).next.MapMemory2(handle, info, bytes);
}

// It points into itself, so it stays where it was made.
struct CopyableBuffer {
  explicit CopyableBuffer(const VkBufferCreateInfo& given) : info(given) {
    constexpr VkBufferUsageFlags reachable =
        VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const auto* wide = find_in<newer::WideFlags>(info.pNext, newer::buffer_usage_type);
    usage = wide ? wide->flags : info.usage;
    // Further down the chain, that structure hangs from others whose sizes we do not know.
    if ((usage & reachable) == 0 || (wide && wide != info.pNext)) return;
    usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    if (wide) {
      wide_usage = {*wide, usage};
      info.pNext = &wide_usage;
    } else {
      info.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    }
  }
  CopyableBuffer(const CopyableBuffer&) = delete;

  VkBufferCreateInfo info;
  newer::WideFlags wide_usage{};
  uint64_t usage = 0;
};

VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo* given, Allocator allocator, VkBuffer* made) {
  Device& device = device_of(handle);
  const CopyableBuffer copyable(*given);
  const VkResult result = device.next.CreateBuffer(handle, &copyable.info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const bool is_plain = (given->flags & (VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_PROTECTED_BIT)) == 0;
  const auto lock = lock_objects();
  device.buffers.add(*made, {.handle = *made,
                             .size = given->size,
                             .usage = copyable.usage,
                             .can_copy = is_plain && (copyable.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) != 0});
  return result;
}

void needs_of_buffer(VkDevice handle, const VkDeviceBufferMemoryRequirements* given, VkMemoryRequirements2* needs) {
  const CopyableBuffer copyable(*given->pCreateInfo);
  const VkDeviceBufferMemoryRequirements info{given->sType, given->pNext, &copyable.info};
  device_of(handle).next.GetDeviceBufferMemoryRequirements(handle, &info, needs);
}

void note_binding(Device& device, VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset) {
  const auto lock = lock_objects();
  const auto buffer = device.buffers.get(handle);
  if (!buffer) return;
  buffer->memory = device.allocations.get(memory);
  buffer->offset = offset;
}

VkResult bind_buffer(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = device_of(handle);
  const VkResult result = device.next.BindBufferMemory(handle, buffer, memory, offset);
  if (result == VK_SUCCESS) note_binding(device, buffer, memory, offset);
  return result;
}

VkResult bind_buffers(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  Device& device = device_of(handle);
  const VkResult result = device.next.BindBufferMemory2(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    note_binding(device, info.buffer, info.memory, info.memoryOffset);
  return result;
}

VkDeviceAddress address_of_buffer(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  Device& device = device_of(handle);
  const VkDeviceAddress address = device.next.GetBufferDeviceAddress(handle, info);
  const auto lock = lock_objects();
  if (const auto buffer = device.buffers.get(info->buffer)) buffer->address = address;
  return address;
}

VkResult create_texel_view(VkDevice handle, const VkBufferViewCreateInfo* info, Allocator allocator,
                           VkBufferView* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateBufferView(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  device.texel_views.add(*made, {.buffer = device.buffers.get(info->buffer),
                                 .offset = info->offset,
                                 .size = info->range,
                                 .format = info->format});
  return result;
}

// Others count on the usage of an image that is shared with them, and so does a framebuffer that has no images.
VkImageCreateInfo copyable_image(const Device& device, const VkImageCreateInfo& given) {
  constexpr VkImageUsageFlags attached = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                         VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  if ((given.usage & (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT)) == 0 ||
      (device.traits.has_imageless_framebuffers && (given.usage & attached) != 0) ||
      given.tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT ||
      find_in<newer::Head>(given.pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO) ||
      find_in<newer::Head>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR))
    return given;
  VkImageCreateInfo info = given;
  info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  VkImageFormatProperties limits;
  const VkResult result = device.instance.GetPhysicalDeviceImageFormatProperties(
      device.physical, info.format, info.imageType, info.tiling, info.usage, info.flags, &limits);
  return result == VK_SUCCESS ? info : given;
}

VkResult create_image(VkDevice handle, const VkImageCreateInfo* given, Allocator allocator, VkImage* made) {
  Device& device = device_of(handle);
  const VkImageCreateInfo info = copyable_image(device, *given);
  const VkResult result = device.next.CreateImage(handle, &info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const bool is_plain = (info.flags & (VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_PROTECTED_BIT)) == 0;
  const auto lock = lock_objects();
  device.images.add(
      *made,
      {.handle = *made, .info = info, .can_copy = is_plain && (info.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) != 0});
  return result;
}

void needs_of_image(VkDevice handle, const VkDeviceImageMemoryRequirements* given, VkMemoryRequirements2* needs) {
  const Device& device = device_of(handle);
  const VkImageCreateInfo copyable = copyable_image(device, *given->pCreateInfo);
  const VkDeviceImageMemoryRequirements info{given->sType, given->pNext, &copyable, given->planeAspect};
  device.next.GetDeviceImageMemoryRequirements(handle, &info, needs);
}

void note_binding(Device& device, VkImage handle, VkDeviceMemory memory) {
  const auto lock = lock_objects();
  const auto image = device.images.get(handle);
  const auto allocation = device.allocations.get(memory);
  if (image && allocation) image->memory.push_back(allocation);
}

VkResult bind_image(VkDevice handle, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = device_of(handle);
  const VkResult result = device.next.BindImageMemory(handle, image, memory, offset);
  if (result == VK_SUCCESS) note_binding(device, image, memory);
  return result;
}

VkResult bind_images(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo* infos) {
  Device& device = device_of(handle);
  const VkResult result = device.next.BindImageMemory2(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    note_binding(device, info.image, info.memory);
  return result;
}

bool is_swizzled(const VkComponentMapping& mapping) {
  const auto moves = [](VkComponentSwizzle given, VkComponentSwizzle own) {
    return given != VK_COMPONENT_SWIZZLE_IDENTITY && given != own;
  };
  return moves(mapping.r, VK_COMPONENT_SWIZZLE_R) || moves(mapping.g, VK_COMPONENT_SWIZZLE_G) ||
         moves(mapping.b, VK_COMPONENT_SWIZZLE_B) || moves(mapping.a, VK_COMPONENT_SWIZZLE_A);
}

bool is_plain_view(const VkImageViewCreateInfo& info, const VkImageCreateInfo& image) {
  const auto* usage = find_in<newer::Head>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO);
  return info.pNext == usage && (!usage || !usage->next) && image.samples == VK_SAMPLE_COUNT_1_BIT &&
         texel_bytes(info.format) != 0 && (image.flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT) == 0 &&
         (image.imageType == VK_IMAGE_TYPE_3D) == (info.viewType == VK_IMAGE_VIEW_TYPE_3D);
}

ImageView view_of(const Shared<Image>& image, const VkImageViewCreateInfo& info) {
  if (!image || !image->can_copy) return {.obstacle = Omission::closed_image};
  if (!is_plain_view(info, image->info)) return {.obstacle = Omission::image_kind};
  VkImageSubresourceRange range = info.subresourceRange;
  range.levelCount = std::min(range.levelCount, image->info.mipLevels - range.baseMipLevel);
  range.layerCount = std::min(range.layerCount, image->info.arrayLayers - range.baseArrayLayer);
  const auto [width, height, depth] = extent_of(*image, range.aspectMask, range.baseMipLevel);
  return {image,
          Omission::none,
          info.format,
          range,
          {info.viewType, {width, height, depth}, range.levelCount, range.layerCount, is_swizzled(info.components)}};
}

VkResult create_view(VkDevice handle, const VkImageViewCreateInfo* info, Allocator allocator, VkImageView* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateImageView(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  device.views.add(*made, view_of(device.images.get(info->image), *info));
  return result;
}

VkResult create_sampler(VkDevice handle, const VkSamplerCreateInfo* info, Allocator allocator, VkSampler* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateSampler(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto* reduction =
      find_in<VkSamplerReductionModeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  const bool only_averages = reduction && reduction == info->pNext && !reduction->pNext &&
                             reduction->reductionMode == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
  const auto finite = [](float level) {
    return level < VK_LOD_CLAMP_NONE ? std::max(level, -VK_LOD_CLAMP_NONE) : VK_LOD_CLAMP_NONE;
  };
  const auto lock = lock_objects();
  device.samplers.add(*made, {.mag_filter = info->magFilter,
                              .min_filter = info->minFilter,
                              .mipmap_mode = info->mipmapMode,
                              .address_modes = {info->addressModeU, info->addressModeV, info->addressModeW},
                              .border = info->borderColor,
                              .compare_op = info->compareEnable ? info->compareOp : VK_COMPARE_OP_NEVER,
                              .compares = info->compareEnable != 0,
                              .is_unnormalized = info->unnormalizedCoordinates != 0,
                              .is_anisotropic = info->anisotropyEnable && info->maxAnisotropy > 1,
                              .is_extended = info->flags != 0 || (info->pNext && !only_averages),
                              .lod_bias = finite(info->mipLodBias),
                              .min_lod = finite(info->minLod),
                              .max_lod = finite(info->maxLod)});
  return result;
}

}  // namespace

std::span<const Hook> resource_hooks() {
  using Next = DeviceFunctions;
  static const Hook hooks[] = {
      LOCKSTEP_HOOK(AllocateMemory, allocate_memory),
      LOCKSTEP_HOOK(FreeMemory, end_lease<&Device::allocations, &Next::FreeMemory>),
      LOCKSTEP_HOOK(MapMemory, map_memory),
      LOCKSTEP_HOOK(MapMemory2, map_memory2),
      LOCKSTEP_HOOK(CreateBuffer, create_buffer),
      LOCKSTEP_HOOK(DestroyBuffer, end_lease<&Device::buffers, &Next::DestroyBuffer>),
      LOCKSTEP_HOOK(GetDeviceBufferMemoryRequirements, needs_of_buffer),
      LOCKSTEP_HOOK(BindBufferMemory, bind_buffer),
      LOCKSTEP_HOOK(BindBufferMemory2, bind_buffers),
      LOCKSTEP_HOOK(GetBufferDeviceAddress, address_of_buffer),
      LOCKSTEP_HOOK(CreateBufferView, create_texel_view),
      LOCKSTEP_HOOK(DestroyBufferView, forget<&Device::texel_views, &Next::DestroyBufferView>),
      LOCKSTEP_HOOK(CreateImage, create_image),
      LOCKSTEP_HOOK(DestroyImage, end_lease<&Device::images, &Next::DestroyImage>),
      LOCKSTEP_HOOK(GetDeviceImageMemoryRequirements, needs_of_image),
      LOCKSTEP_HOOK(BindImageMemory, bind_image),
      LOCKSTEP_HOOK(BindImageMemory2, bind_images),
      LOCKSTEP_HOOK(CreateImageView, create_view),
      LOCKSTEP_HOOK(DestroyImageView, forget<&Device::views, &Next::DestroyImageView>),
      LOCKSTEP_HOOK(CreateSampler, create_sampler),
      LOCKSTEP_HOOK(DestroySampler, forget<&Device::samplers, &Next::DestroySampler>),
  };
  return hooks;
}

}  // namespace lockstep::capture::layer
