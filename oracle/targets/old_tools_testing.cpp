#include "oracle/targets/old_tools_testing.h"

#include "support/process.h"
#include "support/skip_testing.h"

namespace lockstep::testing {

std::string old_spirv_opt() {
  const auto path = find_program("spirv-opt");
  // That release prints its version on the standard error.
  const bool is_old = path && run_process({*path, "--version"}, 60).or_throw().err.find("v2023.1") != std::string::npos;
  if (!is_old) skip_test("this needs a bug of spirv-opt 2023.1, which is Debian 12's");
  return *path;
}

}  // namespace lockstep::testing
