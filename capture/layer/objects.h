// What the layer knows of the program's Vulkan objects. One lock guards all of it, and is never held while the program
// waits for its device.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "capture/layer/api.h"
#include "capture/layer/reflection.h"
#include "capture/recording.h"
#include "capture/tally.h"

namespace lockstep::capture::layer {

template <class T>
using Shared = std::shared_ptr<T>;

// Our copy commands may name an object that the program's own do not, and that it is therefore free to destroy. So they
// hold a lease, and the object is really destroyed when the last one ends.
struct Lease {
  Lease() = default;
  Lease(const Lease&) = delete;
  ~Lease() {
    if (destroy) destroy();
  }
  std::function<void()> destroy;
};

struct Leased {
  Shared<Lease> lease = std::make_shared<Lease>();  // Null once the program has destroyed the object.
};

struct Allocation : Leased {
  bool is_mapped = false;    // Now or earlier.
  bool is_external = false;  // It belongs to the host or to another process too.
};

struct Buffer : Leased {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize size = 0;
  uint64_t usage = 0;
  bool can_copy = false;
  Shared<Allocation> memory;
  VkDeviceSize offset = 0;  // In that memory.
  VkDeviceAddress address = 0;

  bool is_alive() const { return lease && (!memory || memory->lease); }
};

struct Image : Leased {
  VkImage handle = VK_NULL_HANDLE;
  VkImageCreateInfo info{};  // Without what it points to.
  bool can_copy = false;
  std::vector<Shared<Allocation>> memory;
  VkImageLayout last_layout = VK_IMAGE_LAYOUT_UNDEFINED;  // By the last barrier that was recorded.
};

struct ImageView {
  Shared<Image> image;
  Omission obstacle = Omission::none;  // To copying it.
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkImageSubresourceRange range{};
  ImageShape shape;
};

// The contents of a descriptor.
struct Slot {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  Shared<Buffer> buffer;
  VkDeviceSize offset = 0, size = 0;
  VkFormat format = VK_FORMAT_UNDEFINED;  // Of a texel buffer.
  Shared<ImageView> view;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  Shared<SamplerState> sampler;
  std::vector<uint8_t> bytes;  // Of an inline uniform block.
};

struct SetLayout {
  struct Binding {
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
    uint32_t count = 0;
    VkDescriptorBindingFlags flags = 0;
    uint32_t first_dynamic = 0;  // Among the set's dynamic offsets.
    std::vector<Shared<SamplerState>> immutable_samplers;
  };
  std::map<uint32_t, Binding> bindings;
  uint32_t dynamic_count = 0;
  bool is_in_buffer = false;
};

using PipelineLayout = std::vector<Shared<SetLayout>>;

struct Set {
  Shared<SetLayout> layout;
  std::map<std::pair<uint32_t, uint32_t>, Slot> slots;  // Those that have been written, by binding and element.
};

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  bool is_for_compute = false;  // If it pushes.
};

struct Module {
  std::vector<uint32_t> words;
  std::string name;
};

// Pipelines with the same code and constants share one.
struct Quota {
  uint64_t taken = 0;     // Dispatches that are saved, or submitted to be.
  uint64_t reserved = 0;  // Those that are recorded with copies, and not yet submitted.
};

struct Pipeline {
  Omission obstacle = Omission::none;
  Shared<Module> module;
  Interface interface;
  Recording common;  // What all of its dispatches have alike.
  Quota* quota = nullptr;
};

struct BoundSet {
  Shared<Set> set;
  std::vector<uint32_t> dynamic_offsets;
  bool is_pushed = false;
};

// What a dispatch gets from the commands before it.
struct ComputeState {
  Shared<Pipeline> pipeline;
  std::map<uint32_t, BoundSet> sets;
  std::vector<std::optional<uint32_t>> pushed_words;
};

class Snapshot;

struct CommandPool {
  bool is_protected = false, can_draw = false;
  std::set<VkCommandBuffer> buffers;
};

struct CommandBuffer {
  Shared<CommandPool> pool;
  bool is_secondary = false, is_conditional = false;
  ComputeState state;
  std::vector<Shared<Snapshot>> own;
  // These two cover its secondary command buffers too.
  std::vector<std::weak_ptr<Snapshot>> snapshots;
  std::map<Omission, uint64_t> omitted;
};

template <class Handle, class Object>
class Table : public std::unordered_map<Handle, Shared<Object>> {
 public:
  Shared<Object> get(Handle handle) const {
    const auto found = this->find(handle);
    return found == this->end() ? nullptr : found->second;
  }
  Object& add(Handle handle, Object object = {}) {
    return *((*this)[handle] = std::make_shared<Object>(std::move(object)));
  }
};

// What the device is, and what the program has switched on.
struct Traits {
  std::string name, driver;
  uint32_t subgroup_size = 0, min_subgroup_size = 0, max_subgroup_size = 0;
  unsigned robust_buffers = 0, robust_images = 0;  // 1 for robustBufferAccess, 2 for robustBufferAccess2.
  bool has_maintenance8 = false, has_imageless_framebuffers = false;
  bool is_group = false, has_several_queues = false;
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;
};

Traits traits_of(const InstanceFunctions& next, VkPhysicalDevice physical, const VkDeviceCreateInfo& info);

struct Submission;

struct Device {
  VkDevice handle = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  InstanceFunctions instance;
  DeviceFunctions next;
  Traits traits;

  Table<VkDeviceMemory, Allocation> allocations;
  Table<VkBuffer, Buffer> buffers;
  Table<VkBufferView, Slot> texel_views;
  Table<VkImage, Image> images;
  Table<VkImageView, ImageView> views;
  Table<VkSampler, SamplerState> samplers;
  Table<VkDescriptorSetLayout, SetLayout> set_layouts;
  Table<VkPipelineLayout, PipelineLayout> pipeline_layouts;
  Table<VkDescriptorSet, Set> sets;
  std::unordered_map<VkDescriptorPool, std::set<VkDescriptorSet>> descriptor_pools;
  Table<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
  Table<VkShaderModule, Module> modules;
  Table<VkPipeline, Pipeline> pipelines;
  Table<newer::Shader, Pipeline> shaders;
  Table<VkCommandPool, CommandPool> command_pools;
  Table<VkCommandBuffer, CommandBuffer> command_buffers;
  Table<const Snapshot*, Submission> submissions;  // That may not have finished.
};

Tally& tally();
Device& device_of(const void* handle);  // Of a device, a queue or a command buffer.
[[nodiscard]] std::unique_lock<std::mutex> lock_objects();

// The hook for an object that needs only to be forgotten. That comes first, as another thread may get its handle next.
template <auto Objects, auto Destroy, class Handle>
void forget(VkDevice handle, Handle object, Allocator allocator) {
  Device& device = device_of(handle);
  {
    const auto lock = lock_objects();
    (device.*Objects).erase(object);
  }
  (device.next.*Destroy)(handle, object, allocator);
}

}  // namespace lockstep::capture::layer
