// The files that a command's arguments stand for.
#pragma once

#include <string>
#include <vector>

#include "oracle/formats/load_options.h"

namespace lockstep::cli {

// Each folder is replaced by the tests and shaders below it, sorted. Links are followed. A note says what is left out.
std::vector<std::string> expand_folders(const std::vector<std::string>& paths, const LoadOptions& options);

}  // namespace lockstep::cli
