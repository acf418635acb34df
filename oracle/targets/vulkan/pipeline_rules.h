// Vulkan's rules on how shaders, descriptors and vertices fit together. The interpreter minds a misfit only when it
// executes an access, but a driver may do anything with such a pipeline.
#pragma once

#include "oracle/targets/vulkan/driver.h"

namespace lockstep::vulkan {

struct Shader {
  const ir::Module& module;
  std::span<const uint32_t> words;
};

bool fits(const ir::VariableData& variable, const graphics::View& view);  // In kind, shape and format.

// Calls a launch that breaks a rule `unsupported`, by name. Notes in the job what the shader needs of the layout and of
// formats.
void fit_to_launch(const Shader& shader, const Launch& launch, const DeviceInfo& device, Job& job);

void require_valid_draw(const Shader& vertex, const Shader& fragment, const Launch& launch, const DeviceInfo& device);

}  // namespace lockstep::vulkan
