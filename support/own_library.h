// The libraries that lockstep loads into other programs: Vulkan programs, drivers and ocloc.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

#include "support/program_path.h"
#include "support/result.h"

namespace lockstep {

// It lies under lib once installed, and beside the program in a build.
inline Result<std::string> own_library(const std::string& name) {
  const std::string ours = std::filesystem::path(program_path()).parent_path();
  for (const std::string& library : {ours + "/../lib/lockstep/" + name, ours + '/' + name}) {
    if (access(library.c_str(), R_OK) == 0) return library;
  }
  return Error{ErrorKind::unsupported, ours + '/' + name + " is missing; the build puts it there"};
}

}  // namespace lockstep
