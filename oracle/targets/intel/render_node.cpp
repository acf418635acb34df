#include "oracle/targets/intel/render_node.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdarg>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string>

namespace lockstep::intel {
namespace {

constexpr uint16_t intel_vendor = 0x8086;
constexpr uint64_t page_bytes = 4096;

constexpr std::array<std::pair<int, int>, 11> parameters{{
    {I915_PARAM_REVISION, 6},
    {I915_PARAM_HAS_EXECBUF2, 1},
    {I915_PARAM_HAS_WAIT_TIMEOUT, 1},
    {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
    {I915_PARAM_HAS_EXEC_ASYNC, 1},
    {I915_PARAM_HAS_EXEC_CAPTURE, 1},
    {I915_PARAM_HAS_EXEC_FENCE_ARRAY, 1},
    {I915_PARAM_HAS_EXEC_TIMELINE_FENCES, 1},
    {I915_PARAM_HAS_CONTEXT_ISOLATION, 1},
    {I915_PARAM_MMAP_GTT_VERSION, 4},  // Makes the driver map the node itself, at an offset that we give it.
    {I915_PARAM_CS_TIMESTAMP_FREQUENCY, 12'000'000},
}};

template <class T>
std::span<T> items_at(uint64_t pointer, size_t count) {
  return {reinterpret_cast<T*>(pointer), count};  // NOLINT(performance-no-int-to-ptr): the kernel's interface.
}

// Requests differ in size between versions of the interface, so only their numbers are compared.
constexpr unsigned number_of(unsigned long request) { return _IOC_NR(request); }

// A driver asks twice, for the length and then for the text.
void give_text(std::string_view text, char* to, size_t& length) {
  if (to) text.copy(to, length);
  length = text.size();
}

int give_version(drm_version& version) {
  give_text("i915", version.name, version.name_len);
  give_text("0", version.date, version.date_len);
  give_text("lockstep's simulator", version.desc, version.desc_len);
  return 0;
}

int give_parameter(Chip chip, const drm_i915_getparam& wanted) {
  if (wanted.param == I915_PARAM_CHIPSET_ID ||
      (wanted.param == I915_PARAM_MMAP_VERSION && chip.kind != Chip::Kind::old)) {
    *wanted.value = wanted.param == I915_PARAM_CHIPSET_ID ? chip.pci_id : 1;
    return 0;
  }
  const auto found =
      std::find_if(parameters.begin(), parameters.end(), [&](auto one) { return one.first == wanted.param; });
  if (found == parameters.end()) return EINVAL;
  *wanted.value = found->second;
  return 0;
}

int give_capability(drm_get_cap& wanted) {
  wanted.value = 1;
  return wanted.capability == DRM_CAP_SYNCOBJ || wanted.capability == DRM_CAP_SYNCOBJ_TIMELINE ? 0 : EINVAL;
}

int give_aperture(drm_i915_gem_get_aperture& aperture) {
  aperture.aper_size = aperture.aper_available_size = uint64_t{4} << 30;
  return 0;
}

int give_context_parameter(drm_i915_gem_context_param& wanted) {
  if (wanted.param != I915_CONTEXT_PARAM_GTT_SIZE) return EINVAL;
  wanted.value = gpu_address_mask + 1;
  return 0;
}

// One slice, of three subslices of 8 EUs or of four of 16.
std::vector<uint8_t> topology(Chip chip) {
  const uint16_t subslices = chip.kind == Chip::Kind::old ? 3 : 4, eu_bytes = chip.kind == Chip::Kind::old ? 1 : 2;
  // A drm_i915_query_topology_info.
  const std::array<uint16_t, 8> header{0, 1, subslices, static_cast<uint16_t>(8 * eu_bytes), 1, 1, 2, eu_bytes};
  std::vector<uint8_t> bytes(sizeof header + 2 + size_t{subslices} * eu_bytes, 0xFF);
  std::memcpy(bytes.data(), header.data(), sizeof header);
  bytes[sizeof header] = 1;
  bytes[sizeof header + 1] = static_cast<uint8_t>((1 << subslices) - 1);
  return bytes;
}

// The host's memory and the device's, all of which the host can see.
std::vector<uint8_t> memory_regions() {
  constexpr uint64_t size = uint64_t{8} << 30;
  std::vector<uint8_t> bytes(sizeof(drm_i915_query_memory_regions));
  for (const uint16_t kind : {uint16_t{I915_MEMORY_CLASS_SYSTEM}, uint16_t{I915_MEMORY_CLASS_DEVICE}}) {
    const drm_i915_memory_region_info region{.region = {kind}, .probed_size = size, .unallocated_size = size};
    bytes.resize(bytes.size() + sizeof region);
    std::memcpy(&bytes[bytes.size() - sizeof region], &region, sizeof region);
    ++bytes[0];
  }
  return bytes;
}

// A count of one and then all zeros, which describe the first render engine.
std::vector<uint8_t> engines() {
  std::vector<uint8_t> bytes(sizeof(drm_i915_query_engine_info) + sizeof(drm_i915_engine_info));
  bytes[0] = 1;
  return bytes;
}

// Empty if the query is refused.
std::vector<uint8_t> answer_to(Chip chip, uint64_t query) {
  constexpr uint64_t geometry_subslices = 6;
  if (query == DRM_I915_QUERY_ENGINE_INFO) return engines();
  if (query == DRM_I915_QUERY_MEMORY_REGIONS && chip.kind == Chip::Kind::discrete) return memory_regions();
  const bool is_topology =
      query == DRM_I915_QUERY_TOPOLOGY_INFO || (query == geometry_subslices && chip.kind != Chip::Kind::old);
  return is_topology ? topology(chip) : std::vector<uint8_t>();
}

int answer_queries(Chip chip, const drm_i915_query& query) {
  for (drm_i915_query_item& item : items_at<drm_i915_query_item>(query.items_ptr, query.num_items)) {
    const std::vector<uint8_t> answer = answer_to(chip, item.query_id);
    if (answer.empty()) {
      item.length = -EINVAL;
      continue;
    }
    const auto length = static_cast<int32_t>(answer.size());
    if (item.length >= length)
      std::copy(answer.begin(), answer.end(), items_at<uint8_t>(item.data_ptr, length).begin());
    item.length = length;
  }
  return 0;
}

class Node {
 public:
  Node(Chip chip, Submit submit) : chip_(chip), submit_(std::move(submit)) {}

  // Null if the memory cannot be had.
  drmDevice* device() {
    const std::lock_guard lock(mutex_);
    if (memory_ >= 0) return &device_;
    const int memory = memfd_create("lockstep-gpu", MFD_CLOEXEC);
    if (memory < 0 || ftruncate(memory, device_memory_bytes) != 0 || fstat(memory, &identity_) != 0) {
      if (memory >= 0) close(memory);
      return nullptr;
    }
    path_ = "/proc/self/fd/" + std::to_string(memory);
    paths_.fill(path_.data() + path_.size());  // Drivers look at the primary node's path even when there is none.
    paths_[DRM_NODE_RENDER] = path_.data();
    device_ = {paths_.data(), 1 << DRM_NODE_RENDER, DRM_BUS_PCI, {&bus_}, {&pci_}};
    memory_ = memory;
    return &device_;
  }

  bool is(int fd) const {
    struct stat file{};
    return memory_ >= 0 && fstat(fd, &file) == 0 && file.st_dev == identity_.st_dev && file.st_ino == identity_.st_ino;
  }

  // Returns 0 or an error number; never EINTR or EAGAIN, on which drivers try again for ever.
  int answer(unsigned long request, void* argument) {
    std::unique_lock lock(mutex_);
    const Argument in{argument};
    switch (number_of(request)) {
      case number_of(DRM_IOCTL_VERSION): return give_version(in);
      case number_of(DRM_IOCTL_GET_CAP): return give_capability(in);
      case number_of(DRM_IOCTL_I915_GETPARAM): return give_parameter(chip_, in);
      case number_of(DRM_IOCTL_I915_QUERY): return answer_queries(chip_, in);
      case number_of(DRM_IOCTL_I915_GEM_GET_APERTURE): return give_aperture(in);
      case number_of(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM): return give_context_parameter(in);
      case number_of(DRM_IOCTL_I915_GEM_CONTEXT_CREATE): return create_context(in);
      case number_of(DRM_IOCTL_I915_GEM_CREATE): return create_object(in);
      // It starts like the other request. All regions are the same memory.
      case number_of(DRM_IOCTL_I915_GEM_CREATE_EXT):
        return chip_.kind == Chip::Kind::discrete ? create_object(in) : EINVAL;
      case number_of(DRM_IOCTL_I915_GEM_MMAP_OFFSET): return locate_object(in);
      case number_of(DRM_IOCTL_GEM_CLOSE): return close_object(in);
      case number_of(DRM_IOCTL_I915_GEM_EXECBUFFER2): return execute(in);
      case number_of(DRM_IOCTL_SYNCOBJ_CREATE): return create_fence(in);
      case number_of(DRM_IOCTL_SYNCOBJ_DESTROY): return destroy_fence(in);
      case number_of(DRM_IOCTL_SYNCOBJ_RESET): return set_fences(in, 0);
      case number_of(DRM_IOCTL_SYNCOBJ_SIGNAL): return set_fences(in, 1);
      case number_of(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): return signal_timelines(in);
      case number_of(DRM_IOCTL_SYNCOBJ_QUERY): return query_timelines(in);
      case number_of(DRM_IOCTL_SYNCOBJ_WAIT): return wait_for_fences(lock, in);
      case number_of(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): return wait_for_timelines(lock, in);
      // A batch has ended when its submission returns, and the GPU is never reset.
      case number_of(DRM_IOCTL_I915_GEM_WAIT):
      case number_of(DRM_IOCTL_I915_GET_RESET_STATS):
      case number_of(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM):
      case number_of(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY): return 0;
      default: return EINVAL;
    }
  }

 private:
  // Converts to whatever structure a request's handler takes.
  struct Argument {
    void* pointer;
    template <class T>
    operator T&() const {
      return *static_cast<T*>(pointer);
    }
  };

  int create_context(drm_i915_gem_context_create& context) {
    context.ctx_id = ++last_handle_;
    return 0;
  }

  int create_object(drm_i915_gem_create& wanted) {
    if (wanted.size == 0 || wanted.size > device_memory_bytes) return EINVAL;
    Mapping object{.offset = used_, .size = (wanted.size + page_bytes - 1) / page_bytes * page_bytes};
    if (const auto freed = freed_.find(object.size); freed != freed_.end()) {
      object.offset = freed_.extract(freed).mapped();
    } else if (object.size <= device_memory_bytes - used_) {
      used_ += object.size;
    } else {
      return ENOMEM;
    }
    wanted.size = object.size;
    objects_[wanted.handle = ++last_handle_] = object;
    return 0;
  }

  int locate_object(drm_i915_gem_mmap_offset& wanted) const {
    if (!objects_.contains(wanted.handle)) return ENOENT;
    wanted.offset = objects_.at(wanted.handle).offset;
    return 0;
  }

  // Punching a hole frees the memory, and leaves zeros for the next object at that offset.
  int close_object(const drm_gem_close& closed) {
    if (!objects_.contains(closed.handle)) return ENOENT;
    const Mapping object = objects_.extract(closed.handle).mapped();
    if (fallocate(memory_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(object.offset),
                  static_cast<off_t>(object.size)) == 0) {
      freed_.emplace(object.size, object.offset);
    }
    return 0;
  }

  int execute(const drm_i915_gem_execbuffer2& request) {
    Submission submission{.context = static_cast<uint32_t>(request.rsvd1)};
    for (const auto& listed : items_at<drm_i915_gem_exec_object2>(request.buffers_ptr, request.buffer_count)) {
      if (!objects_.contains(listed.handle) || listed.relocation_count != 0) return EINVAL;
      submission.mappings.emplace_back(objects_[listed.handle]).address = listed.offset & gpu_address_mask;
    }
    if (submission.mappings.empty()) return EINVAL;
    const bool is_first = (request.flags & I915_EXEC_BATCH_FIRST) != 0;
    submission.batch =
        (is_first ? submission.mappings.front() : submission.mappings.back()).address + request.batch_start_offset;
    if (!submit_(memory_, submission)) return EIO;

    if ((request.flags & I915_EXEC_FENCE_ARRAY) != 0) {
      signal_after_batch(items_at<drm_i915_gem_exec_fence>(request.cliprects_ptr, request.num_cliprects), 0);
    } else if ((request.flags & I915_EXEC_USE_EXTENSIONS) != 0 && request.cliprects_ptr != 0) {
      const auto& timelines = items_at<drm_i915_gem_execbuffer_ext_timeline_fences>(request.cliprects_ptr, 1)[0];
      signal_after_batch(items_at<drm_i915_gem_exec_fence>(timelines.handles_ptr, timelines.fence_count),
                         timelines.values_ptr);
    }
    return 0;
  }

  // A binary fence is a timeline that reaches 1, and its points are null or 0.
  static uint64_t point(uint64_t points, size_t index) {
    return points == 0 ? 1 : std::max<uint64_t>(1, items_at<uint64_t>(points, index + 1)[index]);
  }

  void set_fence(uint32_t handle, uint64_t value) {
    fences_[handle] = value;
    fence_changed_.notify_all();
  }

  void signal_after_batch(std::span<const drm_i915_gem_exec_fence> fences, uint64_t points) {
    for (size_t i = 0; i < fences.size(); ++i) {
      if ((fences[i].flags & I915_EXEC_FENCE_SIGNAL) != 0) set_fence(fences[i].handle, point(points, i));
    }
  }

  int create_fence(drm_syncobj_create& fence) {
    set_fence(fence.handle = ++last_handle_, (fence.flags & DRM_SYNCOBJ_CREATE_SIGNALED) != 0 ? 1 : 0);
    return 0;
  }

  int destroy_fence(const drm_syncobj_destroy& fence) { return fences_.erase(fence.handle) != 0 ? 0 : ENOENT; }

  int set_fences(const drm_syncobj_array& array, uint64_t value) {
    for (const uint32_t handle : items_at<uint32_t>(array.handles, array.count_handles)) set_fence(handle, value);
    return 0;
  }

  int signal_timelines(const drm_syncobj_timeline_array& array) {
    const auto handles = items_at<uint32_t>(array.handles, array.count_handles);
    for (size_t i = 0; i < handles.size(); ++i) set_fence(handles[i], point(array.points, i));
    return 0;
  }

  int query_timelines(const drm_syncobj_timeline_array& array) {
    const auto handles = items_at<uint32_t>(array.handles, array.count_handles);
    for (size_t i = 0; i < handles.size(); ++i)
      items_at<uint64_t>(array.points, handles.size())[i] = fences_[handles[i]];
    return 0;
  }

  template <class Wait>
  int wait_for_points(std::unique_lock<std::mutex>& lock, Wait& wait, uint64_t points) {
    const auto handles = items_at<uint32_t>(wait.handles, wait.count_handles);
    const auto is_over = [&] {
      size_t reached = 0;
      for (uint32_t i = wait.count_handles; i-- > 0;) {
        if (fences_[handles[i]] < point(points, i)) continue;
        wait.first_signaled = i;
        ++reached;
      }
      return (wait.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0 ? reached == handles.size() : reached != 0;
    };
    const std::chrono::steady_clock::time_point deadline{std::chrono::nanoseconds(wait.timeout_nsec)};
    return fence_changed_.wait_until(lock, deadline, is_over) ? 0 : ETIME;
  }
  int wait_for_fences(std::unique_lock<std::mutex>& lock, drm_syncobj_wait& wait) {
    return wait_for_points(lock, wait, 0);
  }
  int wait_for_timelines(std::unique_lock<std::mutex>& lock, drm_syncobj_timeline_wait& wait) {
    return wait_for_points(lock, wait, wait.points);
  }

  Chip chip_;
  Submit submit_;
  std::mutex mutex_;
  std::atomic<int> memory_ = -1;
  struct stat identity_{};

  std::string path_;
  std::array<char*, DRM_NODE_MAX> paths_{};
  drmPciBusInfo bus_{.dev = 2};
  drmPciDeviceInfo pci_{.vendor_id = intel_vendor, .device_id = chip_.pci_id, .revision_id = 6};
  drmDevice device_{};

  uint32_t last_handle_ = 0;
  std::map<uint32_t, Mapping> objects_;
  std::multimap<uint64_t, uint64_t> freed_;  // Offsets by size.
  uint64_t used_ = page_bytes;
  std::map<uint32_t, uint64_t> fences_;
  std::condition_variable fence_changed_;
};

// Never destroyed, since a driver may still call in while its program exits.
Node* node = nullptr;

bool is_mock(const drmDevice* device) { return node && device == node->device(); }

// The caller has loaded libdrm, but perhaps privately, where RTLD_NEXT would not find it.
template <class Function>
Function* from_libdrm(const char* name) {
  void* next = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<Function*>(next ? next : dlsym(dlopen("libdrm.so.2", RTLD_LAZY), name));
}

}  // namespace

void plug_in(Chip chip, Submit submit) { node = new Node(chip, std::move(submit)); }

}  // namespace lockstep::intel

using lockstep::intel::from_libdrm;
using lockstep::intel::is_mock;
using lockstep::intel::node;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp)
extern "C" {

int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (!node || _IOC_TYPE(request) != DRM_IOCTL_BASE || !node->is(fd)) {
    static const auto real = reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"));
    return real(fd, request, argument);
  }
  const int error = node->answer(request, argument);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

// A debug build of Mesa asserts that its device has the number of a render node.
int stat64(const char* path, struct stat64* status) noexcept {
  constexpr unsigned drm_major = 226, first_render_minor = 128;
  const int result = fstatat64(AT_FDCWD, path, status, 0);
  if (result == 0 && node && node->device() && std::strcmp(path, node->device()->nodes[DRM_NODE_RENDER]) == 0) {
    status->st_rdev = makedev(drm_major, first_render_minor);
  }
  return result;
}

int drmGetDevices2(uint32_t flags, drmDevicePtr* devices, int most) {
  if (!node) return from_libdrm<decltype(drmGetDevices2)>("drmGetDevices2")(flags, devices, most);
  if (!node->device()) return -ENOMEM;
  if (devices && most > 0) devices[0] = node->device();
  return 1;
}

int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr* device) {
  if (!node || !node->is(fd)) return from_libdrm<decltype(drmGetDevice2)>("drmGetDevice2")(fd, flags, device);
  *device = node->device();
  return 0;
}

void drmFreeDevice(drmDevicePtr* device) {
  if (!device) return;
  if (!is_mock(*device)) from_libdrm<decltype(drmFreeDevice)>("drmFreeDevice")(device);
  *device = nullptr;
}

void drmFreeDevices(drmDevicePtr* devices, int count) {
  for (int i = 0; devices && i < count; ++i) drmFreeDevice(&devices[i]);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp)
