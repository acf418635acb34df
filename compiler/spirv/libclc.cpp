#include "compiler/spirv/libclc.h"

#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "support/files.h"

namespace lockstep::spirv {

Result<std::string> find_libclc() {
  std::vector<std::string> places{program_folder() + "/../share/lockstep/libclc.spv", LOCKSTEP_LIBCLC_PLACES};
  std::string remedy = "install it (Debian: libclc-N), or set LOCKSTEP_LIBCLC to its spirv64-mesa3d-.spv";
  if (const char* chosen = std::getenv("LOCKSTEP_LIBCLC"); chosen && *chosen) {
    places = {chosen};
    remedy = "LOCKSTEP_LIBCLC names " + places[0] + ", which cannot be read";
  }
  for (const std::string& path : places) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return Error{ErrorKind::unsupported, "OpenCL's built-ins need libclc; " + remedy};
}

}  // namespace lockstep::spirv
