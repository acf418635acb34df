#include "oracle/vulkan/requirements.h"

#include <fmt/core.h>

#include <spirv/unified1/spirv.hpp11>
#include <string_view>
#include <utility>

namespace lockstep::vulkan {
namespace {

using spv::Capability;
using spv::ExecutionMode;

constexpr std::pair<Capability, std::string_view> by_capability[] = {
    {Capability::Float16, "shaderFloat16"},
    {Capability::Float64, "shaderFloat64"},
    {Capability::Int8, "shaderInt8"},
    {Capability::Int16, "shaderInt16"},
    {Capability::Int64, "shaderInt64"},
    {Capability::Int64Atomics, "shaderBufferInt64Atomics"},
    {Capability::AtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd"},
    {Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {Capability::UniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {Capability::StoragePushConstant16, "storagePushConstant16"},
    {Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {Capability::UniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {Capability::StoragePushConstant8, "storagePushConstant8"},
    {Capability::VariablePointers, "variablePointers"},
    {Capability::VariablePointersStorageBuffer, "variablePointersStorageBuffer"},
    {Capability::PhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {Capability::StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"},
    {Capability::StorageBufferArrayNonUniformIndexing, "shaderStorageBufferArrayNonUniformIndexing"},
    {Capability::SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"},
    {Capability::SampledImageArrayNonUniformIndexing, "shaderSampledImageArrayNonUniformIndexing"},
    {Capability::DemoteToHelperInvocation, "shaderDemoteToHelperInvocation"},
    {Capability::SampleRateShading, "sampleRateShading"},
    {Capability::InterpolationFunction, "sampleRateShading"},
    {Capability::RuntimeDescriptorArray, "runtimeDescriptorArray"},
    {Capability::VulkanMemoryModel, "vulkanMemoryModel"},
    {Capability::WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
    {Capability::GroupNonUniform, "subgroupBasic"},
    {Capability::GroupNonUniformVote, "subgroupVote"},
    {Capability::GroupNonUniformArithmetic, "subgroupArithmetic"},
    {Capability::GroupNonUniformBallot, "subgroupBallot"},
    {Capability::GroupNonUniformShuffle, "subgroupShuffle"},
    {Capability::GroupNonUniformShuffleRelative, "subgroupShuffleRelative"},
    {Capability::GroupNonUniformClustered, "subgroupClustered"},
    {Capability::GroupNonUniformQuad, "subgroupQuad"},
};

// Each is followed by the float's width.
constexpr std::pair<ExecutionMode, std::string_view> by_float_control[] = {
    {ExecutionMode::DenormPreserve, "shaderDenormPreserve"},
    {ExecutionMode::DenormFlushToZero, "shaderDenormFlushToZero"},
    {ExecutionMode::SignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserve"},
    {ExecutionMode::RoundingModeRTE, "shaderRoundingModeRTE"},
    {ExecutionMode::RoundingModeRTZ, "shaderRoundingModeRTZ"},
};

}  // namespace

std::vector<std::string> required_abilities(std::span<const uint32_t> words) {
  std::vector<std::string> names;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    const auto op = static_cast<spv::Op>(words[at] & 0xFFFF);
    if (op == spv::Op::OpCapability) {
      for (const auto& [capability, name] : by_capability) {
        if (words[at + 1] == static_cast<uint32_t>(capability)) names.emplace_back(name);
      }
    } else if (op == spv::Op::OpExecutionMode) {
      const auto mode = static_cast<ExecutionMode>(words[at + 2]);
      for (const auto& [control, name] : by_float_control) {
        if (mode == control) names.push_back(fmt::format("{}Float{}", name, words[at + 3]));
      }
      if (mode == ExecutionMode::SubgroupUniformControlFlowKHR) names.emplace_back("shaderSubgroupUniformControlFlow");
    }
  }
  return names;
}

}  // namespace lockstep::vulkan
