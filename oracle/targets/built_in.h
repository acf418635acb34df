// The targets that come with lockstep, one file each; docs/targets.md describes them.
#pragma once

#include "oracle/target.h"

namespace lockstep {

Result<std::unique_ptr<Target>> make_self_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_spirv_opt_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_command_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_vulkan_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_anv_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_igc_target(const TargetOptions& options);
Result<std::unique_ptr<Target>> make_legal_rewrites_target(const TargetOptions& options);

}  // namespace lockstep
