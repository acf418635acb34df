#include "reports/findings/paths.h"

#include <fmt/format.h>

#include <filesystem>

namespace lockstep {

namespace fs = std::filesystem;

bool path_exists(const std::string& path) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(path, unknown));
}

Result<Done> make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return Error{.message = fmt::format("{}: cannot create: {}", path, error.message())};
  return Done{};
}

std::string folder_of(const std::string& file) {
  const std::string folder = fs::path(file).parent_path();
  return folder.empty() ? "." : folder;
}

std::string canonical_path(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : canonical.native();
}

std::string relative_path(const std::string& path, const std::string& from_folder) {
  const std::string relative = fs::path(canonical_path(path)).lexically_relative(canonical_path(from_folder));
  return relative.empty() ? path : relative;
}

}  // namespace lockstep
