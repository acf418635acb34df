// How the loader reaches the layer, and the life of instances and devices.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <shared_mutex>

#include "capture/layer/saving.h"

namespace lockstep::capture::layer {
namespace {

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  InstanceFunctions next;
};

// It is never destroyed, since the program may use Vulkan until its last moment.
struct Registry {
  std::shared_mutex mutex;
  Table<void*, Instance> instances;
  Table<void*, Device> devices;
};

Registry& registry() {
  static Registry& all = *new Registry;
  return all;
}

// The loader's table, which an instance shares with its physical devices, and a device with its queues and commands.
void* key_of(const void* handle) { return *static_cast<void* const*>(handle); }

Instance instance_of(const void* handle) {
  const std::shared_lock lock(registry().mutex);
  return *registry().instances.at(key_of(handle));
}

// Null if `lockstep capture` has ended, or did not start this process.
Tally* find_tally() {
  static Tally* const found = []() -> Tally* {
    const char* path = std::getenv(tally_variable);
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0) return nullptr;
    const bool fits = lseek(file, 0, SEEK_END) == sizeof(Tally);
    void* mapped = fits ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return mapped == MAP_FAILED ? nullptr : static_cast<Tally*>(mapped);
  }();
  return found;
}

// Takes this layer's link off the loader's chain, and gives it.
template <class Link, class Info>
auto take_link(const Info& info, VkStructureType type) {
  const Link* link = find_in<Link>(info.pNext, type);
  while (link->function != VK_LAYER_LINK_INFO) link = find_in<Link>(link->pNext, type);
  auto*& layer = const_cast<Link*>(link)->u.pLayerInfo;
  return *std::exchange(layer, layer->pNext);
}

// An extension's name comes first, since it is there only if the program has enabled it.
constexpr std::array<std::string_view, 3> suffixes{"KHR", "EXT", ""};

template <class Function, class Find, class Handle>
void load(Function& function, Find find, Handle handle, const std::string& name) {
  for (const std::string_view suffix : suffixes) {
    if (!function) function = reinterpret_cast<Function>(find(handle, (name + std::string(suffix)).c_str()));
  }
}

VkResult create_instance(const VkInstanceCreateInfo* given, Allocator allocator, VkInstance* handle) {
  const auto find = take_link<VkLayerInstanceCreateInfo>(*given, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                        .pfnNextGetInstanceProcAddr;
  // A program for Vulkan 1.0 has no other way to the driver's name and its subgroup size.
  constexpr std::string_view needed = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
  VkInstanceCreateInfo info = *given;
  std::vector extensions(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount);
  if (std::count(extensions.begin(), extensions.end(), needed) == 0) extensions.push_back(needed.data());
  info.ppEnabledExtensionNames = extensions.data();
  info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, allocator, handle);
  if (result != VK_SUCCESS) return result;

  Instance instance{*handle, {.GetInstanceProcAddr = find}};
#define LOCKSTEP_LOAD(name) load(instance.next.name, find, *handle, "vk" #name);
  LOCKSTEP_INSTANCE_FUNCTIONS(LOCKSTEP_LOAD)
#undef LOCKSTEP_LOAD
  const std::unique_lock lock(registry().mutex);
  registry().instances.add(key_of(*handle), instance);
  return result;
}

void destroy_instance(VkInstance handle, Allocator allocator) {
  const Instance instance = instance_of(handle);
  {
    const std::unique_lock lock(registry().mutex);
    registry().instances.erase(key_of(handle));
  }
  instance.next.DestroyInstance(handle, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, Allocator allocator,
                       VkDevice* handle) {
  const Instance instance = instance_of(physical);
  const auto link = take_link<VkLayerDeviceCreateInfo>(*info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  const VkResult result = create(physical, info, allocator, handle);
  if (result != VK_SUCCESS) return result;

  Device device{*handle,
                physical,
                instance.next,
                {.GetDeviceProcAddr = link.pfnNextGetDeviceProcAddr},
                traits_of(instance.next, physical, *info)};
#define LOCKSTEP_LOAD(name) load(device.next.name, link.pfnNextGetDeviceProcAddr, *handle, "vk" #name);
#define LOCKSTEP_LOAD_TYPED(name, ...) LOCKSTEP_LOAD(name)
  LOCKSTEP_DEVICE_FUNCTIONS(LOCKSTEP_LOAD)
  LOCKSTEP_EXTENSION_FUNCTIONS(LOCKSTEP_LOAD_TYPED)
#undef LOCKSTEP_LOAD_TYPED
#undef LOCKSTEP_LOAD
  // It is of an instance extension, which some loaders offer only there.
  load(device.next.SetDebugUtilsObjectName, link.pfnNextGetInstanceProcAddr, instance.handle,
       "vkSetDebugUtilsObjectName");
  if (find_tally()) ++tally().devices;
  const std::unique_lock lock(registry().mutex);
  registry().devices.add(key_of(*handle), std::move(device));
  return result;
}

void destroy_device(VkDevice handle, Allocator allocator) {
  Device& device = device_of(handle);
  const auto destroy = device.next.DestroyDevice;
  {
    const auto lock = lock_objects();
    collect(device, [](const Submission&) { return true; });
    device.command_buffers.clear();
  }
  {
    const std::unique_lock lock(registry().mutex);
    registry().devices.erase(key_of(handle));
  }
  destroy(handle, allocator);
}

PFN_vkVoidFunction device_function(VkDevice handle, const char* name);

// Gives `next` unless the layer has something to put in its place.
PFN_vkVoidFunction intercepted(std::string_view name, PFN_vkVoidFunction next) {
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (name == "vkDestroyDevice") return reinterpret_cast<PFN_vkVoidFunction>(destroy_device);
  if (!next || !find_tally()) return next;
  name.remove_suffix(std::ranges::find_if(suffixes, [&](auto suffix) { return name.ends_with(suffix); })->size());
  for (const auto hooks : {resource_hooks(), descriptor_hooks(), pipeline_hooks(), command_hooks(), queue_hooks()}) {
    if (const auto hook = std::ranges::find(hooks, name, &Hook::name); hook != hooks.end()) return hook->function;
  }
  return next;
}

PFN_vkVoidFunction device_function(VkDevice handle, const char* name) {
  return intercepted(name, device_of(handle).next.GetDeviceProcAddr(handle, name));
}

PFN_vkVoidFunction instance_function(VkInstance handle, const char* wanted) {
  const std::string_view name = wanted;
  if (name == "vkGetInstanceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkDestroyInstance") return reinterpret_cast<PFN_vkVoidFunction>(destroy_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  return intercepted(name, handle ? instance_of(handle).next.GetInstanceProcAddr(handle, wanted) : nullptr);
}

}  // namespace

Tally& tally() { return *find_tally(); }

Device& device_of(const void* handle) {
  const std::shared_lock lock(registry().mutex);
  return *registry().devices.at(key_of(handle));
}

std::unique_lock<std::mutex> lock_objects() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace lockstep::capture::layer

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* interface) {
  constexpr uint32_t version = 2;
  if (interface->loaderLayerInterfaceVersion < version) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = version;
  interface->pfnGetInstanceProcAddr = lockstep::capture::layer::instance_function;
  interface->pfnGetDeviceProcAddr = lockstep::capture::layer::device_function;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
