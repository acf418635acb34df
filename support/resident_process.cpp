#include "support/resident_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "support/children.h"
#include "support/clock.h"

namespace lockstep {
namespace {

// 0 if it cannot be started. LD_PRELOAD cannot hold every path, so the library is passed as an open file.
pid_t spawn_preloaded(std::vector<std::string> words, int socket, const std::string& library) {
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

bool ResidentProcess::start(double seconds) {
  stop();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  std::vector<std::string> words = variables_;
  words.insert(words.end(), {program_, "--help"});  // Which is all that it does if the library does not take hold.
  owner_ = getpid();
  socket_ = ends[0];
  process_ = spawn_preloaded(std::move(words), ends[1], library_);
  close(ends[1]);
  if (process_ != 0) spare_child(process_);
  // Any other answer is from the child of a wrapper, which must see every module.
  if (process_ == 0 || receive(seconds) != process_) stop();
  return is_running();
}

void ResidentProcess::stop() {
  if (is_running()) {
    kill_and_wait(process_);
    stop_sparing_child(process_);
  }
  if (socket_ >= 0) close(socket_);
  process_ = 0;
  socket_ = -1;
}

bool ResidentProcess::is_running() const { return process_ != 0 && owner_ == getpid(); }

std::optional<int> ResidentProcess::ask(std::string_view request, double seconds, std::span<const int> files) const {
  iovec text{const_cast<char*>(request.data()), request.size()};
  msghdr message{.msg_iov = &text, .msg_iovlen = 1};
  std::vector<char> control(CMSG_SPACE(files.size_bytes()));
  if (!files.empty()) {
    const cmsghdr header{.cmsg_len = CMSG_LEN(files.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(control.data(), &header, sizeof header);
    std::memcpy(control.data() + CMSG_LEN(0), files.data(), files.size_bytes());
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  return sendmsg(socket_, &message, MSG_NOSIGNAL) > 0 ? receive(seconds) : std::nullopt;
}

std::optional<int> ResidentProcess::receive(double seconds) const {
  constexpr int tick_milliseconds = 100;
  const double deadline = now() + seconds;
  for (pollfd entry{.fd = socket_, .events = POLLIN}; poll(&entry, 1, tick_milliseconds) <= 0;) {
    if (now() > deadline || state_of(process_).resident_bytes > compiler_memory_limit) return std::nullopt;
  }
  int number = 0;
  return recv(socket_, &number, sizeof number, 0) == sizeof number ? std::optional(number) : std::nullopt;
}

}  // namespace lockstep
