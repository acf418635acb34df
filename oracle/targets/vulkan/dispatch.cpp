// One dispatch or draw, from making its buffers to reading them back.
#include <algorithm>
#include <cstring>
#include <functional>

#include "interpreter/memory.h"
#include "oracle/targets/vulkan/session.h"

namespace lockstep::vulkan {

Session::~Session() {
  std::for_each(clean_up_.rbegin(), clean_up_.rend(), [](const auto& destroy) { destroy(); });
}

JobResult Session::run(Activity& activity) {
  for (const Bytes& bytes : job_.buffers) make_buffer(bytes);
  translate_addresses(true);
  make_images();
  make_layout();
  make_descriptors();
  activity.enter(compiling);
  const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  VkPipeline pipeline = job_.draw ? make_graphics_pipeline(*job_.draw) : make_compute_pipeline();
  JobResult result{.compile_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start};
  activity.enter("running");
  submit(pipeline);
  translate_addresses(false);
  for (const Mapped& buffer : buffers_) result.buffers.emplace_back(buffer.bytes, buffer.bytes + buffer.size);
  return result;
}

uint32_t Session::memory_type(uint32_t allowed, VkMemoryPropertyFlags wanted) const {
  VkPhysicalDeviceMemoryProperties memory;
  vk_.GetPhysicalDeviceMemoryProperties(device_.physical, &memory);
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    if (allowed >> i & 1 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
  }
  unsupported("the device has no memory that the host can map");
}

void Session::make_buffer(const Bytes& bytes) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = std::max<size_t>(bytes.size(), 4),
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  const auto has_view = [](const Binding& binding) { return binding.view.usage != graphics::Usage::buffer; };
  if (std::any_of(job_.bindings.begin(), job_.bindings.end(), has_view)) {
    info.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                  VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                  VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
  }
  if (job_.uses_addresses) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Mapped buffer{make("vkCreateBuffer", vk_.CreateBuffer, vk_.DestroyBuffer, info), nullptr, bytes.size(), 0};
  VkMemoryRequirements needs;
  vk_.GetBufferMemoryRequirements(device_.handle, buffer.handle, &needs);
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, job_.uses_addresses ? &flags : nullptr, needs.size,
      memory_type(needs.memoryTypeBits, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)};
  VkDeviceMemory memory = make("vkAllocateMemory", vk_.AllocateMemory, vk_.FreeMemory, allocation);
  require_success("vkBindBufferMemory", vk_.BindBufferMemory(device_.handle, buffer.handle, memory, 0));
  void* mapped = nullptr;
  require_success("vkMapMemory", vk_.MapMemory(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  buffer.bytes = static_cast<uint8_t*>(mapped);
  std::copy(bytes.begin(), bytes.end(), buffer.bytes);
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
  if (job_.uses_addresses) buffer.address = vk_.GetBufferDeviceAddress(device_.handle, &which);
  buffers_.push_back(buffer);
}

void Session::translate_addresses(bool to_device) {
  for (const Binding& range : job_.addresses) {
    const Mapped& buffer = buffers_[range.buffer];
    for (size_t at = range.offset; job_.uses_addresses && at + 8 <= size_t{range.offset} + job_.size_of(range);
         at += 8) {
      const uint64_t word = read_bytes(buffer.bytes + at, 8);
      for (uint32_t i = 0; i < buffers_.size(); ++i) {
        const uint64_t ours = Memory::address_of(i), theirs = buffers_[i].address;
        // Only a word that the test declares an address may point past the start of a buffer.
        const uint64_t within = word - (to_device ? ours : theirs);
        if (within == 0 || (range.size == 8 && within < buffers_[i].size))
          write_bytes(buffer.bytes + at, 8, (to_device ? theirs : ours) + within);
      }
    }
  }
}

void Session::make_layout() {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  for (const Binding& binding : job_.bindings) {
    const ir::Resource resource = binding.resource;
    if (resource == ir::push_constants) {
      push_ = &binding;
      continue;
    }
    if (binding.view.usage >= graphics::Usage::color) continue;
    sets.resize(std::max<size_t>(sets.size(), resource.set + 1));
    auto& set = sets[resource.set];
    auto entry = std::find_if(set.begin(), set.end(), [&](const auto& one) { return one.binding == resource.binding; });
    const VkShaderStageFlags users = binding.view.usage == graphics::Usage::input_attachment
                                         ? VkShaderStageFlags{VK_SHADER_STAGE_FRAGMENT_BIT}
                                         : stages();
    if (entry == set.end()) entry = set.insert(entry, {resource.binding, job_.descriptor_type(binding), 0, users});
    entry->descriptorCount = std::max(entry->descriptorCount, resource.element + 1);
    descriptors_.push_back({entry->descriptorType, entry->descriptorCount});
  }
  for (const auto& set : sets) {
    const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               .bindingCount = count_of(set),
                                               .pBindings = set.data()};
    set_layouts_.push_back(
        make("vkCreateDescriptorSetLayout", vk_.CreateDescriptorSetLayout, vk_.DestroyDescriptorSetLayout, info));
  }
  const VkPushConstantRange range{stages(), 0, job_.push_range()};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = count_of(set_layouts_),
                                        .pSetLayouts = set_layouts_.data(),
                                        .pushConstantRangeCount = range.size != 0,
                                        .pPushConstantRanges = &range};
  layout_ = make("vkCreatePipelineLayout", vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout, info);
}

void Session::make_descriptors() {
  if (set_layouts_.empty()) return;
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = count_of(set_layouts_),
                                        .poolSizeCount = count_of(descriptors_),
                                        .pPoolSizes = descriptors_.data()};
  const VkDescriptorSetAllocateInfo allocation{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
      make("vkCreateDescriptorPool", vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool, pool), count_of(set_layouts_),
      set_layouts_.data()};
  sets_.resize(set_layouts_.size());
  require_success("vkAllocateDescriptorSets", vk_.AllocateDescriptorSets(device_.handle, &allocation, sets_.data()));
  for (const Binding& binding : job_.bindings) {
    using enum graphics::Usage;
    const graphics::Usage usage = binding.view.usage;
    if (&binding == push_ || usage >= color) continue;
    const VkDescriptorImageInfo image{
        usage == sampler || usage == combined_image_sampler ? make_sampler(binding.sampler) : VK_NULL_HANDLE,
        binding.view.dimensions != 0 ? make_view(binding) : VK_NULL_HANDLE, VK_IMAGE_LAYOUT_GENERAL};
    VkBufferView texels = usage >= uniform_texel_buffer ? make_texel_view(binding) : VK_NULL_HANDLE;
    const VkDescriptorBufferInfo range{buffers_[binding.buffer].handle, binding.offset,
                                       std::max(1U, job_.size_of(binding))};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = sets_[binding.resource.set],
                                     .dstBinding = binding.resource.binding,
                                     .dstArrayElement = binding.resource.element,
                                     .descriptorCount = 1,
                                     .descriptorType = job_.descriptor_type(binding),
                                     .pImageInfo = &image,
                                     .pBufferInfo = &range,
                                     .pTexelBufferView = &texels};
    vk_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  }
}

VkPipelineShaderStageCreateInfo Session::make_stage(VkShaderStageFlagBits stage) {
  const bool is_vertex = stage == VK_SHADER_STAGE_VERTEX_BIT;
  auto& [entries, values, info] = specializations_.emplace_back();
  for (const spirv::Specialization& constant : is_vertex ? job_.vertex_specializations : job_.specializations) {
    entries.push_back({constant.id, 8 * count_of(values), constant.size});
    values.push_back(constant.bits);
  }
  info = {count_of(entries), entries.data(), 8 * values.size(), values.data()};
  const std::vector<uint32_t>& words = is_vertex ? job_.vertex_words : job_.words;
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * words.size(),
                                      words.data()};
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          nullptr,
          0,
          stage,
          make("vkCreateShaderModule", vk_.CreateShaderModule, vk_.DestroyShaderModule, code),
          (is_vertex ? job_.vertex_entry : job_.entry).c_str(),
          &info};
}

VkPipeline Session::make_compute_pipeline() {
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, job_.subgroup_size};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = make_stage(VK_SHADER_STAGE_COMPUTE_BIT),
                                   .layout = layout_};
  if (job_.subgroup_size != 0) info.stage.pNext = &subgroups;
  if (job_.full_subgroups) info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkPipeline pipeline = VK_NULL_HANDLE;
  require_success("vkCreateComputePipelines",
                  vk_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  clean_up_.emplace_back([this, pipeline] { vk_.DestroyPipeline(device_.handle, pipeline, nullptr); });
  return pipeline;
}

void Session::submit(VkPipeline pipeline) {
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, device_.queue_family};
  const VkCommandBufferAllocateInfo allocation{
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
      make("vkCreateCommandPool", vk_.CreateCommandPool, vk_.DestroyCommandPool, pool), VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require_success("vkAllocateCommandBuffers", vk_.AllocateCommandBuffers(device_.handle, &allocation, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require_success("vkBeginCommandBuffer", vk_.BeginCommandBuffer(commands, &begin));
  copy_images(commands, true);
  const VkPipelineBindPoint point = job_.draw ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
  vk_.CmdBindPipeline(commands, point, pipeline);
  if (!sets_.empty()) {
    vk_.CmdBindDescriptorSets(commands, point, layout_, 0, count_of(sets_), sets_.data(), 0, nullptr);
  }
  if (Bytes constants(job_.push_range()); !constants.empty()) {
    if (push_) std::memcpy(constants.data(), buffers_[push_->buffer].bytes + push_->offset, job_.size_of(*push_));
    vk_.CmdPushConstants(commands, layout_, stages(), 0, count_of(constants), constants.data());
  }
  if (job_.draw) {
    draw(commands, *job_.draw);
  } else {
    vk_.CmdDispatch(commands, job_.groups[0], job_.groups[1], job_.groups[2]);
  }
  copy_images(commands, false);
  wait_for_all(commands);
  require_success("vkEndCommandBuffer", vk_.EndCommandBuffer(commands));
  const VkSubmitInfo batch{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  require_success("vkQueueSubmit", vk_.QueueSubmit(device_.queue, 1, &batch, VK_NULL_HANDLE));
  require_success("vkQueueWaitIdle", vk_.QueueWaitIdle(device_.queue));
}

JobResult dispatch(const Device& device, const Job& job, Activity& activity) {
  return Session(device, job).run(activity);
}

}  // namespace lockstep::vulkan
