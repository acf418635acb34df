// A device and the objects of tests/guest/main.cpp, which are destroyed with it.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace lockstep::guest {

using Ways = std::set<std::string, std::less<>>;

inline constexpr int lacks_feature = 77;  // As an exit status.

void require(VkResult result);

class Gpu {
 public:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    uint32_t* words = nullptr;
    VkDeviceAddress address = 0;
  };

  explicit Gpu(const Ways& ways);  // With the features that those need.
  ~Gpu();
  Gpu(const Gpu&) = delete;

  template <class Handle, class Info, class Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), Destroy destroy,
              const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    require(create(device, &info, nullptr, &handle));
    at_end([this, destroy, handle] { destroy(device, handle, nullptr); });
    return handle;
  }
  void at_end(std::function<void()> action) { clean_up_.push_back(std::move(action)); }

  // Its words count up from `first`. Given `memory`, it lies in that and keeps its contents.
  Buffer buffer(size_t words, VkBufferUsageFlags usage, uint32_t first, VkDeviceMemory memory = VK_NULL_HANDLE);
  VkImage image(VkFormat format, uint32_t side, uint32_t levels, VkImageUsageFlags usage);

  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
  }

  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t subgroup_size = 0;

 private:
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  bool has_addresses_ = false;
  std::vector<std::function<void()>> clean_up_;
};

}  // namespace lockstep::guest
