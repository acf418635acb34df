#include "tests/guest/gpu.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <numeric>

namespace lockstep::guest {
namespace {

// The extension that a way needs, and the structure whose first feature goes with it.
struct Need {
  std::string_view way;
  const char* extension;
  int structure = 0;
};

constexpr Need needs_of_ways[] = {
    {"push", "VK_KHR_push_descriptor"},
    {"conditional", "VK_EXT_conditional_rendering",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT},
    {"chained", "VK_KHR_pipeline_library"},
    {"chained", "VK_EXT_graphics_pipeline_library",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT},
    {"maintenance6", "VK_KHR_maintenance6", 1000545000},
    {"shader-object", "VK_EXT_shader_object", 1000482000},
};

struct FirstFeature {
  int type;
  void* next;
  VkBool32 features[2] = {VK_TRUE, VK_FALSE};
};

VkPhysicalDevice find_lavapipe(VkInstance instance) {
  std::vector<VkPhysicalDevice> devices(16);
  auto count = static_cast<uint32_t>(devices.size());
  vkEnumeratePhysicalDevices(instance, &count, devices.data());
  for (uint32_t i = 0; i < count; ++i) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(devices[i], &properties);
    if (std::string_view(properties.deviceName).starts_with("llvmpipe")) return devices[i];
  }
  std::exit(lacks_feature);
}

}  // namespace

void require(VkResult result) {
  if (result == VK_ERROR_FEATURE_NOT_PRESENT || result == VK_ERROR_EXTENSION_NOT_PRESENT) std::exit(lacks_feature);
  if (result == VK_SUCCESS) return;
  std::fprintf(stderr, "guest: VkResult %d\n", result);
  std::exit(1);
}

Gpu::Gpu(const Ways& ways) : has_addresses_(ways.contains("addresses")) {
  const bool is_old = ways.contains("vulkan-1.0");
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = is_old ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3};
  const char* const naming = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo instance{
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, 0, nullptr, ways.contains("named"), &naming};
  require(vkCreateInstance(&instance, nullptr, &instance_));
  physical_ = find_lavapipe(instance_);
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  if (!is_old) vkGetPhysicalDeviceProperties2(physical_, &properties);
  subgroup_size = subgroups.subgroupSize;

  VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                       .inlineUniformBlock = true,
                                       .subgroupSizeControl = true,
                                       .synchronization2 = true,
                                       .dynamicRendering = true};
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                       .pNext = &v13,
                                       .descriptorBindingStorageBufferUpdateAfterBind = ways.contains("late"),
                                       .descriptorBindingPartiallyBound = ways.contains("array"),
                                       .runtimeDescriptorArray = ways.contains("array"),
                                       .timelineSemaphore = true,
                                       .bufferDeviceAddress = has_addresses_};
  void* chain = is_old ? nullptr : &v12;
  std::list<FirstFeature> features;
  std::vector<const char*> extensions;
  for (const Need& need : needs_of_ways) {
    if (!ways.contains(need.way)) continue;
    extensions.push_back(need.extension);
    if (need.structure != 0) chain = &features.emplace_back(FirstFeature{need.structure, chain});
  }
  const VkPhysicalDeviceFeatures core{.robustBufferAccess = ways.contains("robust"),
                                      .shaderStorageBufferArrayDynamicIndexing = ways.contains("array")};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                chain,
                                0,
                                1,
                                &queues,
                                0,
                                nullptr,
                                static_cast<uint32_t>(extensions.size()),
                                extensions.data(),
                                &core};
  require(vkCreateDevice(physical_, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
}

Gpu::~Gpu() {
  std::for_each(clean_up_.rbegin(), clean_up_.rend(), [](const auto& destroy) { destroy(); });
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

VkDeviceMemory Gpu::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 || (memory.memoryTypes[type].propertyFlags & wanted) != wanted) ++type;
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return make(vkAllocateMemory, vkFreeMemory,
              VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_addresses_ ? &flags : nullptr,
                                   needs.size, type});
}

Gpu::Buffer Gpu::buffer(size_t words, VkBufferUsageFlags usage, uint32_t first, VkDeviceMemory memory) {
  if (has_addresses_) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Buffer made{make(vkCreateBuffer, vkDestroyBuffer,
                   VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 4 * words, usage}),
              memory};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, made.handle, &needs);
  if (!memory) {
    made.memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    require(vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&made.words)));
    std::iota(made.words, made.words + words, first);
  }
  require(vkBindBufferMemory(device, made.handle, made.memory, 0));
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, made.handle};
  if (has_addresses_) made.address = vkGetBufferDeviceAddress(device, &which);
  return made;
}

VkImage Gpu::image(VkFormat format, uint32_t side, uint32_t levels, VkImageUsageFlags usage) {
  VkImage made = make(vkCreateImage, vkDestroyImage,
                      VkImageCreateInfo{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                        nullptr,
                                        0,
                                        VK_IMAGE_TYPE_2D,
                                        format,
                                        {side, side, 1},
                                        levels,
                                        1,
                                        VK_SAMPLE_COUNT_1_BIT,
                                        VK_IMAGE_TILING_OPTIMAL,
                                        usage});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, made, &needs);
  require(vkBindImageMemory(device, made, allocate(needs, 0), 0));
  return made;
}

}  // namespace lockstep::guest
