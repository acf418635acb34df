// What a device is, and which of the features that matter to a verdict the program has switched on.
#include <algorithm>

#include "capture/layer/objects.h"

namespace lockstep::capture::layer {
namespace {

bool has_extension(const InstanceFunctions& next, VkPhysicalDevice physical, std::string_view name) {
  uint32_t count = 0;
  next.EnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  next.EnumerateDeviceExtensionProperties(physical, nullptr, &count, all.data());
  return std::ranges::any_of(all, [&](const VkExtensionProperties& one) { return one.extensionName == name; });
}

void read_properties(const InstanceFunctions& next, VkPhysicalDevice physical, Traits& traits) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  next.GetPhysicalDeviceProperties(physical, &all.properties);
  const auto ask = [&](auto& more, uint32_t version, std::string_view extension) {
    if (all.properties.apiVersion >= version || has_extension(next, physical, extension))
      more.pNext = std::exchange(all.pNext, &more);
  };
  ask(subgroups, VK_API_VERSION_1_1, "");
  ask(driver, VK_API_VERSION_1_2, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
  ask(sizes, VK_API_VERSION_1_3, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  if (next.GetPhysicalDeviceProperties2) next.GetPhysicalDeviceProperties2(physical, &all);
  traits.name = all.properties.deviceName;
  traits.driver = driver.driverName[0] != 0 ? std::string(driver.driverName) + ' ' + driver.driverInfo
                                            : "driver version " + std::to_string(all.properties.driverVersion);
  traits.subgroup_size = subgroups.subgroupSize;
  traits.min_subgroup_size = sizes.minSubgroupSize;
  traits.max_subgroup_size = sizes.maxSubgroupSize;

  next.GetPhysicalDeviceMemoryProperties(physical, &traits.memory);
  uint32_t count = 0;
  next.GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  traits.families.resize(count);
  next.GetPhysicalDeviceQueueFamilyProperties(physical, &count, traits.families.data());
}

template <class Features>
bool is_on(const VkDeviceCreateInfo& info, int32_t type, VkBool32 Features::* feature) {
  const Features* features = find_in<Features>(info.pNext, type);
  return features && features->*feature;
}

void read_features(const VkDeviceCreateInfo& info, Traits& traits) {
#define LOCKSTEP_IS_ON(structure, type, feature) \
  is_on(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, &VkPhysicalDevice##structure::feature)
  const auto* chained = find_in<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const VkPhysicalDeviceFeatures* core = chained ? &chained->features : info.pEnabledFeatures;
  traits.robust_buffers = core && core->robustBufferAccess;
  traits.robust_images = LOCKSTEP_IS_ON(Vulkan13Features, VULKAN_1_3_FEATURES, robustImageAccess) ||
                         LOCKSTEP_IS_ON(ImageRobustnessFeatures, IMAGE_ROBUSTNESS_FEATURES, robustImageAccess);
  if (LOCKSTEP_IS_ON(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT, robustBufferAccess2)) traits.robust_buffers = 2;
  if (LOCKSTEP_IS_ON(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT, robustImageAccess2)) traits.robust_images = 2;
  traits.has_imageless_framebuffers =
      LOCKSTEP_IS_ON(Vulkan12Features, VULKAN_1_2_FEATURES, imagelessFramebuffer) ||
      LOCKSTEP_IS_ON(ImagelessFramebufferFeatures, IMAGELESS_FRAMEBUFFER_FEATURES, imagelessFramebuffer);
#undef LOCKSTEP_IS_ON
  traits.has_maintenance8 = is_on(info, newer::maintenance8_type, &newer::OneFeature::is_enabled);
}

}  // namespace

Traits traits_of(const InstanceFunctions& next, VkPhysicalDevice physical, const VkDeviceCreateInfo& info) {
  Traits traits;
  read_properties(next, physical, traits);
  read_features(info, traits);
  const auto* group =
      find_in<VkDeviceGroupDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  traits.is_group = group && group->physicalDeviceCount > 1;
  traits.has_several_queues =
      info.queueCreateInfoCount > 1 || (info.queueCreateInfoCount == 1 && info.pQueueCreateInfos[0].queueCount > 1);
  return traits;
}

}  // namespace lockstep::capture::layer
