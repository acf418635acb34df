// The compilers that ci/newest unpacks. That script describes their folder.
#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep {

inline constexpr std::string_view newest_name = "@newest";  // In place of a tool's path.

// What that name means for a target.
struct NewestBuild {
  std::string_view target, file;
  bool is_driver = false;  // A library that is loaded into a process of ours, and not a program.
};

inline constexpr NewestBuild newest_builds[] = {{"spirv-opt", "bin/spirv-opt"},
                                                {"vulkan", "drivers/lavapipe.so", true},
                                                {"anv", "drivers/anv.so", true},
                                                {"igc", "bin/ocloc"},
                                                {"glslang", "bin/glslang"},
                                                {"spirv-cross", "bin/spirv-cross"},
                                                {"opencl", "drivers/rusticl.so", true}};

// The path that the value of --tool stands for. Any other target than those above gets the value as it is.
Result<std::string> locate_tool(std::string_view target, const std::string& tool);

std::string cache_folder();  // For all that lockstep could fetch or work out again. It may not exist yet.

// The set that is current now, by a path that an update leaves alone. The error says what to run.
Result<std::string> newest_folder();

// `path` as it is, unless it is `newest_name`: then that file of the set, such as "bin/spirv-opt".
Result<std::string> path_or_newest(const std::string& path, std::string_view file);

Result<std::string> newest_package(std::string_view tool);  // Its name and version.

}  // namespace lockstep
