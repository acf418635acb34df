// How the DEVICE of vulkan:DEVICE and opencl:DEVICE chooses one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// `choice` is a number, or a part of a name. Empty: the first. If there is none, it is `unsupported`.
size_t index_of_name(std::string_view api, const std::vector<std::string>& names, const std::string& choice);

template <class DeviceInfo>
size_t index_of_device(std::string_view api, const std::vector<DeviceInfo>& devices, const std::string& choice) {
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceInfo& device : devices) names.push_back(device.name + ", " + device.driver);
  return index_of_name(api, names, choice);
}

}  // namespace lockstep
