// Shader modules, compute pipelines and shader objects.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "capture/layer/objects.h"
#include "support/bits.h"
#include "support/random.h"

namespace lockstep::capture::layer {
namespace {

constexpr uint32_t spirv_1_6 = 0x10600;

// What a pipeline and a shader object are both made from.
struct Stage {
  Shared<Module> module;
  const char* entry = nullptr;
  const VkSpecializationInfo* specialization = nullptr;
  std::array<const void*, 2> chains{};  // The earlier one overrides the later.
  bool allows_varying_subgroups = false;
  std::optional<PipelineLayout> layout;

  template <class Structure>
  const Structure* find(VkStructureType type) const {
    const auto* first = find_in<Structure>(chains[0], type);
    return first ? first : find_in<Structure>(chains[1], type);
  }
};

Shared<Module> module_of(const void* code, size_t size) {
  auto module = std::make_shared<Module>(Module{std::vector<uint32_t>(size / 4)});
  std::memcpy(module->words.data(), code, size / 4 * 4);
  return module;
}

std::vector<Constant> constants_of(const VkSpecializationInfo* info) {
  std::vector<Constant> constants;
  for (uint32_t i = 0; info && i < info->mapEntryCount; ++i) {
    const auto& [id, offset, size] = info->pMapEntries[i];
    if (size == 0 || size > 8 || offset + size > info->dataSize) continue;  // The shader can have no such constant.
    const auto bytes = static_cast<uint32_t>(size);
    constants.push_back({id, bytes, read_bytes(static_cast<const uint8_t*>(info->pData) + offset, bytes)});
  }
  return constants;
}

std::vector<uint32_t> subgroup_sizes_of(const Stage& stage, const Traits& traits) {
  if (const auto* required = stage.find<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    return {required->requiredSubgroupSize};
  std::vector<uint32_t> sizes{traits.subgroup_size};
  if (!stage.allows_varying_subgroups && stage.module->words[1] < spirv_1_6) return sizes;
  for (uint32_t size = traits.min_subgroup_size; size != 0 && size <= traits.max_subgroup_size; size *= 2) {
    if (size != traits.subgroup_size) sizes.push_back(size);
  }
  return sizes;
}

std::vector<std::string> features_of(const Stage& stage, const Traits& traits) {
  unsigned buffers = traits.robust_buffers, images = traits.robust_images;
  if (const auto* own =
          stage.find<VkPipelineRobustnessCreateInfoEXT>(VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT)) {
    // The behaviours are the device's own, none, and then the two levels.
    const auto level = [](unsigned behaviour, unsigned usual) { return behaviour == 0 ? usual : behaviour - 1; };
    const unsigned storage = level(own->storageBuffers, buffers), uniform = level(own->uniformBuffers, buffers);
    buffers = storage == uniform ? storage : 1;  // That level blames neither the shader nor the driver.
    images = level(own->images, images);
  }
  std::vector<std::string> features;
  if (buffers != 0) features.emplace_back(buffers == 1 ? "robustBufferAccess" : "robustBufferAccess2");
  if (images != 0) features.emplace_back(images == 1 ? "robustImageAccess" : "robustImageAccess2");
  if (traits.has_maintenance8) features.emplace_back("maintenance8");
  return features;
}

uint64_t hash_of(const Pipeline& pipeline) {
  uint64_t hash = 0;
  for (const uint32_t word : pipeline.module->words) hash = mix(hash, word);
  for (const char letter : pipeline.common.entry) hash = mix(hash, letter);
  for (const Constant& constant : pipeline.common.specializations) hash = mix(mix(hash, constant.id), constant.bits);
  return hash;
}

Quota& quota_of(const Recording& common, uint64_t hash) {
  using Key = std::tuple<uint64_t, std::string, std::vector<std::string>, std::vector<uint32_t>>;
  static auto& quotas = *new std::map<Key, Quota>;  // The program may destroy its objects as late as it likes.
  return quotas[{hash, common.device + common.driver, common.features, common.subgroup_sizes}];
}

Pipeline pipeline_of(const Stage& stage, const Traits& traits) {
  const auto is_in_buffer = [](const Shared<SetLayout>& set) { return set && set->is_in_buffer; };
  if (!stage.module || stage.module->words.size() < 2) return {Omission::no_code};
  if (!stage.layout || std::ranges::any_of(*stage.layout, is_in_buffer)) return {Omission::descriptor_buffer};
  const std::vector<uint32_t>& words = stage.module->words;
  Pipeline pipeline{.module = stage.module,
                    .interface = interface_of(words, stage.entry),
                    .common = {.device = traits.name,
                               .driver = traits.driver,
                               .program = program_invocation_short_name,
                               .pipeline = stage.module->name,
                               .features = features_of(stage, traits),
                               .subgroup_sizes = subgroup_sizes_of(stage, traits),
                               .module = {reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()},
                               .entry = stage.entry,
                               .specializations = constants_of(stage.specialization)}};
  const uint64_t hash = hash_of(pipeline);
  pipeline.quota = &quota_of(pipeline.common, hash);
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", static_cast<uint32_t>(hash));
  if (pipeline.common.pipeline.empty()) pipeline.common.pipeline = digits.data();
  return pipeline;
}

VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo* info, Allocator allocator,
                       VkShaderModule* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateShaderModule(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  device.modules[*made] = module_of(info->pCode, info->codeSize);
  return result;
}

VkResult create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                          const VkComputePipelineCreateInfo* infos, Allocator allocator, VkPipeline* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateComputePipelines(handle, cache, count, infos, allocator, made);
  const auto lock = lock_objects();
  for (uint32_t i = 0; i < count; ++i) {
    if (made[i] == VK_NULL_HANDLE) continue;
    const VkPipelineShaderStageCreateInfo& given = infos[i].stage;
    const auto* code = find_in<VkShaderModuleCreateInfo>(given.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const auto layout = device.pipeline_layouts.get(infos[i].layout);
    const Stage stage{code && !given.module ? module_of(code->pCode, code->codeSize) : device.modules.get(given.module),
                      given.pName,
                      given.pSpecializationInfo,
                      {given.pNext, infos[i].pNext},
                      (given.flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT) != 0,
                      layout ? std::optional(*layout) : std::nullopt};
    device.pipelines.add(made[i], pipeline_of(stage, device.traits));
  }
  return result;
}

VkResult create_shaders(VkDevice handle, uint32_t count, const newer::ShaderInfo* infos, Allocator allocator,
                        newer::Shader* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateShaders(handle, count, infos, allocator, made);
  const auto lock = lock_objects();
  for (uint32_t i = 0; i < count; ++i) {
    const newer::ShaderInfo& info = infos[i];
    if (made[i] == 0 || info.stage != VK_SHADER_STAGE_COMPUTE_BIT) continue;
    Stage stage{info.code_type == newer::shader_is_spirv ? module_of(info.code, info.code_size) : nullptr,
                info.name,
                info.specialization,
                {info.next},
                (info.flags & newer::shader_allows_varying_subgroups) != 0,
                PipelineLayout()};
    for (VkDescriptorSetLayout set : std::span(info.sets, info.set_count))
      stage.layout->push_back(device.set_layouts.get(set));
    if (info.flags & newer::shader_uses_heap) stage.layout.reset();
    device.shaders.add(made[i], pipeline_of(stage, device.traits));
  }
  return result;
}

VkResult name_object(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  Device& device = device_of(handle);
  if (const char* name = info->pObjectName; name && *name) {
    const auto lock = lock_objects();
    const auto pipeline = device.pipelines.get(std::bit_cast<VkPipeline>(info->objectHandle));
    const auto module = device.modules.get(std::bit_cast<VkShaderModule>(info->objectHandle));
    if (pipeline && info->objectType == VK_OBJECT_TYPE_PIPELINE) pipeline->common.pipeline = name;
    if (module && info->objectType == VK_OBJECT_TYPE_SHADER_MODULE) module->name = name;
  }
  return device.next.SetDebugUtilsObjectName(handle, info);
}

}  // namespace

std::span<const Hook> pipeline_hooks() {
  using Next = DeviceFunctions;
  static const Hook hooks[] = {
      LOCKSTEP_HOOK(CreateShaderModule, create_module),
      LOCKSTEP_HOOK(DestroyShaderModule, forget<&Device::modules, &Next::DestroyShaderModule>),
      LOCKSTEP_HOOK(CreateComputePipelines, create_pipelines),
      LOCKSTEP_HOOK(DestroyPipeline, forget<&Device::pipelines, &Next::DestroyPipeline>),
      LOCKSTEP_HOOK(CreateShaders, create_shaders),
      LOCKSTEP_HOOK(DestroyShader, forget<&Device::shaders, &Next::DestroyShader>),
      LOCKSTEP_HOOK(SetDebugUtilsObjectName, name_object),
  };
  return hooks;
}

}  // namespace lockstep::capture::layer
