// A Vulkan program for tests/capture_test.cpp. It runs a shader on lavapipe in the ways that its arguments name, and
// prints a hash of the result.
//
//   guest SHADER.spv WORKGROUPS [WAY...]
//
// Binding 0 holds 1, 2, 3 and so on, and binding 1 is for the result; each has 64 words for a workgroup. Binding 2 is a
// uniform buffer, 3 a texel buffer, 4 a texture, 5 a storage image, and 6 an array of which two elements are bound. The
// push constants are 7, a gap, and the address of the address of word 4 of binding 0. Specialization constant 0 is 3.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "capture/layer/api.h"
#include "tests/guest/gpu.h"

namespace lockstep::guest {
namespace {

namespace newer = capture::layer::newer;

constexpr VkShaderStageFlagBits compute = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
constexpr uint32_t side = 8, margin = 64;  // Of an image; and the words before a dynamic offset.
constexpr VkPushConstantRange push_range{compute, 0, 16};

class Job {
 public:
  Job(const std::vector<uint32_t>& code, uint32_t groups, const Ways& ways)
      : code_(code),
        groups_(groups),
        ways_(ways),
        gpu_(ways),
        words_(size_t{64} * groups + (is("dynamic") ? margin : 0)) {}

  uint32_t run() {
    make_resources();
    make_layout();
    is("shader-object") ? make_shader_object() : make_pipeline();
    pool_ = gpu_.make(vkCreateCommandPool, vkDestroyCommandPool,
                      VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
    if (!is("push")) set_ = allocate_set();
    if (!is("push") && !is("late")) update_set();
    VkCommandBuffer commands = record();
    if (is("late")) update_set();
    for (int round = 0; round < (is("again") ? 5 : 1); ++round) {
      submit(commands);
      ++source_.words[0];
    }
    if (is("abort")) std::abort();
    uint32_t hash = 0;
    for (size_t i = 0; i < words_; ++i) hash = hash * 31 + (is("in-place") ? source_ : result_).words[i];
    return hash;
  }

 private:
  bool is(std::string_view way) const { return ways_.contains(way); }

  void make_resources() {
    constexpr VkBufferUsageFlags storage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    source_ = gpu_.buffer(words_, storage, 1);
    result_ = gpu_.buffer(words_, storage, 1000, is("in-place") ? source_.memory : VK_NULL_HANDLE);
    extra_ =
        gpu_.buffer(256,
                    VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | storage |
                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                        (is("conditional") ? VkBufferUsageFlags{VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT} : 0),
                    0x01020304);
    extra_.words[201] = groups_;
    extra_.words[202] = extra_.words[203] = 1;
    const Gpu::Buffer table = gpu_.buffer(8, storage, 0);
    *reinterpret_cast<uint64_t*>(table.words + 4) = source_.address + 16;
    address_ = table.address + 16;
    const VkDeviceSize range = is("dynamic") ? 4 * (words_ - margin) : VK_WHOLE_SIZE;
    data_.buffers = {{{source_.handle, 0, range}, {result_.handle, 0, range}, {extra_.handle, 256, 16}}};
    data_.array = {{{extra_.handle, 0, 256}, {source_.handle, 0, range}}};
    data_.texels = gpu_.make(vkCreateBufferView, vkDestroyBufferView,
                             VkBufferViewCreateInfo{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0,
                                                    extra_.handle, VK_FORMAT_R32_UINT, 512, 256});
    for (uint32_t i = 0; i < 2; ++i) {
      const VkFormat format = i == 0 ? VK_FORMAT_R8G8B8A8_UNORM : VK_FORMAT_R32_UINT;
      images_[i] = gpu_.image(
          format, side, 2,
          VK_IMAGE_USAGE_TRANSFER_DST_BIT | (i == 0 ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_STORAGE_BIT));
      data_.images[i] = {
          gpu_.make(vkCreateSampler, vkDestroySampler,
                    VkSamplerCreateInfo{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = 1}),
          gpu_.make(vkCreateImageView, vkDestroyImageView,
                    VkImageViewCreateInfo{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                          nullptr,
                                          0,
                                          images_[i],
                                          VK_IMAGE_VIEW_TYPE_2D,
                                          format,
                                          {},
                                          {VK_IMAGE_ASPECT_COLOR_BIT, 0, 2 - i, 0, VK_REMAINING_ARRAY_LAYERS}}),
          i == 0 ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL : VK_IMAGE_LAYOUT_GENERAL};
    }
  }

  // The first covers two bindings.
  std::vector<VkDescriptorUpdateTemplateEntry> entries() const {
    constexpr size_t stride = sizeof(VkDescriptorBufferInfo);
    std::vector<VkDescriptorUpdateTemplateEntry> all{
        {0, 0, 2, is("dynamic") ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0,
         stride},
        {2, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 2 * stride, stride},
        {3, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, offsetof(Data, texels), 8},
        {4, 0, 1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, offsetof(Data, images), stride},
        {5, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, offsetof(Data, images) + sizeof(VkDescriptorImageInfo), stride}};
    if (is("inline-block")) all[1] = {2, 0, 16, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, offsetof(Data, block), 1};
    if (is("array")) all.push_back({6, 2, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, offsetof(Data, array), stride});
    return all;
  }

  std::vector<VkWriteDescriptorSet> writes(VkDescriptorSet set) const {
    std::vector<VkWriteDescriptorSet> all;
    for (const auto& [binding, element, count, type, offset, stride] : entries()) {
      const void* at = reinterpret_cast<const char*>(&data_) + offset;
      all.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, count == 16 ? &block_ : nullptr, set, binding, element,
                     count, type, static_cast<const VkDescriptorImageInfo*>(at),
                     static_cast<const VkDescriptorBufferInfo*>(at), static_cast<const VkBufferView*>(at)});
    }
    return all;
  }

  void make_layout() {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const auto& entry : entries()) {
      const uint32_t count = entry.dstBinding == 0 ? 1 : entry.dstBinding == 6 ? 8 : entry.descriptorCount;
      bindings.push_back({entry.dstBinding, entry.descriptorType, count, compute});
      if (entry.dstBinding == 0) bindings.push_back({1, entry.descriptorType, 1, compute});
      pool_sizes_.push_back({entry.descriptorType, 64});
    }
    std::vector<VkDescriptorBindingFlags> flags(bindings.size());
    if (is("late")) flags[0] = flags[1] = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
    if (is("array")) flags[6] = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
    const auto count = static_cast<uint32_t>(bindings.size());
    const VkDescriptorSetLayoutBindingFlagsCreateInfo more{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, flags.data()};
    VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                         is("late") || is("array") ? &more : nullptr, 0, count, bindings.data()};
    if (is("push")) info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    if (is("late")) info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
    set_layout_ = gpu_.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, info);
    layout_ = gpu_.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                        VkPipelineLayoutCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                                   &set_layout_, 1, &push_range});
    if (!is("template")) return;
    const auto all = entries();
    template_ = gpu_.make(
        vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
        VkDescriptorUpdateTemplateCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0,
                                             static_cast<uint32_t>(all.size()), all.data(),
                                             is("push") ? VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR
                                                        : VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,
                                             set_layout_, point, layout_, 0});
  }

  // The module is destroyed before the pipeline is used.
  void make_pipeline() {
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * code_.size(),
                                        code_.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, gpu_.subgroup_size};
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     nullptr,
                                     is("base") ? VkPipelineCreateFlags{VK_PIPELINE_CREATE_DISPATCH_BASE_BIT} : 0,
                                     {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, compute,
                                      VK_NULL_HANDLE, "main", &specialization_},
                                     layout_};
    if (is("subgroup-size")) info.stage.pNext = &subgroups;
    if (is("chained")) info.stage.pNext = &code;
    if (!is("chained")) require(vkCreateShaderModule(gpu_.device, &code, nullptr, &info.stage.module));
    require(vkCreateComputePipelines(gpu_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_));
    vkDestroyShaderModule(gpu_.device, info.stage.module, nullptr);
    gpu_.at_end([device = gpu_.device, pipeline = pipeline_] { vkDestroyPipeline(device, pipeline, nullptr); });
    const VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                             VK_OBJECT_TYPE_PIPELINE, reinterpret_cast<uint64_t>(pipeline_),
                                             "../blur pass"};
    if (is("named")) gpu_.find<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT")(gpu_.device, &name);
  }

#define LOCKSTEP_FIND(name, suffix) gpu_.find<decltype(capture::layer::DeviceFunctions::name)>("vk" #name #suffix)

  void make_shader_object() {
    const newer::ShaderInfo info{{1000482002},
                                 0,
                                 compute,
                                 0,
                                 newer::shader_is_spirv,
                                 4 * code_.size(),
                                 code_.data(),
                                 "main",
                                 1,
                                 &set_layout_,
                                 1,
                                 &push_range,
                                 &specialization_};
    require(LOCKSTEP_FIND(CreateShaders, EXT)(gpu_.device, 1, &info, nullptr, &shader_));
    gpu_.at_end([destroy = LOCKSTEP_FIND(DestroyShader, EXT), device = gpu_.device, shader = shader_] {
      destroy(device, shader, nullptr);
    });
  }

  VkDescriptorSet allocate_set() {
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 1};
    const VkDescriptorPoolCreateInfo pool{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        is("inline-block") ? &blocks : nullptr,
        is("late") ? VkDescriptorPoolCreateFlags{VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT} : 0,
        1,
        static_cast<uint32_t>(pool_sizes_.size()),
        pool_sizes_.data()};
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           gpu_.make(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool), 1,
                                           &set_layout_};
    VkDescriptorSet set = VK_NULL_HANDLE;
    require(vkAllocateDescriptorSets(gpu_.device, &info, &set));
    return set;
  }

  void update_set() {
    if (is("template")) return vkUpdateDescriptorSetWithTemplate(gpu_.device, set_, template_, &data_);
    VkDescriptorSet first = is("copy") ? allocate_set() : set_;
    std::vector<VkWriteDescriptorSet> all = writes(first);
    if (is("late")) all.resize(1);
    std::vector<VkCopyDescriptorSet> copies;
    for (const VkWriteDescriptorSet& one : all) {
      copies.push_back({VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, first, one.dstBinding, one.dstArrayElement,
                        set_, one.dstBinding, one.dstArrayElement, one.descriptorCount});
    }
    const auto count = static_cast<uint32_t>(all.size());
    vkUpdateDescriptorSets(gpu_.device, count, all.data(), is("copy") ? count : 0, copies.data());
  }

  VkCommandBuffer begin(VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_, level, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    require(vkAllocateCommandBuffers(gpu_.device, &info, &commands));
    const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo how{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inheritance};
    require(vkBeginCommandBuffer(commands, &how));
    return commands;
  }

  static void wait_for_all(VkCommandBuffer commands, VkImage image = VK_NULL_HANDLE, VkImageLayout from = {},
                           VkImageLayout to = {}) {
    constexpr VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, any, any | VK_ACCESS_HOST_READ_BIT};
    const VkImageMemoryBarrier move{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, nullptr, any, any, from, to, 0, 0, image,
                                    {VK_IMAGE_ASPECT_COLOR_BIT, 0, 2, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, nullptr,
                         image != VK_NULL_HANDLE, &move);
  }

  void fill_images(VkCommandBuffer commands) const {
    constexpr VkImageLayout target = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    const VkBufferImageCopy levels[] = {{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {side, side, 1}},
                                        {400, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1}, {}, {side / 2, side / 2, 1}}};
    for (size_t i = 0; i < 2; ++i) {
      wait_for_all(commands, images_[i], VK_IMAGE_LAYOUT_UNDEFINED, target);
      vkCmdCopyBufferToImage(commands, extra_.handle, images_[i], target, 2, levels);
      wait_for_all(commands, images_[i], target, data_.images[i].imageLayout);
    }
  }

  void bind(VkCommandBuffer commands) const {
    const bool is_new = is("maintenance6");
    const uint32_t offsets[] = {4 * margin, 4 * margin}, dynamic = is("dynamic") ? 2 : 0, seven = 7;
    const std::vector<VkWriteDescriptorSet> all = writes(VK_NULL_HANDLE);
    const auto count = static_cast<uint32_t>(all.size());
    if (shader_ != 0) LOCKSTEP_FIND(CmdBindShaders, EXT)(commands, 1, &compute, &shader_);
    if (shader_ == 0) vkCmdBindPipeline(commands, point, pipeline_);
    if (is("push") && is("template")) {
      const newer::PushTemplateInfo info{{1000545006}, template_, layout_, 0, &data_};
      is_new ? LOCKSTEP_FIND(CmdPushDescriptorSetWithTemplate2, KHR)(commands, &info)
             : LOCKSTEP_FIND(CmdPushDescriptorSetWithTemplate, KHR)(commands, template_, layout_, 0, &data_);
    } else if (is("push")) {  // In two parts.
      const newer::PushSetInfo info{{1000545005}, compute, layout_, 0, 1, all.data()};
      LOCKSTEP_FIND(CmdPushDescriptorSet, KHR)(commands, point, layout_, 0, count - 1, &all[1]);
      is_new ? LOCKSTEP_FIND(CmdPushDescriptorSet2, KHR)(commands, &info)
             : LOCKSTEP_FIND(CmdPushDescriptorSet, KHR)(commands, point, layout_, 0, 1, all.data());
    } else {
      const newer::BindSetsInfo info{{1000545003}, compute, layout_, 0, 1, &set_, dynamic, offsets};
      is_new ? LOCKSTEP_FIND(CmdBindDescriptorSets2, KHR)(commands, &info)
             : vkCmdBindDescriptorSets(commands, point, layout_, 0, 1, &set_, dynamic, offsets);
    }
    const newer::PushConstantsInfo info{{1000545004}, layout_, compute, 0, 4, &seven};
    is_new ? LOCKSTEP_FIND(CmdPushConstants2, KHR)(commands, &info)
           : vkCmdPushConstants(commands, layout_, compute, 0, 4, &seven);
    if (is("addresses")) vkCmdPushConstants(commands, layout_, compute, 8, 8, &address_);
  }

  void dispatch(VkCommandBuffer commands) const {
    bind(commands);
    const VkConditionalRenderingBeginInfoEXT never{VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr,
                                                   extra_.handle, 0, VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT};
    if (is("conditional")) LOCKSTEP_FIND(CmdBeginConditionalRendering, EXT)(commands, &never);
    if (is("indirect")) {
      vkCmdDispatchIndirect(commands, extra_.handle, VkDeviceSize{4} * 201);
    } else if (is("base")) {
      vkCmdDispatchBase(commands, 1, 0, 0, groups_ - 1, 1, 1);
    } else {
      vkCmdDispatch(commands, groups_, 1, 1);
    }
    if (is("conditional")) LOCKSTEP_FIND(CmdEndConditionalRendering, EXT)(commands);
  }

#undef LOCKSTEP_FIND

  VkCommandBuffer record() {
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    fill_images(commands);
    if (is("secondary")) {
      VkCommandBuffer inner = begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
      dispatch(inner);
      require(vkEndCommandBuffer(inner));
      vkCmdExecuteCommands(commands, 1, &inner);
    } else {
      dispatch(commands);
    }
    wait_for_all(commands);
    require(vkEndCommandBuffer(commands));
    return commands;
  }

  // The host signals, and changes the input, only after the submission that waits for it.
  void submit_before_signal(VkCommandBuffer commands) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore timeline = gpu_.make(vkCreateSemaphore, vkDestroySemaphore,
                                     VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
    const VkSemaphoreSubmitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, 1,
                                     VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};
    const VkSemaphoreSubmitInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline, 2,
                                       VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    const VkCommandBufferSubmitInfo work{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
    const VkSubmitInfo2 batch{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &wait, 1, &work, 1, &signal};
    require(vkQueueSubmit2(gpu_.queue, 1, &batch, VK_NULL_HANDLE));
    source_.words[1] = 99;
    const VkSemaphoreSignalInfo go{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
    require(vkSignalSemaphore(gpu_.device, &go));
    const VkSemaphoreWaitInfo done{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &signal.value};
    require(vkWaitSemaphores(gpu_.device, &done, UINT64_MAX));
  }

  void submit(VkCommandBuffer commands) {
    if (is("timeline")) return submit_before_signal(commands);
    const VkCommandBuffer both[] = {commands, commands};
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, is("twice") ? 2U : 1U, both};
    VkFence fence = gpu_.make(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    require(vkQueueSubmit(gpu_.queue, 1, &batch, fence));
    require(vkWaitForFences(gpu_.device, 1, &fence, VK_TRUE, UINT64_MAX));
  }

  struct Data {
    std::array<VkDescriptorBufferInfo, 3> buffers;
    VkBufferView texels;
    std::array<VkDescriptorImageInfo, 2> images;
    std::array<VkDescriptorBufferInfo, 2> array;
    std::array<uint32_t, 4> block{11, 12, 13, 14};
  };

  static constexpr uint32_t constant = 3;
  static constexpr VkSpecializationMapEntry constant_place{0, 0, 4};

  const std::vector<uint32_t>& code_;
  uint32_t groups_;
  const Ways& ways_;
  Gpu gpu_;
  size_t words_;
  Gpu::Buffer source_, result_, extra_;
  std::array<VkImage, 2> images_{};
  VkDeviceAddress address_ = 0;
  Data data_{};
  const VkWriteDescriptorSetInlineUniformBlock block_{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                      nullptr, 16, &data_.block};
  const VkSpecializationInfo specialization_{1, &constant_place, 4, &constant};
  std::vector<VkDescriptorPoolSize> pool_sizes_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorUpdateTemplate template_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  newer::Shader shader_ = 0;
  VkCommandPool pool_ = VK_NULL_HANDLE;
};

}  // namespace
}  // namespace lockstep::guest

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::ifstream file(argv[1], std::ios::binary);
  std::vector<uint32_t> code;
  for (uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), 4);) code.push_back(word);
  const lockstep::guest::Ways ways(argv + 3, argv + argc);
  const auto run = [&] { std::printf("%08x\n", lockstep::guest::Job(code, std::atoi(argv[2]), ways).run()); };
  std::vector<std::jthread> others;  // Each with a device of its own.
  while (ways.contains("threads") && others.size() < 2) others.emplace_back(run);
  run();
  return ways.contains("fail") ? 42 : 0;
}
