// Vulkan's entry points, looked up at run time so that lockstep runs where there is no loader.
#pragma once

#include <string>
#include <vector>

#include "oracle/targets/vulkan/driver.h"

// clang-format off
#define LOCKSTEP_VULKAN_FUNCTIONS(X)                                                                                  \
  X(EnumeratePhysicalDevices) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)                          \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties)        \
  X(EnumerateDeviceExtensionProperties) X(CreateDevice) X(GetDeviceQueue) X(CreateCommandPool) X(DestroyCommandPool)  \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(AllocateMemory) X(FreeMemory)                     \
  X(BindBufferMemory) X(MapMemory) X(GetBufferDeviceAddress) X(CreateShaderModule) X(DestroyShaderModule)             \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreatePipelineLayout) X(DestroyPipelineLayout)         \
  X(CreateComputePipelines) X(DestroyPipeline) X(CreateDescriptorPool) X(DestroyDescriptorPool)                       \
  X(AllocateDescriptorSets) X(UpdateDescriptorSets) X(AllocateCommandBuffers) X(BeginCommandBuffer)                   \
  X(EndCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch)                  \
  X(CmdPipelineBarrier) X(QueueSubmit) X(QueueWaitIdle) X(GetPhysicalDeviceFormatProperties2) X(CreateImage)         \
  X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory) X(CreateImageView) X(DestroyImageView)             \
  X(CreateBufferView) X(DestroyBufferView) X(CreateSampler) X(DestroySampler) X(CmdCopyBufferToImage)                 \
  X(CmdCopyImageToBuffer) X(CreateRenderPass) X(DestroyRenderPass) X(CreateFramebuffer) X(DestroyFramebuffer)         \
  X(CreateGraphicsPipelines) X(CmdBeginRenderPass) X(CmdEndRenderPass) X(CmdBindVertexBuffers) X(CmdBindIndexBuffer)  \
  X(CmdDraw) X(CmdDrawIndexed) X(GetPhysicalDeviceImageFormatProperties)
// clang-format on

namespace lockstep::vulkan {

// A call failed. The driver is at fault unless it ran out of memory.
struct CallFailed : std::runtime_error {
  CallFailed(const char* call, VkResult code);
  VkResult result;
};

inline void require_success(const char* call, VkResult result) {
  if (result < 0) throw CallFailed(call, result);
}

// It lasts as long as its process, which tears it down by ending.
struct Instance {
  explicit Instance(const std::string& driver);  // See `DeviceChoice`.

#define LOCKSTEP_MEMBER(name) PFN_vk##name name = nullptr;
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_MEMBER)
#undef LOCKSTEP_MEMBER
  std::vector<VkPhysicalDevice> devices;  // Those with Vulkan 1.2 or later.
};

struct Device {
  // With all of `DeviceInfo::abilities`, but of robustness only what is asked for.
  Device(const Instance& instance, VkPhysicalDevice chosen, Robustness robustness);

  const Instance& vk;
  VkPhysicalDevice physical;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  bool can_draw = false, has_wide_format_features = false;
};

DeviceInfo describe(const Instance& vk, VkPhysicalDevice device);
inline constexpr std::string_view compiling = "compiling";  // The activity while the driver makes the pipeline.
JobResult dispatch(const Device& device, const Job& job, Activity& activity);

}  // namespace lockstep::vulkan
