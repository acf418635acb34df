// What a device can do, and a logical device with all of it switched on.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <sstream>

#include "oracle/targets/vulkan/api.h"

namespace lockstep::vulkan {
namespace {

// Extensions are described here and not by Vulkan's header, which may be older than they are. Each structure of
// features is a type, a link and a row of booleans.
struct Extension {
  const char* name;
  bool is_in_vulkan_1_3 = false;
  uint32_t structure_type = 0;  // 0 if it has no features.
  std::string_view features;    // In their order.
};

constexpr Extension known_extensions[] = {
    {"VK_EXT_shader_subgroup_ballot"},
    {"VK_EXT_shader_subgroup_vote"},
    {"VK_GOOGLE_decorate_string"},
    {"VK_GOOGLE_hlsl_functionality1"},
    {"VK_GOOGLE_user_type"},
    {"VK_KHR_format_feature_flags2", true},
    {"VK_KHR_shader_non_semantic_info", true},
    {"VK_EXT_subgroup_size_control", true, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
     "subgroupSizeControl computeFullSubgroups"},
    {"VK_EXT_shader_demote_to_helper_invocation", true,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, "shaderDemoteToHelperInvocation"},
    {"VK_KHR_shader_terminate_invocation", true, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES,
     "shaderTerminateInvocation"},
    {"VK_KHR_shader_integer_dot_product", true, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
     "shaderIntegerDotProduct"},
    {"VK_KHR_zero_initialize_workgroup_memory", true,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
     "shaderZeroInitializeWorkgroupMemory"},
    {"VK_KHR_maintenance4", true, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, "maintenance4"},
    {"VK_EXT_image_robustness", true, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, "robustImageAccess"},
    {"VK_EXT_robustness2", false, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
     "robustBufferAccess2 robustImageAccess2"},
    {"VK_KHR_maintenance8", false, 1000574000, "maintenance8"},
    {"VK_KHR_shader_expect_assume", false, 1000544000, "shaderExpectAssume"},
    {"VK_KHR_shader_float_controls2", false, 1000528000, "shaderFloatControls2"},
    {"VK_KHR_shader_maximal_reconvergence", false, 1000434000, "shaderMaximalReconvergence"},
    {"VK_KHR_shader_quad_control", false, 1000235000, "shaderQuadControl"},
    {"VK_KHR_shader_relaxed_extended_instruction", false, 1000558000, "shaderRelaxedExtendedInstruction"},
    {"VK_EXT_shader_replicated_composites", false, 1000564000, "shaderReplicatedComposites"},
    {"VK_KHR_shader_subgroup_rotate", false, 1000416000, "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {"VK_KHR_shader_subgroup_uniform_control_flow", false,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
     "shaderSubgroupUniformControlFlow"},
    {"VK_KHR_workgroup_memory_explicit_layout", false,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {"VK_EXT_shader_atomic_float", false, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd "
     "shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd "
     "shaderImageFloat32Atomics shaderImageFloat32AtomicAdd"},
    {"VK_EXT_shader_atomic_float2", false, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax"},
};

struct ExtensionFeatures {
  VkStructureType sType;
  void* pNext = nullptr;
  std::array<VkBool32, 16> has{};
};

// Structures that point to one another, so it stays where it was made.
struct Abilities {
  Abilities(const Instance& vk, VkPhysicalDevice device) {
    vk.GetPhysicalDeviceProperties(device, &properties.properties);
    uint32_t count = 1024;
    std::vector<VkExtensionProperties> available(count);
    vk.EnumerateDeviceExtensionProperties(device, nullptr, &count, available.data());
    const auto chain = [](auto& head, auto& next) { next.pNext = std::exchange(head.pNext, &next); };
    chain(features, v11);
    chain(features, v12);
    chain(properties, p11);
    chain(properties, p12);
    for (const Extension& extension : known_extensions) {
      const std::string_view name = extension.name;
      const bool is_core = extension.is_in_vulkan_1_3 && properties.properties.apiVersion >= VK_API_VERSION_1_3;
      const auto is_it = [&](const VkExtensionProperties& one) { return one.extensionName == name; };
      if (!is_core && std::none_of(available.begin(), available.end(), is_it)) continue;
      if (!is_core) extensions.push_back(extension.name);
      auto& added =
          present.emplace_back(&extension, ExtensionFeatures{static_cast<VkStructureType>(extension.structure_type)});
      if (extension.structure_type != 0) chain(features, added.second);
      if (name == VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) chain(properties, size_control);
      if (name == VK_KHR_MAINTENANCE_4_EXTENSION_NAME) chain(properties, maintenance4);
    }
    vk.GetPhysicalDeviceFeatures2(device, &features);
    vk.GetPhysicalDeviceProperties2(device, &properties);
    // With the one but not the other, no shader at all could use the Device scope.
    if (!v12.vulkanMemoryModelDeviceScope)
      v12.vulkanMemoryModel = v12.vulkanMemoryModelAvailabilityVisibilityChains = VK_FALSE;
  }
  Abilities(const Abilities&) = delete;
  Abilities& operator=(const Abilities&) = delete;

  // Most tests are to get the code that games get.
  void keep_only(Robustness robustness) {
    using enum Robustness::Level;
    features.features.robustBufferAccess = robustness.buffers != none;
    for (auto& [extension, its] : present) {
      if (its.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES)
        its.has = {robustness.images == safe};
      if (its.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT)
        its.has = {robustness.buffers == exact, robustness.images == exact};
    }
  }

  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  std::deque<std::pair<const Extension*, ExtensionFeatures>> present;
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties p11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties p12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties size_control{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties maintenance4{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, .maxBufferSize = ~VkDeviceSize{0}};
  std::vector<const char*> extensions;  // To enable.
};

void add_extensions(const Abilities& all, std::vector<std::string>& names) {
  for (const auto& [extension, features] : all.present) {
    names.emplace_back(extension->name);
    std::istringstream words{std::string(extension->features)};
    size_t position = 0;
    for (std::string feature; words >> feature;) {
      if (features.has[position++]) names.push_back(feature);
    }
  }
}

std::vector<std::string> names_of(const Abilities& all) {
  const VkPhysicalDeviceFeatures& v10 = all.features.features;
  const VkPhysicalDeviceVulkan11Features& v11 = all.v11;
  const VkPhysicalDeviceVulkan12Features& v12 = all.v12;
  const VkSubgroupFeatureFlags subgroups =
      all.p11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT ? all.p11.subgroupSupportedOperations : 0;
  // clang-format off
#define LOCKSTEP_HAS(from, name) {#name, from.name}
#define LOCKSTEP_EACH_WIDTH(name) \
  LOCKSTEP_HAS(all.p12, name##Float16), LOCKSTEP_HAS(all.p12, name##Float32), LOCKSTEP_HAS(all.p12, name##Float64)
#define LOCKSTEP_INDEXING(from, kind) \
  LOCKSTEP_HAS(from, shader##kind##ArrayDynamicIndexing), LOCKSTEP_HAS(v12, shader##kind##ArrayNonUniformIndexing)
#define LOCKSTEP_INDEPENDENCE(name) \
  {#name, all.p12.name == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL}, \
  {#name "Of32Bits", all.p12.name == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY}
  const std::vector<std::pair<const char*, uint32_t>> abilities{
      LOCKSTEP_HAS(v10, shaderFloat64), LOCKSTEP_HAS(v10, shaderInt64), LOCKSTEP_HAS(v10, shaderInt16),
      LOCKSTEP_HAS(v10, sampleRateShading), LOCKSTEP_HAS(v10, depthClamp), LOCKSTEP_HAS(v10, largePoints),
      LOCKSTEP_HAS(v10, fragmentStoresAndAtomics), LOCKSTEP_HAS(v10, vertexPipelineStoresAndAtomics),
      LOCKSTEP_HAS(v10, shaderImageGatherExtended), LOCKSTEP_HAS(v10, shaderStorageImageMultisample),
      LOCKSTEP_HAS(v10, shaderStorageImageReadWithoutFormat), LOCKSTEP_HAS(v10, shaderStorageImageWriteWithoutFormat),
      LOCKSTEP_HAS(v10, geometryShader), LOCKSTEP_HAS(v10, tessellationShader), LOCKSTEP_HAS(v10, multiViewport),
      LOCKSTEP_HAS(v10, shaderClipDistance), LOCKSTEP_HAS(v10, shaderCullDistance),
      LOCKSTEP_HAS(v10, shaderResourceMinLod), LOCKSTEP_HAS(v10, imageCubeArray),
      LOCKSTEP_HAS(v10, robustBufferAccess), LOCKSTEP_INDEXING(v12, InputAttachment),
      LOCKSTEP_INDEXING(v10, UniformBuffer), LOCKSTEP_INDEXING(v10, StorageBuffer),
      LOCKSTEP_INDEXING(v10, SampledImage), LOCKSTEP_INDEXING(v10, StorageImage),
      LOCKSTEP_INDEXING(v12, UniformTexelBuffer), LOCKSTEP_INDEXING(v12, StorageTexelBuffer),
      LOCKSTEP_HAS(v11, storageBuffer16BitAccess), LOCKSTEP_HAS(v11, uniformAndStorageBuffer16BitAccess),
      LOCKSTEP_HAS(v11, storagePushConstant16), LOCKSTEP_HAS(v11, storageInputOutput16),
      LOCKSTEP_HAS(v11, variablePointers), LOCKSTEP_HAS(v11, variablePointersStorageBuffer),
      LOCKSTEP_HAS(v11, multiview), LOCKSTEP_HAS(v11, shaderDrawParameters),
      LOCKSTEP_HAS(v12, storageBuffer8BitAccess), LOCKSTEP_HAS(v12, uniformAndStorageBuffer8BitAccess),
      LOCKSTEP_HAS(v12, storagePushConstant8), LOCKSTEP_HAS(v12, shaderFloat16), LOCKSTEP_HAS(v12, shaderInt8),
      LOCKSTEP_HAS(v12, shaderBufferInt64Atomics), LOCKSTEP_HAS(v12, shaderSharedInt64Atomics),
      LOCKSTEP_HAS(v12, shaderSubgroupExtendedTypes), LOCKSTEP_HAS(v12, subgroupBroadcastDynamicId),
      LOCKSTEP_HAS(v12, bufferDeviceAddress), LOCKSTEP_HAS(v12, runtimeDescriptorArray),
      LOCKSTEP_HAS(v12, vulkanMemoryModel), LOCKSTEP_HAS(v12, vulkanMemoryModelDeviceScope),
      LOCKSTEP_HAS(v12, scalarBlockLayout), LOCKSTEP_HAS(v12, samplerMirrorClampToEdge),
      LOCKSTEP_EACH_WIDTH(shaderSignedZeroInfNanPreserve), LOCKSTEP_EACH_WIDTH(shaderDenormPreserve),
      LOCKSTEP_EACH_WIDTH(shaderDenormFlushToZero), LOCKSTEP_EACH_WIDTH(shaderRoundingModeRTE),
      LOCKSTEP_EACH_WIDTH(shaderRoundingModeRTZ),
      LOCKSTEP_INDEPENDENCE(denormBehaviorIndependence), LOCKSTEP_INDEPENDENCE(roundingModeIndependence),
      {"subgroupBasic", subgroups & VK_SUBGROUP_FEATURE_BASIC_BIT},
      {"subgroupsInVertexShaders", all.p11.subgroupSupportedStages & VK_SHADER_STAGE_VERTEX_BIT},
      {"subgroupsInFragmentShaders", all.p11.subgroupSupportedStages & VK_SHADER_STAGE_FRAGMENT_BIT},
      {"subgroupVote", subgroups & VK_SUBGROUP_FEATURE_VOTE_BIT},
      {"subgroupArithmetic", subgroups & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
      {"subgroupBallot", subgroups & VK_SUBGROUP_FEATURE_BALLOT_BIT},
      {"subgroupShuffle", subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_BIT},
      {"subgroupShuffleRelative", subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT},
      {"subgroupClustered", subgroups & VK_SUBGROUP_FEATURE_CLUSTERED_BIT},
      {"subgroupQuad", subgroups & VK_SUBGROUP_FEATURE_QUAD_BIT},
  };
#undef LOCKSTEP_INDEPENDENCE
#undef LOCKSTEP_INDEXING
#undef LOCKSTEP_EACH_WIDTH
#undef LOCKSTEP_HAS
  // clang-format on
  std::vector<std::string> names;
  for (const auto& [name, present] : abilities) {
    if (present) names.emplace_back(name);
  }
  add_extensions(all, names);
  return names;
}

}  // namespace

DeviceInfo describe(const Instance& vk, VkPhysicalDevice device) {
  const Abilities all(vk, device);
  const VkPhysicalDeviceProperties& core = all.properties.properties;
  DeviceInfo info{
      .name = core.deviceName,
      .driver = fmt::format("{}{}{}", all.p12.driverName, all.p12.driverInfo[0] == 0 ? "" : " ", all.p12.driverInfo),
      .abilities = names_of(all),
      .spirv_minor = core.apiVersion >= VK_API_VERSION_1_3 ? 6U : 5U,
      .subgroup_size = all.p11.subgroupSize,
      .limits = {core.limits, all.size_control.maxComputeWorkgroupSubgroups,
                 std::min(all.maintenance4.maxBufferSize, all.p11.maxMemoryAllocationSize)}};
  if (info.has("subgroupSizeControl") && all.size_control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) {
    info.min_subgroup_size = all.size_control.minSubgroupSize;
    info.max_subgroup_size = all.size_control.maxSubgroupSize;
  }
  return info;
}

Device::Device(const Instance& instance, VkPhysicalDevice chosen, Robustness robustness)
    : vk(instance), physical(chosen) {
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
  all.keep_only(robustness);
  has_wide_format_features = std::ranges::count(names_of(all), VK_KHR_FORMAT_FEATURE_FLAGS_2_EXTENSION_NAME) != 0;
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
