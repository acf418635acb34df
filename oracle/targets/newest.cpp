#include "oracle/targets/newest.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "support/files.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

fs::path variable_or(const char* name, const fs::path& otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? fs::path(value) : otherwise;
}

}  // namespace

std::string cache_folder() { return variable_or("XDG_CACHE_HOME", variable_or("HOME", "") / ".cache") / "lockstep"; }

Result<std::string> newest_folder() {
  const fs::path folder = variable_or("LOCKSTEP_NEWEST", cache_folder() + "/newest");
  std::error_code absent;
  const fs::path set = fs::canonical(folder / "current", absent);
  if (!absent) return set.string();
  return Error{ErrorKind::unsupported,
               fmt::format("{}: nothing is unpacked in {}; run ci/newest, from lockstep's sources", newest_name,
                           folder.string())};
}

Result<std::string> path_or_newest(const std::string& path, std::string_view file) {
  if (path != newest_name) return path;
  return guarded([&] {
    std::string found = fmt::format("{}/{}", newest_folder().or_throw(), file);
    if (std::error_code absent; !fs::exists(found, absent))
      unsupported(fmt::format("{}: there is no {}; run ci/newest again, which says what it leaves out", path, found));
    return found;
  });
}

Result<std::string> locate_tool(std::string_view target, const std::string& tool) {
  for (const NewestBuild& build : newest_builds) {
    if (build.target == target) return path_or_newest(tool, build.file);
  }
  return tool;
}

Result<std::string> newest_package(std::string_view tool) {
  return guarded([&] {
    const std::string path = newest_folder().or_throw() + "/versions";
    std::istringstream rows(read_file(path).or_throw());
    for (std::string name, package, version; rows >> name >> package >> version;) {
      if (name == tool) return fmt::format("{} {}", package, version);
    }
    unsupported(fmt::format("{} does not list {}; run ci/newest again", path, tool));
  });
}

}  // namespace lockstep
