#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "oracle/targets/vulkan/api.h"
#include "support/files.h"

namespace lockstep::vulkan {
namespace {

std::string name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_DEVICE_LOST: return "device lost";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no compatible driver";
    default: return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

// The loader takes only ICD files, so a bare library gets one.
std::string icd_file_for(const std::string& driver, const TemporaryFolder& folder) {
  if (driver.ends_with(".json")) return driver;
  std::string escaped = driver.find('/') == std::string::npos ? "./" : "";
  if (char* whole = realpath(driver.c_str(), nullptr)) {
    escaped.clear();
    for (const char* c = whole; *c; ++c) escaped.append(*c == '"' || *c == '\\' ? "\\" : "").push_back(*c);
    std::free(whole);
  }
  write_file(
      folder.file("icd.json"),
      fmt::format(R"({{"file_format_version": "1.0.0", "ICD": {{"library_path": "{}", "api_version": "1.3.0"}}}})",
                  escaped))
      .or_throw();
  return folder.file("icd.json");
}

// The loader keeps to itself why it passed over a library.
std::string why_it_does_not_load(const std::string& driver) {
  const std::string path = driver.find('/') == std::string::npos ? "./" + driver : driver;
  if (driver.ends_with(".json") || dlopen(path.c_str(), RTLD_NOW)) return "";
  const std::string why = dlerror();
  if (why.find("not found") == std::string::npos) return ": " + why;
  return fmt::format(
      ": {}. It needs newer libraries: unpack them into its folder, with the C library and its loader, as ci/newest "
      "does. lockstep can use only one such folder at a time",
      why);
}

}  // namespace

CallFailed::CallFailed(const char* call, VkResult code)
    : std::runtime_error(fmt::format("{} failed: {}", call, name_of(code))), result(code) {}

void select_driver(const std::string& driver, const TemporaryFolder& folder) {
  if (!driver.empty()) {
    const std::string icd = icd_file_for(driver, folder);
    for (const char* variable : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) setenv(variable, icd.c_str(), 1);
  }
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);  // A cache would hide the compiler and fill the disk.
  setenv("NODEVICE_SELECT", "1", 0);               // Mesa's layer that reorders devices, and needs a display to.
}

Instance::Instance(const std::string& driver) {
  const TemporaryFolder folder;
  select_driver(driver, folder);
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW);
  if (!loader) unsupported("the Vulkan loader is missing; install the package libvulkan1");
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "lockstep", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &instance) ==
      VK_SUCCESS) {
#define LOCKSTEP_FIND(name) name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
    LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_FIND)
#undef LOCKSTEP_FIND
    uint32_t count = 64;
    devices.resize(count);
    if (EnumeratePhysicalDevices(instance, &count, devices.data()) < 0) count = 0;
    devices.resize(count);
  }
  std::erase_if(devices, [&](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties;
    GetPhysicalDeviceProperties(device, &properties);
    return properties.apiVersion < VK_API_VERSION_1_2;
  });
  if (!devices.empty()) return;
  unsupported(
      driver.empty()
          ? "there is no Vulkan 1.2 device; the package mesa-vulkan-drivers has lavapipe, which needs no GPU"
          : fmt::format("{}: no Vulkan 1.2 device can be loaded from it{}", driver, why_it_does_not_load(driver)));
}

}  // namespace lockstep::vulkan
