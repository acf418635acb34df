// What a Vulkan device must offer for each of SPIR-V's capabilities and extensions. The writer declares what these rows
// say, and the Vulkan runner checks it. An ability is a feature, a property or a device extension, by Vulkan's name.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string_view>
#include <vector>

namespace lockstep::spirv {

struct CapabilitySupport {
  spv::Capability capability;
  std::string_view ability;  // Empty if every Vulkan 1.2 device has it. Alternatives are joined by " or ".

  // What a module of SPIR-V 1.3 declares with it, and what AmberScript then asks for.
  std::string_view spirv_extension, device_extension;
  std::optional<std::string_view> feature_prefix;  // None if AmberScript has no name for the ability.
};

const CapabilitySupport* support_for(spv::Capability capability);  // Null if the runner cannot enable it.

// Empty if every Vulkan 1.2 device takes the extension. None if the runner cannot enable it.
std::optional<std::string_view> ability_for_extension(std::string_view name);

// No device takes SPV_KHR_no_integer_wrap_decoration, although its decorations are in SPIR-V 1.4. Gives the same valid
// module without the extension, in a version that has them. One that would not be valid there comes back as it is.
std::vector<uint32_t> without_no_wrap_extension(std::span<const uint32_t> words);

// The same valid module with its scalar types and literal scalar constants ahead of all other declarations, if it has
// operations on specialization constants. The validation layers fold those into vectors of constants that the module
// already has, and reject their own result if one of these is declared further down.
std::vector<uint32_t> with_scalars_first(std::span<const uint32_t> words);

}  // namespace lockstep::spirv
