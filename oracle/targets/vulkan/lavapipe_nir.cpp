#include "oracle/targets/vulkan/lavapipe_nir.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "oracle/check.h"
#include "support/files.h"
#include "support/worker.h"

namespace lockstep {

std::string nir_from_lavapipe(const TargetOptions& driver, const Test& test) {
  const TemporaryFolder folder;
  const std::string path = folder.file("mesa.log");
  Worker worker([&](std::string_view /*request*/, Activity& /*activity*/) {
    setenv("LP_DEBUG", "cs,fs", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(file, stream);
    const auto target = make_target("vulkan:" + driver.argument, {}, driver.tool, driver.timeout).or_throw();
    return check(test, *target, {.investigate = false}).message;
  });
  worker.call("", driver.timeout, {.after_interrupt = never});

  // Each shader is printed once for every variant of it, among other things.
  const Result<std::string> written = read_file(path);
  const std::string log = written ? '\n' + *written : "";
  constexpr std::string_view opening = "\nshader: ", closing = "\n}\n";
  std::string nir;
  for (size_t at = log.find(opening); at != std::string::npos;) {
    const size_t next = log.find(opening, at + 1), end = log.rfind(closing, next);
    const std::string shader =
        end != std::string::npos && end > at ? log.substr(at + 1, end + closing.size() - at - 1) : "";
    if (nir.find(shader) == std::string::npos) nir += shader;
    at = next;
  }
  return nir;
}

}  // namespace lockstep
