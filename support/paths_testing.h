// Where a test finds its data and the program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::testing {

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

// The files below a folder of the source tree whose names end in `suffix`, sorted, as full paths.
std::vector<std::string> source_files(std::string_view folder, std::string_view suffix);

}  // namespace lockstep::testing
