// What a module needs of a device.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lockstep::vulkan {

// From its capabilities and execution modes, by the names of `DeviceInfo::abilities`. The module must be valid.
std::vector<std::string> required_abilities(std::span<const uint32_t> words);

}  // namespace lockstep::vulkan
