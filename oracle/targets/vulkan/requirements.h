// What a shader needs of a device, by the names of `DeviceInfo::abilities`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::vulkan {

// From what a valid module declares. A capability or an extension that the runner cannot enable stands for itself.
std::vector<std::string> required_abilities(std::span<const uint32_t> words);

// From what the shader does. `words` is its SPIR-V.
std::vector<std::string> required_abilities(const ir::Module& module, std::span<const uint32_t> words);

}  // namespace lockstep::vulkan
