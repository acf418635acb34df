#include "oracle/targets/opencl/api.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

namespace lockstep::opencl {
namespace {

// Both common loaders take a folder of ICD files, each of which names a library.
void select_driver(const std::string& driver, const TemporaryFolder& folder) {
  if (!driver.empty()) {
    const std::string library =
        driver.ends_with(".icd") ? read_file(driver).or_throw() : std::filesystem::absolute(driver).string();
    write_file(folder.file("driver.icd"), library).or_throw();
    setenv("OCL_ICD_VENDORS", (folder.path() + '/').c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
  }
  setenv("RUSTICL_ENABLE", "llvmpipe", 0);  // It shows no device that is not named here.
  // A cache would hide the compiler and fill the disk.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
  setenv("POCL_KERNEL_CACHE", "0", 0);
  setenv("POCL_CACHE_DIR", folder.path().c_str(), 0);
}

}  // namespace

Api::Api(const std::string& driver) {
  select_driver(driver, scratch);
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!loader) unsupported("the OpenCL loader is missing; install the package ocl-icd-libopencl1");
#define LOCKSTEP_FIND(name)                                           \
  name = reinterpret_cast<decltype(name)>(dlsym(loader, "cl" #name)); \
  if (!(name)) unsupported("the OpenCL loader lacks cl" #name);
  LOCKSTEP_OPENCL_FUNCTIONS(LOCKSTEP_FIND)
#undef LOCKSTEP_FIND

  constexpr cl_uint most = 64;
  std::vector<cl_platform_id> platforms(most);
  cl_uint count = 0;
  platforms.resize(GetPlatformIDs(most, platforms.data(), &count) == CL_SUCCESS ? std::min(count, most) : 0);
  for (cl_platform_id platform : platforms) {
    std::vector<cl_device_id> own(most);
    own.resize(
        GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most, own.data(), &count) == CL_SUCCESS ? std::min(count, most) : 0);
    for (cl_device_id device : own) {
      const DeviceInfo info = describe(device);
      if (info.takes_spirv() || info.has("cl_khr_spir")) devices.push_back(device);
    }
  }
  if (!devices.empty()) return;
  unsupported(driver.empty()
                  ? "no OpenCL device takes SPIR-V or SPIR; the package pocl-opencl-icd has one that needs no GPU"
                  : fmt::format("{}: no OpenCL device that takes SPIR-V or SPIR can be loaded from it", driver));
}

DeviceInfo Api::describe(cl_device_id device) const {
  const auto text = [&](cl_device_info name) {
    return text_from(
        [&](size_t size, void* to, size_t* needed) { return GetDeviceInfo(device, name, size, to, needed); });
  };
  const auto number = [&]<class Number>(cl_device_info name, Number value) {
    GetDeviceInfo(device, name, sizeof(Number), &value, nullptr);
    return value;
  };
  const auto words = [](const std::string& list) {
    std::istringstream stream(list);
    return std::vector<std::string>(std::istream_iterator<std::string>(stream), {});
  };
  cl_platform_id platform = number(CL_DEVICE_PLATFORM, cl_platform_id());
  const std::string platform_name = text_from([&](size_t size, void* to, size_t* needed) {
    return GetPlatformInfo(platform, CL_PLATFORM_NAME, size, to, needed);
  });
  constexpr cl_device_info half_config = 0x1033;  // Of cl_khr_fp16.
  return {.name = text(CL_DEVICE_NAME),
          .driver = fmt::format("{} {}", platform_name, text(CL_DRIVER_VERSION)),
          .extensions = words(text(CL_DEVICE_EXTENSIONS)),
          .languages = words(text(CL_DEVICE_IL_VERSION)),
          .keeps_half_denormals = (number(half_config, cl_device_fp_config()) & CL_FP_DENORM) != 0,
          .keeps_float_denormals = (number(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config()) & CL_FP_DENORM) != 0,
          .address_bits = number(CL_DEVICE_ADDRESS_BITS, cl_uint())};
}

}  // namespace lockstep::opencl
