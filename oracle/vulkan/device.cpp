// What a device can do, and a logical device with all of it switched on.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/vulkan/api.h"

namespace lockstep::vulkan {
namespace {

constexpr const char* explicit_layout_extension = VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME;
constexpr const char* uniform_flow_extension = VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME;
constexpr const char* float_atomics_extension = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;

// Structures that point to one another, so it stays where it was made.
struct Abilities {
  Abilities(const Instance& vk, VkPhysicalDevice device) {
    vk.GetPhysicalDeviceProperties(device, &properties.properties);
    uint32_t count = 1024;
    std::vector<VkExtensionProperties> available(count);
    vk.EnumerateDeviceExtensionProperties(device, nullptr, &count, available.data());
    const auto chain = [](auto& head, auto& next) { next.pNext = std::exchange(head.pNext, &next); };
    const auto chain_if_there = [&](const char* extension, auto& next) {
      const auto is_it = [&](const VkExtensionProperties& one) {
        return std::string_view(one.extensionName) == extension;
      };
      if (std::none_of(available.begin(), available.end(), is_it)) return;
      extensions.push_back(extension);
      chain(features, next);
    };
    chain(features, v11);
    chain(features, v12);
    chain(properties, p11);
    chain(properties, p12);
    if (properties.properties.apiVersion >= VK_API_VERSION_1_3) {
      chain(features, v13);
      chain(properties, p13);
    }
    chain_if_there(explicit_layout_extension, explicit_layout);
    chain_if_there(uniform_flow_extension, uniform_flow);
    chain_if_there(float_atomics_extension, float_atomics);
    vk.GetPhysicalDeviceFeatures2(device, &features);
    vk.GetPhysicalDeviceProperties2(device, &properties);
  }
  Abilities(const Abilities&) = delete;
  Abilities& operator=(const Abilities&) = delete;

  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR explicit_layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_flow{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties p11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties p12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties p13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  std::vector<const char*> extensions;
};

std::vector<std::string> names_of(const Abilities& all) {
  const VkPhysicalDeviceFeatures& v10 = all.features.features;
  const VkSubgroupFeatureFlags subgroups =
      all.p11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT ? all.p11.subgroupSupportedOperations : 0;
  // clang-format off
#define LOCKSTEP_ABILITY(from, name) {#name, from.name}
#define LOCKSTEP_EACH_WIDTH(name) \
  LOCKSTEP_ABILITY(all.p12, name##Float16), LOCKSTEP_ABILITY(all.p12, name##Float32), LOCKSTEP_ABILITY(all.p12, name##Float64)
  const std::vector<std::pair<const char*, uint32_t>> abilities{
      LOCKSTEP_ABILITY(v10, shaderFloat64), LOCKSTEP_ABILITY(v10, shaderInt64), LOCKSTEP_ABILITY(v10, shaderInt16),
      LOCKSTEP_ABILITY(v10, shaderStorageBufferArrayDynamicIndexing), LOCKSTEP_ABILITY(v10, sampleRateShading),
      LOCKSTEP_ABILITY(v10, fragmentStoresAndAtomics), LOCKSTEP_ABILITY(v10, shaderSampledImageArrayDynamicIndexing),
      LOCKSTEP_ABILITY(all.v12, shaderSampledImageArrayNonUniformIndexing),
      LOCKSTEP_ABILITY(all.v13, shaderDemoteToHelperInvocation),
      LOCKSTEP_ABILITY(all.v11, storageBuffer16BitAccess), LOCKSTEP_ABILITY(all.v11, uniformAndStorageBuffer16BitAccess),
      LOCKSTEP_ABILITY(all.v11, storagePushConstant16), LOCKSTEP_ABILITY(all.v11, variablePointers),
      LOCKSTEP_ABILITY(all.v11, variablePointersStorageBuffer), LOCKSTEP_ABILITY(all.v12, storageBuffer8BitAccess),
      LOCKSTEP_ABILITY(all.v12, uniformAndStorageBuffer8BitAccess), LOCKSTEP_ABILITY(all.v12, storagePushConstant8),
      LOCKSTEP_ABILITY(all.v12, shaderBufferInt64Atomics), LOCKSTEP_ABILITY(all.v12, shaderFloat16),
      LOCKSTEP_ABILITY(all.v12, shaderInt8), LOCKSTEP_ABILITY(all.v12, shaderStorageBufferArrayNonUniformIndexing),
      LOCKSTEP_ABILITY(all.v12, shaderSubgroupExtendedTypes), LOCKSTEP_ABILITY(all.v12, bufferDeviceAddress),
      LOCKSTEP_ABILITY(all.v12, vulkanMemoryModel), LOCKSTEP_ABILITY(all.v12, runtimeDescriptorArray),
      LOCKSTEP_ABILITY(all.v12, shaderSharedInt64Atomics), LOCKSTEP_ABILITY(all.v13, computeFullSubgroups),
      LOCKSTEP_ABILITY(all.explicit_layout, workgroupMemoryExplicitLayout),
      LOCKSTEP_ABILITY(all.uniform_flow, shaderSubgroupUniformControlFlow),
      LOCKSTEP_ABILITY(all.float_atomics, shaderBufferFloat32AtomicAdd),
      LOCKSTEP_EACH_WIDTH(shaderSignedZeroInfNanPreserve), LOCKSTEP_EACH_WIDTH(shaderDenormPreserve),
      LOCKSTEP_EACH_WIDTH(shaderDenormFlushToZero), LOCKSTEP_EACH_WIDTH(shaderRoundingModeRTE),
      LOCKSTEP_EACH_WIDTH(shaderRoundingModeRTZ),
      {"denormBehaviorIndependence", all.p12.denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL},
      {"roundingModeIndependence", all.p12.roundingModeIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL},
      {"subgroupBasic", subgroups & VK_SUBGROUP_FEATURE_BASIC_BIT},
      {"subgroupVote", subgroups & VK_SUBGROUP_FEATURE_VOTE_BIT},
      {"subgroupArithmetic", subgroups & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
      {"subgroupBallot", subgroups & VK_SUBGROUP_FEATURE_BALLOT_BIT},
      {"subgroupShuffle", subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_BIT},
      {"subgroupShuffleRelative", subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT},
      {"subgroupClustered", subgroups & VK_SUBGROUP_FEATURE_CLUSTERED_BIT},
      {"subgroupQuad", subgroups & VK_SUBGROUP_FEATURE_QUAD_BIT},
  };
#undef LOCKSTEP_EACH_WIDTH
#undef LOCKSTEP_ABILITY
  // clang-format on
  std::vector<std::string> names;
  for (const auto& [name, present] : abilities) {
    if (present) names.emplace_back(name);
  }
  return names;
}

}  // namespace

DeviceInfo describe(const Instance& vk, VkPhysicalDevice device) {
  const Abilities all(vk, device);
  const VkPhysicalDeviceProperties& core = all.properties.properties;
  const bool can_choose =
      all.v13.subgroupSizeControl && all.p13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  return {.name = core.deviceName,
          .driver = fmt::format("{} {}", all.p12.driverName, all.p12.driverInfo),
          .abilities = names_of(all),
          .spirv_minor = core.apiVersion >= VK_API_VERSION_1_3 ? 6U : 5U,
          .subgroup_size = all.p11.subgroupSize,
          .min_subgroup_size = can_choose ? all.p13.minSubgroupSize : 0,
          .max_subgroup_size = can_choose ? all.p13.maxSubgroupSize : 0,
          .max_invocations = core.limits.maxComputeWorkGroupInvocations,
          .max_push_bytes = core.limits.maxPushConstantsSize,
          .offset_alignment = static_cast<uint32_t>(
              std::max(core.limits.minStorageBufferOffsetAlignment, core.limits.minUniformBufferOffsetAlignment)),
          .max_shared_bytes = core.limits.maxComputeSharedMemorySize,
          .max_workgroup_size = std::to_array(core.limits.maxComputeWorkGroupSize)};
}

Device::Device(const Instance& instance, VkPhysicalDevice chosen) : vk(instance), physical(chosen) {
  uint32_t count = 32;
  std::vector<VkQueueFamilyProperties> families(count);
  vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  for (const VkQueueFlags wanted : {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT, +VK_QUEUE_COMPUTE_BIT}) {
    for (queue_family = 0; queue_family < count && (families[queue_family].queueFlags & wanted) != wanted;)
      ++queue_family;
    if (queue_family == count) continue;
    can_draw = (wanted & VK_QUEUE_GRAPHICS_BIT) != 0;
    break;
  }
  if (queue_family == count) unsupported("the device has no compute queue");

  Abilities all(vk, physical);
  all.features.features.robustBufferAccess = all.v13.robustImageAccess = VK_FALSE;  // Test the code that games get.
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &all.features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue_info,
                                .enabledExtensionCount = static_cast<uint32_t>(all.extensions.size()),
                                .ppEnabledExtensionNames = all.extensions.data()};
  if (const VkResult result = vk.CreateDevice(physical, &info, nullptr, &handle); result < 0) {
    unsupported(CallFailed("vkCreateDevice", result).what());
  }
  vk.GetDeviceQueue(handle, queue_family, 0, &queue);
}

}  // namespace lockstep::vulkan
