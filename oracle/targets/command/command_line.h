// The user's command: the programs to run, and what a target says of them.
#pragma once

#include "oracle/targets/spirv_tool.h"

namespace lockstep::command {

inline constexpr std::string_view glsl_input = "{in.glsl}", wgsl_file = "{mid.wgsl}";

bool takes_glsl(std::string_view command);
Result<Steps> steps_of(std::string_view command);  // The word && parts them. None is empty.

struct CommandLine {
  explicit CommandLine(const TargetOptions& options);
  TargetLimits narrowed(TargetLimits limits) const;

  Steps steps;
  double timeout;
  bool passes_through_wgsl;
  std::string name, description;
  Validator::Choice validator;
};

}  // namespace lockstep::command
