#include "compiler/spirv/vulkan_support.h"

#include <algorithm>

#include "compiler/spirv/recent.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

using enum spv::Capability;

constexpr std::string_view float_controls = "SPV_KHR_float_controls",
                           vk_float_controls = "VK_KHR_shader_float_controls";
constexpr std::string_view storage8 = "SPV_KHR_8bit_storage", vk_storage8 = "VK_KHR_8bit_storage";
constexpr std::string_view vk_storage16 = "VK_KHR_16bit_storage", vk_small_types = "VK_KHR_shader_float16_int8";
constexpr std::string_view atomic_add = "SPV_EXT_shader_atomic_float_add", vk_atomic_add = "VK_EXT_shader_atomic_float";
constexpr std::string_view atomic_min_max = "SPV_EXT_shader_atomic_float_min_max";
constexpr std::string_view vk_atomic_min_max = "VK_EXT_shader_atomic_float2";
constexpr std::string_view vk_ballot = "VK_EXT_shader_subgroup_ballot", vk_vote = "VK_EXT_shader_subgroup_vote";
constexpr std::string_view vk_explicit_layout = "VK_KHR_workgroup_memory_explicit_layout";
constexpr std::string_view vk_demote = "VK_EXT_shader_demote_to_helper_invocation";
constexpr std::string_view no_structure = "", indexing = "DescriptorIndexingFeatures.";

constexpr CapabilitySupport capabilities[] = {
    {Matrix},
    {Shader},
    {InputAttachment},
    {Sampled1D},
    {Image1D},
    {SampledBuffer},
    {ImageBuffer},
    {ImageQuery},
    {DerivativeControl},
    {StorageImageExtendedFormats},
    {DeviceGroup},

    {Int8, "shaderInt8", "", vk_small_types, "Float16Int8Features."},
    {Int16, "shaderInt16", "", "", no_structure},
    {Int64, "shaderInt64", "", "", no_structure},
    {Float16, "shaderFloat16", "", vk_small_types, "Float16Int8Features."},
    {Float64, "shaderFloat64", "", "", no_structure},
    // An execution mode names the width, and with it the property.
    {SignedZeroInfNanPreserve, "", float_controls, vk_float_controls},
    {DenormPreserve, "", float_controls, vk_float_controls},
    {DenormFlushToZero, "", float_controls, vk_float_controls},
    {RoundingModeRTE, "", float_controls, vk_float_controls},
    {RoundingModeRTZ, "", float_controls, vk_float_controls},
    {recent::FloatControls2, "shaderFloatControls2", "SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"},
    {DotProduct, "shaderIntegerDotProduct", "SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product"},
    {DotProductInputAll, "shaderIntegerDotProduct"},
    {DotProductInput4x8Bit, "shaderIntegerDotProduct"},
    {DotProductInput4x8BitPacked, "shaderIntegerDotProduct"},

    {StorageBuffer8BitAccess, "storageBuffer8BitAccess", storage8, vk_storage8, "Storage8BitFeatures."},
    {UniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess", storage8, vk_storage8,
     "Storage8BitFeatures."},
    {StoragePushConstant8, "storagePushConstant8", storage8, vk_storage8, "Storage8BitFeatures."},
    {StorageBuffer16BitAccess, "storageBuffer16BitAccess", "", vk_storage16, "Storage16BitFeatures."},
    {UniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess", "", vk_storage16,
     "Storage16BitFeatures."},
    {StoragePushConstant16, "storagePushConstant16", "", vk_storage16, "Storage16BitFeatures."},
    {StorageInputOutput16, "storageInputOutput16"},
    {VariablePointers, "variablePointers", "", "VK_KHR_variable_pointers", "VariablePointerFeatures."},
    {VariablePointersStorageBuffer, "variablePointersStorageBuffer", "", "VK_KHR_variable_pointers",
     "VariablePointerFeatures."},
    {PhysicalStorageBufferAddresses, "bufferDeviceAddress", "SPV_KHR_physical_storage_buffer",
     "VK_KHR_buffer_device_address", "BufferDeviceAddressFeatures."},
    {WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout", "SPV_KHR_workgroup_memory_explicit_layout",
     vk_explicit_layout},
    {WorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess"},
    {WorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess"},
    {VulkanMemoryModel, "vulkanMemoryModel", "SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model",
     "VulkanMemoryModelFeatures."},
    {VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},

    // Each atomic also needs the feature for its own kind of memory.
    {Int64Atomics, "shaderBufferInt64Atomics or shaderSharedInt64Atomics", "", "VK_KHR_shader_atomic_int64"},
    {AtomicFloat16AddEXT, "shaderBufferFloat16AtomicAdd or shaderSharedFloat16AtomicAdd"},
    {AtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd or shaderSharedFloat32AtomicAdd or shaderImageFloat32AtomicAdd",
     atomic_add, vk_atomic_add},
    {AtomicFloat64AddEXT, "shaderBufferFloat64AtomicAdd or shaderSharedFloat64AtomicAdd", atomic_add, vk_atomic_add},
    {AtomicFloat16MinMaxEXT, "shaderBufferFloat16AtomicMinMax or shaderSharedFloat16AtomicMinMax"},
    {AtomicFloat32MinMaxEXT,
     "shaderBufferFloat32AtomicMinMax or shaderSharedFloat32AtomicMinMax or shaderImageFloat32AtomicMinMax",
     atomic_min_max, vk_atomic_min_max},
    {AtomicFloat64MinMaxEXT, "shaderBufferFloat64AtomicMinMax or shaderSharedFloat64AtomicMinMax", atomic_min_max,
     vk_atomic_min_max},

    {ShaderNonUniform, "", "SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing"},
    {RuntimeDescriptorArray, "runtimeDescriptorArray", "SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing",
     indexing},
    {InputAttachmentArrayDynamicIndexing, "shaderInputAttachmentArrayDynamicIndexing"},
    {InputAttachmentArrayNonUniformIndexing, "shaderInputAttachmentArrayNonUniformIndexing"},
    {UniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing", "", "", no_structure},
    {StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing", "", "", no_structure},
    {SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing", "", "", no_structure},
    {StorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing", "", "", no_structure},
    {UniformTexelBufferArrayDynamicIndexing, "shaderUniformTexelBufferArrayDynamicIndexing"},
    {StorageTexelBufferArrayDynamicIndexing, "shaderStorageTexelBufferArrayDynamicIndexing"},
    {UniformBufferArrayNonUniformIndexing, "shaderUniformBufferArrayNonUniformIndexing", "", "", indexing},
    {StorageBufferArrayNonUniformIndexing, "shaderStorageBufferArrayNonUniformIndexing", "", "", indexing},
    {SampledImageArrayNonUniformIndexing, "shaderSampledImageArrayNonUniformIndexing", "", "", indexing},
    {StorageImageArrayNonUniformIndexing, "shaderStorageImageArrayNonUniformIndexing", "", "", indexing},
    {UniformTexelBufferArrayNonUniformIndexing, "shaderUniformTexelBufferArrayNonUniformIndexing"},
    {StorageTexelBufferArrayNonUniformIndexing, "shaderStorageTexelBufferArrayNonUniformIndexing"},

    {GroupNonUniform, "subgroupBasic"},
    {GroupNonUniformVote, "subgroupVote"},
    {GroupNonUniformArithmetic, "subgroupArithmetic"},
    {GroupNonUniformBallot, "subgroupBallot"},
    {GroupNonUniformShuffle, "subgroupShuffle"},
    {GroupNonUniformShuffleRelative, "subgroupShuffleRelative"},
    {GroupNonUniformClustered, "subgroupClustered"},
    {GroupNonUniformQuad, "subgroupQuad"},
    {GroupNonUniformRotateKHR, "shaderSubgroupRotate", "SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"},
    {recent::QuadControlKHR, "shaderQuadControl", "SPV_KHR_quad_control", "VK_KHR_shader_quad_control"},
    {SubgroupBallotKHR, vk_ballot, "SPV_KHR_shader_ballot", vk_ballot},
    {SubgroupVoteKHR, vk_vote, "SPV_KHR_subgroup_vote", vk_vote},
    {ExpectAssumeKHR, "shaderExpectAssume", "SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"},
    {recent::ReplicatedCompositesEXT, "shaderReplicatedComposites", "SPV_EXT_replicated_composites",
     "VK_EXT_shader_replicated_composites"},

    {DemoteToHelperInvocation, "shaderDemoteToHelperInvocation", "SPV_EXT_demote_to_helper_invocation", vk_demote},
    {SampleRateShading, "sampleRateShading", "", "", no_structure},
    {InterpolationFunction, "sampleRateShading", "", "", no_structure},
    {ClipDistance, "shaderClipDistance", "", "", no_structure},
    {CullDistance, "shaderCullDistance", "", "", no_structure},
    {ImageCubeArray, "imageCubeArray", "", "", no_structure},
    {SampledCubeArray, "imageCubeArray", "", "", no_structure},
    {DrawParameters, "shaderDrawParameters", "", "VK_KHR_shader_draw_parameters"},
    {ImageGatherExtended, "shaderImageGatherExtended"},
    {StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat or VK_KHR_format_feature_flags2"},
    {StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat or VK_KHR_format_feature_flags2"},

    // A module may declare these without using them, or for another entry point.
    {Geometry, "geometryShader", "", "", no_structure},
    {Tessellation, "tessellationShader"},
    {MinLod, "shaderResourceMinLod"},
    {StorageImageMultisample, "shaderStorageImageMultisample"},
    {MultiViewport, "multiViewport"},
    {MultiView, "multiview"},
};

constexpr std::pair<std::string_view, std::string_view> extensions[] = {
    {"SPV_KHR_16bit_storage", ""},
    {storage8, ""},
    {"SPV_KHR_device_group", ""},
    {float_controls, ""},
    {"SPV_KHR_multiview", ""},
    {"SPV_KHR_physical_storage_buffer", ""},
    {"SPV_KHR_shader_draw_parameters", ""},
    {"SPV_KHR_storage_buffer_storage_class", ""},
    {"SPV_KHR_variable_pointers", ""},
    {"SPV_KHR_vulkan_memory_model", ""},
    {"SPV_EXT_descriptor_indexing", ""},
    {"SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"},
    {"SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"},
    {"SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product"},
    {"SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"},
    {"SPV_KHR_quad_control", "VK_KHR_shader_quad_control"},
    {"SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {"SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites"},
    {"SPV_KHR_shader_ballot", vk_ballot},
    {"SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"},
    {"SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"},
    {"SPV_KHR_subgroup_vote", vk_vote},
    {"SPV_KHR_terminate_invocation", "VK_KHR_shader_terminate_invocation"},
    {"SPV_KHR_workgroup_memory_explicit_layout", vk_explicit_layout},
    {"SPV_EXT_demote_to_helper_invocation", vk_demote},
    {atomic_add, vk_atomic_add},
    {atomic_min_max, vk_atomic_min_max},
    {"SPV_EXT_shader_atomic_float16_add", vk_atomic_min_max},
    {"SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"},
    {"SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"},
    {"SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"},
};

bool is_no_wrap_extension(Instruction in) {
  return in.op() == spv::Op::OpExtension && in.string(1) == "SPV_KHR_no_integer_wrap_decoration";
}

}  // namespace

const CapabilitySupport* support_for(spv::Capability capability) {
  const auto* row = std::ranges::find(capabilities, capability, &CapabilitySupport::capability);
  return row == std::end(capabilities) ? nullptr : row;
}

std::optional<std::string_view> ability_for_extension(std::string_view name) {
  for (const auto& [extension, ability] : extensions) {
    if (extension == name) return ability;
  }
  return std::nullopt;
}

std::vector<uint32_t> without_no_wrap_extension(std::span<const uint32_t> words) {
  constexpr uint32_t version_1_4 = 0x10400;
  std::vector<uint32_t> unlisted;  // From 1.4 on, an entry point lists all the global variables that it uses.
  bool has_extension = false;
  for (const Instruction in : Instructions(words)) {
    if (in.op() == spv::Op::OpFunction) break;
    has_extension |= is_no_wrap_extension(in);
    if (in.op() != spv::Op::OpVariable || words[1] >= version_1_4) continue;
    const auto storage = in.as<spv::StorageClass>(3);
    if (storage != spv::StorageClass::Input && storage != spv::StorageClass::Output) unlisted.push_back(in[2]);
  }
  if (!has_extension) return {words.begin(), words.end()};
  Binary lifted{{words.begin(), words.begin() + header_words}};
  lifted.words[1] = std::max(words[1], version_1_4);
  for (const Instruction in : Instructions(words)) {
    if (is_no_wrap_extension(in)) continue;
    const size_t start = lifted.words.size();
    lifted.words.insert(lifted.words.end(), in.words().begin(), in.words().end());
    if (in.op() != spv::Op::OpEntryPoint) continue;
    lifted.words.insert(lifted.words.end(), unlisted.begin(), unlisted.end());
    lifted.words[start] += static_cast<uint32_t>(unlisted.size()) << spv::WordCountShift;
  }
  return validate(lifted) ? lifted.words : std::vector(words.begin(), words.end());
}

std::vector<uint32_t> with_scalars_first(std::span<const uint32_t> words) {
  using spv::Op;
  std::vector<uint32_t> front(words.begin(), words.begin() + header_words), rest, scalar_types;
  bool has_operations = false;
  for (const Instruction in : Instructions(words)) {
    const Op op = in.op();
    has_operations |= op == Op::OpSpecConstantOp;
    const bool is_scalar_type = op >= Op::OpTypeBool && op <= Op::OpTypeFloat;
    if (is_scalar_type) scalar_types.push_back(in[1]);
    const bool is_constant = op >= Op::OpConstantTrue && op <= Op::OpSpecConstant;
    const bool is_scalar = is_scalar_type || (is_constant && std::ranges::count(scalar_types, in[1]) != 0);
    std::vector<uint32_t>& section = scalar_types.empty() || is_scalar ? front : rest;
    section.insert(section.end(), in.words().begin(), in.words().end());
  }
  if (!has_operations) return {words.begin(), words.end()};
  front.insert(front.end(), rest.begin(), rest.end());
  return front;
}

}  // namespace lockstep::spirv
