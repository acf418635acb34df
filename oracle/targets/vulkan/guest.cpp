#include "oracle/targets/vulkan/guest.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "oracle/targets/tool_process.h"
#include "oracle/targets/vulkan/driver_libraries.h"
#include "support/process.h"

namespace lockstep::vulkan {
namespace {

// A loader starts only machine code, and what that starts in turn gets the system's libraries.
std::vector<std::string> fit_for(const std::string& driver, const std::vector<std::string>& arguments) {
  const std::optional<std::string> loader = own_loader_of(driver), program = find_program(arguments[0]);
  if (!loader || !program || !runs_under(*loader)) return arguments;
  if (is_script(*program)) {
    unsupported(fmt::format("{} is a script, but {} needs its own C library; name the program that uses Vulkan",
                            *program, driver));
  }
  return under_loader(*loader, *program, arguments);
}

}  // namespace

pid_t start_guest(const std::vector<std::string>& arguments, const std::string& driver) {
  std::vector<std::string> words = fit_for(driver, arguments);
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, the exit status would be lost.
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ); error != 0) {
    reject(fmt::format("cannot run {}: {}", words[0], std::strerror(error)));
  }
  return child;
}

int status_as_in_a_shell(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace lockstep::vulkan
