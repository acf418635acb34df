#include "oracle/targets/intel/resident_ocloc.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "support/children.h"
#include "support/clock.h"
#include "support/tool_time.h"

namespace lockstep::intel {
namespace {

constexpr unsigned most_requests = 256;  // IGC leaks.
constexpr int tick_milliseconds = 100;

// 0 if it cannot be started. LD_PRELOAD cannot hold every path, so the library is passed as an open file.
pid_t spawn(std::vector<std::string> words, int socket, const std::string& library) {
  constexpr int library_file = 9;
  const char* others = std::getenv("LD_PRELOAD");
  words.insert(words.begin(), {"env", "LD_PRELOAD=" + std::string(others ? others : "") + " /proc/self/fd/" +
                                          std::to_string(library_file)});
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, library_file, library.c_str(), O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : 0;
}

}  // namespace

bool ResidentOcloc::succeeds(const std::string& folder, const std::vector<std::string>& arguments, double seconds) {
  if (owner_ != getpid() || requests_ == most_requests) stop();
  if (process_ == 0) can_start_ = can_start_ && start(seconds);
  if (can_start_) {
    std::string request = folder + '\0';
    for (const std::string& argument : arguments) request += argument + '\0';
    const double before = requests_++ == 0 ? 0 : state_of(process_).cpu_seconds;
    const bool is_done = send(socket_, request.data(), request.size(), MSG_NOSIGNAL) > 0 && receive(seconds) == 0;
    count_tool_seconds(state_of(process_).cpu_seconds - before);
    if (is_done) return true;
  }
  stop();  // ocloc goes on after a fault, with whatever is left of its memory.
  return false;
}

bool ResidentOcloc::start(double seconds) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  std::vector<std::string> words = variables_;
  words.insert(words.end(), {program_, "--help"});  // Which is all that it does if the library does not take hold.
  owner_ = getpid();
  socket_ = ends[0];
  process_ = spawn(std::move(words), ends[1], library_);
  close(ends[1]);
  if (process_ == 0) return false;
  spare_child(process_);
  return receive(seconds) == process_;  // Otherwise the program is a wrapper, which must see every module.
}

void ResidentOcloc::stop() {
  if (process_ != 0 && owner_ == getpid()) {
    kill_and_wait(process_);
    stop_sparing_child(process_);
  }
  if (socket_ >= 0) close(socket_);
  process_ = 0;
  socket_ = -1;
  requests_ = 0;
}

std::optional<int> ResidentOcloc::receive(double seconds) const {
  const double deadline = now() + seconds;
  for (pollfd entry{.fd = socket_, .events = POLLIN}; poll(&entry, 1, tick_milliseconds) <= 0;) {
    if (now() > deadline || state_of(process_).resident_bytes > compiler_memory_limit) return std::nullopt;
  }
  int number = 0;
  return recv(socket_, &number, sizeof number, 0) == sizeof number ? std::optional(number) : std::nullopt;
}

}  // namespace lockstep::intel
