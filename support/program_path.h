// Where the running program is.
#pragma once

#include <sys/auxv.h>

#include <filesystem>
#include <string>

namespace lockstep {

// If the program was started as an argument of its loader, /proc/self/exe is the loader.
inline std::string program_path() {
  const bool is_loaders_argument = getauxval(AT_BASE) == 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds its pointers as numbers.
  const char* path = is_loaders_argument ? reinterpret_cast<const char*>(getauxval(AT_EXECFN)) : "/proc/self/exe";
  std::error_code deleted;
  const std::filesystem::path whole = std::filesystem::canonical(path, deleted);
  return deleted ? path : whole.string();
}

}  // namespace lockstep
