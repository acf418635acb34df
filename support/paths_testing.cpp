#include "support/paths_testing.h"

#include <algorithm>
#include <filesystem>

namespace lockstep::testing {

std::string source_path(std::string_view relative) { return LOCKSTEP_SOURCE_DIR "/" + std::string(relative); }
std::string build_path(std::string_view relative) { return LOCKSTEP_BINARY_DIR "/" + std::string(relative); }

std::vector<std::string> source_files(std::string_view folder, std::string_view suffix) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (entry.is_regular_file() && entry.path().string().ends_with(suffix)) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace lockstep::testing
