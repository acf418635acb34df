// A driver need not check its limits, and may do anything beyond them. So the runner does.
#pragma once

#include "oracle/targets/vulkan/driver.h"

namespace lockstep::vulkan {

// Both call what exceeds a limit `unsupported`, by the limit's name in Vulkan.
void require_within(const Limits& limits, const ir::Module& shader);
void require_within(const Limits& limits, const Job& job);

}  // namespace lockstep::vulkan
