// Starts lockstep again on the libraries that a driver was unpacked with; see oracle/targets/vulkan/driver_libraries.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cli {

// Returns only if the command line names no such driver, or if lockstep cannot run on its libraries. It must come
// before the program makes a file or a process. Errors in the command line are left for its parser.
void restart_for_drivers(const std::vector<std::string>& words);

// The same for a command that learns its target from a file.
void restart_for_tool(std::string_view target, const std::string& tool);

}  // namespace lockstep::cli
