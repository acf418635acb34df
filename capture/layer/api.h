// The part of Vulkan that the layer calls or intercepts.
#pragma once

#include <vulkan/vk_layer.h>

#include <span>
#include <string_view>

namespace lockstep::capture::layer {

// What is newer than the oldest headers that we build with. Programs use it all the same.
namespace newer {

inline constexpr auto buffer_usage_type = 1000470006, maintenance8_type = 1000574000;
inline constexpr uint32_t shader_is_spirv = 1, shader_allows_varying_subgroups = 2, shader_uses_heap = 0x400;

struct Head {
  int32_t type;
  const void* next;
};
struct WideFlags : Head {
  uint64_t flags;
};
struct OneFeature : Head {
  VkBool32 is_enabled;
};
struct MemoryMapInfo : Head {
  VkMemoryMapFlags flags;
  VkDeviceMemory memory;
};
struct BindSetsInfo : Head {
  VkShaderStageFlags stages;
  VkPipelineLayout layout;
  uint32_t first, count;
  const VkDescriptorSet* sets;
  uint32_t offset_count;
  const uint32_t* offsets;
};
struct PushConstantsInfo : Head {
  VkPipelineLayout layout;
  VkShaderStageFlags stages;
  uint32_t offset, size;
  const void* values;
};
struct PushSetInfo : Head {
  VkShaderStageFlags stages;
  VkPipelineLayout layout;
  uint32_t set, count;
  const VkWriteDescriptorSet* writes;
};
struct PushTemplateInfo : Head {
  VkDescriptorUpdateTemplate update;
  VkPipelineLayout layout;
  uint32_t set;
  const void* data;
};
struct ShaderInfo : Head {
  VkFlags flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags next_stage;
  uint32_t code_type;
  size_t code_size;
  const void* code;
  const char* name;
  uint32_t set_count;
  const VkDescriptorSetLayout* sets;
  uint32_t range_count;
  const VkPushConstantRange* ranges;
  const VkSpecializationInfo* specialization;
};
using Shader = uint64_t;

}  // namespace newer

using Allocator = const VkAllocationCallbacks*;

// Each is named without the suffix of an extension, and stands for all of its aliases.
// clang-format off
#define LOCKSTEP_DEVICE_FUNCTIONS(X)                                                                                   \
  X(DestroyDevice) X(DeviceWaitIdle) X(QueueWaitIdle) X(QueueSubmit) X(QueueSubmit2) X(WaitForFences)                  \
  X(GetFenceStatus) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(AllocateMemory) X(FreeMemory) X(MapMemory)         \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(GetDeviceBufferMemoryRequirements)                 \
  X(BindBufferMemory) X(BindBufferMemory2) X(GetBufferDeviceAddress) X(CreateBufferView) X(DestroyBufferView)          \
  X(CreateImage) X(DestroyImage) X(GetDeviceImageMemoryRequirements) X(BindImageMemory) X(BindImageMemory2)            \
  X(CreateImageView) X(DestroyImageView) X(CreateSampler) X(DestroySampler) X(CreateShaderModule)                      \
  X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline) X(CreatePipelineLayout) X(DestroyPipelineLayout) \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(AllocateDescriptorSets) X(FreeDescriptorSets)           \
  X(ResetDescriptorPool) X(DestroyDescriptorPool) X(UpdateDescriptorSets) X(CreateDescriptorUpdateTemplate)            \
  X(DestroyDescriptorUpdateTemplate) X(UpdateDescriptorSetWithTemplate) X(CreateCommandPool) X(ResetCommandPool)       \
  X(DestroyCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers) X(BeginCommandBuffer) X(ResetCommandBuffer)    \
  X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) X(CmdDispatchBase)                    \
  X(CmdDispatchIndirect) X(CmdExecuteCommands) X(CmdPipelineBarrier) X(CmdPipelineBarrier2) X(CmdWaitEvents)           \
  X(CmdWaitEvents2) X(CmdCopyBuffer) X(CmdCopyImageToBuffer) X(CmdFillBuffer)
#define LOCKSTEP_EXTENSION_FUNCTIONS(X)                                                                                \
  X(CmdPushDescriptorSet, PFN_vkCmdPushDescriptorSetKHR)                                                               \
  X(CmdPushDescriptorSetWithTemplate, PFN_vkCmdPushDescriptorSetWithTemplateKHR)                                       \
  X(CmdBeginConditionalRendering, PFN_vkCmdBeginConditionalRenderingEXT)                                               \
  X(CmdEndConditionalRendering, PFN_vkCmdEndConditionalRenderingEXT)                                                   \
  X(SetDebugUtilsObjectName, PFN_vkSetDebugUtilsObjectNameEXT)                                                         \
  X(MapMemory2, VkResult (*)(VkDevice, const newer::MemoryMapInfo*, void**))                                           \
  X(CmdBindDescriptorSets2, void (*)(VkCommandBuffer, const newer::BindSetsInfo*))                                     \
  X(CmdPushConstants2, void (*)(VkCommandBuffer, const newer::PushConstantsInfo*))                                     \
  X(CmdPushDescriptorSet2, void (*)(VkCommandBuffer, const newer::PushSetInfo*))                                       \
  X(CmdPushDescriptorSetWithTemplate2, void (*)(VkCommandBuffer, const newer::PushTemplateInfo*))                      \
  X(CreateShaders, VkResult (*)(VkDevice, uint32_t, const newer::ShaderInfo*, Allocator, newer::Shader*))              \
  X(DestroyShader, void (*)(VkDevice, newer::Shader, Allocator))                                                       \
  X(CmdBindShaders, void (*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*, const newer::Shader*))           \
  X(CmdDispatchIndirect2, void (*)(VkCommandBuffer, const void*))                                                      \
  X(CmdExecuteGeneratedCommandsNV, PFN_vkCmdExecuteGeneratedCommandsNV)                                                \
  X(CmdExecuteGeneratedCommands, void (*)(VkCommandBuffer, VkBool32, const void*))
#define LOCKSTEP_INSTANCE_FUNCTIONS(X)                                                                                 \
  X(DestroyInstance) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)                                    \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)                                       \
  X(GetPhysicalDeviceImageFormatProperties) X(EnumerateDeviceExtensionProperties)
// clang-format on

// Those of the next layer, or of the driver. Null if it lacks one.
#define LOCKSTEP_MEMBER(name) PFN_vk##name name = nullptr;
#define LOCKSTEP_TYPED_MEMBER(name, ...) std::type_identity_t<__VA_ARGS__> name = nullptr;
struct InstanceFunctions {
  LOCKSTEP_MEMBER(GetInstanceProcAddr)
  LOCKSTEP_INSTANCE_FUNCTIONS(LOCKSTEP_MEMBER)
};
struct DeviceFunctions {
  LOCKSTEP_MEMBER(GetDeviceProcAddr)
  LOCKSTEP_DEVICE_FUNCTIONS(LOCKSTEP_MEMBER)
  LOCKSTEP_EXTENSION_FUNCTIONS(LOCKSTEP_TYPED_MEMBER)
};
#undef LOCKSTEP_TYPED_MEMBER
#undef LOCKSTEP_MEMBER

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

#define LOCKSTEP_HOOK(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<decltype(DeviceFunctions::name)>(__VA_ARGS__)) }

std::span<const Hook> resource_hooks();
std::span<const Hook> descriptor_hooks();
std::span<const Hook> pipeline_hooks();
std::span<const Hook> command_hooks();
std::span<const Hook> queue_hooks();

// The structure of that type in a `pNext` chain, or null.
template <class Structure>
const Structure* find_in(const void* chain, int32_t type) {
  const auto* link = static_cast<const newer::Head*>(chain);
  while (link && link->type != type) link = static_cast<const newer::Head*>(link->next);
  return reinterpret_cast<const Structure*>(link);
}

}  // namespace lockstep::capture::layer
