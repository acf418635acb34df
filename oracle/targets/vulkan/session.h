// The Vulkan objects of one dispatch or draw. Nothing is kept for the next.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "oracle/targets/vulkan/api.h"

namespace lockstep::vulkan {

template <class T>
uint32_t count_of(const std::vector<T>& items) {
  return static_cast<uint32_t>(items.size());
}

class Session {
 public:
  Session(const Device& device, const Job& job) : device_(device), vk_(device.vk), job_(job) {}
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  JobResult run(Activity& activity);

 private:
  struct Mapped {
    VkBuffer handle;
    uint8_t* bytes;
    size_t size;
    uint64_t address;
  };

  struct Image {
    VkImage handle;
    graphics::View view;
    bool is_written;
  };

  struct Specialization {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint64_t> values;
    VkSpecializationInfo info;
  };

  template <class Handle, class Info, class Destroy>
  Handle make(const char* call, VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              Destroy destroy, const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    require_success(call, create(device_.handle, &info, nullptr, &handle));
    clean_up_.emplace_back([this, destroy, handle] { destroy(device_.handle, handle, nullptr); });
    return handle;
  }

  // dispatch.cpp
  uint32_t memory_type(uint32_t allowed, VkMemoryPropertyFlags wanted) const;
  void make_buffer(const Bytes& bytes);
  void translate_addresses(bool to_device);
  VkShaderStageFlags stages() const {
    return job_.draw ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
  }
  void make_layout();
  void make_descriptors();
  VkPipelineShaderStageCreateInfo make_stage(VkShaderStageFlagBits stage);
  VkPipeline make_compute_pipeline();
  void submit(VkPipeline pipeline);

  // images.cpp
  void require_format(const FormatUse& use) const;
  void require_image(const VkImageCreateInfo& info) const;
  void make_images();
  VkImageView make_view(const Binding& binding);
  VkBufferView make_texel_view(const Binding& binding);
  VkSampler make_sampler(const graphics::Sampler& sampler);
  void copy_images(VkCommandBuffer commands, bool to_device) const;
  void wait_for_all(VkCommandBuffer commands) const;

  // draw.cpp
  uint32_t make_render_pass(const graphics::DrawState& state);  // Returns the number of colour attachments.
  VkPipeline make_graphics_pipeline(const graphics::DrawState& state);
  void draw(VkCommandBuffer commands, const graphics::DrawState& state) const;

  const Device& device_;
  const Instance& vk_;
  const Job& job_;
  std::vector<std::function<void()>> clean_up_;
  std::vector<Mapped> buffers_;
  std::map<uint32_t, Image> images_;  // By buffer.
  std::deque<Specialization> specializations_;
  const Binding* push_ = nullptr;
  std::vector<VkDescriptorPoolSize> descriptors_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::vector<VkDescriptorSet> sets_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkRenderPass render_pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
};

}  // namespace lockstep::vulkan
