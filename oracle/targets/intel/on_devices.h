// One target for all the devices of a compiler. Each test goes to the device that its settings name.
#pragma once

#include "oracle/target.h"
#include "oracle/targets/intel/platform.h"

namespace lockstep::intel {

// It may call the device `unsupported`.
using TargetForPlatform = std::function<std::unique_ptr<Target>(const Platform&)>;

// `names` are `TargetOptions::devices`. The targets for those are made at once, and the others when a test needs them.
std::unique_ptr<Target> on_devices(const std::vector<std::string>& names, TargetForPlatform make);

// What `Target::settle` records for a test on this platform. The default needs no record.
inline std::string recorded_device(const Platform& platform) {
  return &platform == &platforms().front() ? "" : std::string(platform.name);
}

}  // namespace lockstep::intel
