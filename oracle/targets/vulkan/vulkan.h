// The target for a Vulkan device, for one that has more to say about how its driver runs.
#pragma once

#include <functional>

#include "oracle/target_kind.h"
#include "oracle/targets/vulkan/driver.h"

namespace lockstep {

// Gives the process that is to run a job, which it may amend.
using DriverRoute = std::function<const vulkan::Driver&(const Program&, const Settings&, vulkan::Job&)>;

// `source` says where the driver came from.
std::unique_ptr<Target> make_device_target(vulkan::DeviceInfo device, std::string source, DriverRoute route);

StageKind kind_of_driver_stage(std::string_view stage);

}  // namespace lockstep
