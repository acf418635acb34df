// One dispatch, from making its buffers to reading them back. Nothing is kept for the next.
#include <algorithm>
#include <cstring>
#include <functional>

#include "interpreter/memory.h"
#include "oracle/vulkan/api.h"

namespace lockstep::vulkan {
namespace {

template <class T>
uint32_t count_of(const std::vector<T>& items) {
  return static_cast<uint32_t>(items.size());
}

class Dispatcher {
 public:
  Dispatcher(const Device& device, const Job& job) : device_(device), vk_(device.vk), job_(job) {}
  ~Dispatcher() {
    std::for_each(clean_up_.rbegin(), clean_up_.rend(), [](const auto& destroy) { destroy(); });
  }
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  std::vector<Bytes> run(Activity& activity) {
    for (const Bytes& bytes : job_.buffers) make_buffer(bytes);
    translate_addresses(true);
    make_layout();
    make_descriptors();
    activity.enter(compiling);
    VkPipeline pipeline = make_pipeline();
    activity.enter("running");
    submit(pipeline);
    translate_addresses(false);
    std::vector<Bytes> results;
    for (const Mapped& buffer : buffers_) results.emplace_back(buffer.bytes, buffer.bytes + buffer.size);
    return results;
  }

 private:
  struct Mapped {
    VkBuffer handle;
    uint8_t* bytes;
    size_t size;
    uint64_t address;
  };

  template <class Handle, class Info, class Destroy>
  Handle make(const char* call, VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              Destroy destroy, const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    require_success(call, create(device_.handle, &info, nullptr, &handle));
    clean_up_.emplace_back([this, destroy, handle] { destroy(device_.handle, handle, nullptr); });
    return handle;
  }

  uint32_t host_visible_type(uint32_t allowed) const {
    constexpr VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vk_.GetPhysicalDeviceMemoryProperties(device_.physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      if (allowed >> i & 1 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    }
    unsupported("the device has no memory that the host can map");
  }

  void make_buffer(const Bytes& bytes) {
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = std::max<size_t>(bytes.size(), 4),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    if (job_.uses_addresses) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    Mapped buffer{make("vkCreateBuffer", vk_.CreateBuffer, vk_.DestroyBuffer, info), nullptr, bytes.size(), 0};
    VkMemoryRequirements needs;
    vk_.GetBufferMemoryRequirements(device_.handle, buffer.handle, &needs);
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                          job_.uses_addresses ? &flags : nullptr, needs.size,
                                          host_visible_type(needs.memoryTypeBits)};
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

  void translate_addresses(bool to_device) {
    for (const Binding& range : job_.addresses) {
      const Mapped& buffer = buffers_[range.buffer];
      for (size_t at = range.offset; job_.uses_addresses && at + 8 <= size_t{range.offset} + size_of(range); at += 8) {
        const uint64_t word = read_bytes(buffer.bytes + at, 8);
        for (uint32_t i = 0; i < buffers_.size(); ++i) {
          const uint64_t ours = Memory::address_of(i), theirs = buffers_[i].address;
          if (word == (to_device ? ours : theirs)) write_bytes(buffer.bytes + at, 8, to_device ? theirs : ours);
        }
      }
    }
  }

  VkDescriptorType type_of(const ir::Resource& resource) const {
    const bool is_uniform =
        std::count(job_.uniforms.begin(), job_.uniforms.end(), ir::Resource{resource.set, resource.binding});
    return is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }

  uint32_t size_of(const Binding& binding) const {
    const auto total = static_cast<uint32_t>(buffers_[binding.buffer].size);
    return std::min(binding.size, total - std::min(total, binding.offset));
  }

  void make_layout() {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
    for (const Binding& binding : job_.bindings) {
      const ir::Resource resource = binding.resource;
      if (resource == ir::push_constants) {
        push_ = &binding;
        continue;
      }
      if (resource.set >= 32) unsupported("a descriptor set numbered 32 or more");
      sets.resize(std::max<size_t>(sets.size(), resource.set + 1));
      auto& set = sets[resource.set];
      auto entry =
          std::find_if(set.begin(), set.end(), [&](const auto& one) { return one.binding == resource.binding; });
      if (entry == set.end())
        entry = set.insert(entry, {resource.binding, type_of(resource), 0, VK_SHADER_STAGE_COMPUTE_BIT});
      entry->descriptorCount = std::max(entry->descriptorCount, resource.element + 1);
      descriptors_ += entry->descriptorCount;
    }
    for (const auto& set : sets) {
      const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = count_of(set),
                                                 .pBindings = set.data()};
      set_layouts_.push_back(
          make("vkCreateDescriptorSetLayout", vk_.CreateDescriptorSetLayout, vk_.DestroyDescriptorSetLayout, info));
    }
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_ ? align_up(size_of(*push_), 4) : 0};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = count_of(set_layouts_),
                                          .pSetLayouts = set_layouts_.data(),
                                          .pushConstantRangeCount = range.size != 0,
                                          .pPushConstantRanges = &range};
    layout_ = make("vkCreatePipelineLayout", vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout, info);
  }

  void make_descriptors() {
    if (set_layouts_.empty()) return;
    const std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors_},
                                                  {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, descriptors_}};
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = count_of(set_layouts_),
                                          .poolSizeCount = count_of(sizes),
                                          .pPoolSizes = sizes.data()};
    const VkDescriptorSetAllocateInfo allocation{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
        make("vkCreateDescriptorPool", vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool, pool),
        count_of(set_layouts_), set_layouts_.data()};
    sets_.resize(set_layouts_.size());
    require_success("vkAllocateDescriptorSets", vk_.AllocateDescriptorSets(device_.handle, &allocation, sets_.data()));
    for (const Binding& binding : job_.bindings) {
      if (&binding == push_) continue;
      const VkDescriptorBufferInfo range{buffers_[binding.buffer].handle, binding.offset,
                                         std::max(1U, size_of(binding))};
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = sets_[binding.resource.set],
                                       .dstBinding = binding.resource.binding,
                                       .dstArrayElement = binding.resource.element,
                                       .descriptorCount = 1,
                                       .descriptorType = type_of(binding.resource),
                                       .pBufferInfo = &range};
      vk_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
    }
  }

  VkPipeline make_pipeline() {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint64_t> values;
    for (const spirv::Specialization& constant : job_.specializations) {
      entries.push_back({constant.id, 8 * count_of(values), constant.size});
      values.push_back(constant.bits);
    }
    const VkSpecializationInfo specialization{count_of(entries), entries.data(), 8 * values.size(), values.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, job_.subgroup_size};
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * job_.words.size(),
                                        job_.words.data()};
    const VkPipelineShaderStageCreateFlags flags =
        job_.full_subgroups ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0;
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, job_.subgroup_size ? &subgroups : nullptr, flags,
                  VK_SHADER_STAGE_COMPUTE_BIT,
                  make("vkCreateShaderModule", vk_.CreateShaderModule, vk_.DestroyShaderModule, code),
                  job_.entry.c_str(), &specialization},
        .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    require_success("vkCreateComputePipelines",
                    vk_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    clean_up_.emplace_back([this, pipeline] { vk_.DestroyPipeline(device_.handle, pipeline, nullptr); });
    return pipeline;
  }

  void submit(VkPipeline pipeline) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, device_.queue_family};
    const VkCommandBufferAllocateInfo allocation{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
        make("vkCreateCommandPool", vk_.CreateCommandPool, vk_.DestroyCommandPool, pool),
        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    require_success("vkAllocateCommandBuffers", vk_.AllocateCommandBuffers(device_.handle, &allocation, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    require_success("vkBeginCommandBuffer", vk_.BeginCommandBuffer(commands, &begin));
    vk_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (!sets_.empty()) {
      vk_.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, count_of(sets_), sets_.data(), 0,
                                nullptr);
    }
    if (push_ && size_of(*push_) != 0) {
      Bytes constants(align_up(size_of(*push_), 4));
      std::memcpy(constants.data(), buffers_[push_->buffer].bytes + push_->offset, size_of(*push_));
      vk_.CmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(constants), constants.data());
    }
    vk_.CmdDispatch(commands, job_.groups[0], job_.groups[1], job_.groups[2]);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vk_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                           0, nullptr, 0, nullptr);
    require_success("vkEndCommandBuffer", vk_.EndCommandBuffer(commands));
    const VkSubmitInfo batch{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    require_success("vkQueueSubmit", vk_.QueueSubmit(device_.queue, 1, &batch, VK_NULL_HANDLE));
    require_success("vkQueueWaitIdle", vk_.QueueWaitIdle(device_.queue));
  }

  const Device& device_;
  const Instance& vk_;
  const Job& job_;
  std::vector<std::function<void()>> clean_up_;
  std::vector<Mapped> buffers_;
  const Binding* push_ = nullptr;
  uint32_t descriptors_ = 0;  // At least as many as the layouts hold.
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::vector<VkDescriptorSet> sets_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

}  // namespace

std::vector<Bytes> dispatch(const Device& device, const Job& job, Activity& activity) {
  return Dispatcher(device, job).run(activity);
}

}  // namespace lockstep::vulkan
