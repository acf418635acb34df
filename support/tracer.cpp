#include "support/tracer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <set>

#include "support/clock.h"
#include "support/stack.h"
#include "support/worker.h"

namespace lockstep {
namespace {

[[noreturn]] void become_traced(const std::vector<std::string>& arguments) {
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  // A sanitizer would end the program with an ordinary status, and its search for leaks cannot run under a tracer.
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS"}) {
    const char* given = std::getenv(name);
    setenv(name, fmt::format("{}:abort_on_error=1:detect_leaks=0:symbolize=0", given ? given : "").c_str(), 1);
  }
  std::vector<char*> words;
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execvp(words[0], words.data());
  _exit(0);
}

// A signal that kill(1) sent says nothing about the code that it met.
bool has_faulted(pid_t thread, int signal) {
  siginfo_t info{};
  return is_fault_signal(signal) && ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info) == 0 && info.si_code != SI_USER;
}

std::string follow(pid_t child, WhichFault which) {
  constexpr long options =
      PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  std::set<pid_t> seen;
  std::string stack;
  for (;;) {
    int status = 0;
    const pid_t thread = waitpid(-1, &status, __WALL);
    if (thread < 0 && errno == EINTR) continue;
    if (thread < 0 || (WIFSIGNALED(status) && !stack.empty())) return stack;
    if (!WIFSTOPPED(status)) {
      if (thread == child) return status == 0 ? "" : stack;
      continue;
    }
    const bool is_first_stop = seen.insert(thread).second, is_event = status >> 16 != 0;
    if (is_first_stop) ptrace(PTRACE_SETOPTIONS, thread, nullptr, options);
    const int signal = is_first_stop || is_event ? 0 : WSTOPSIG(status);
    if ((which == WhichFault::last || stack.empty()) && has_faulted(thread, signal)) stack = stack_of_traced(thread);
    ptrace(PTRACE_CONT, thread, nullptr, long{signal});
  }
}

}  // namespace

// The tracer is a worker, so that it waits for no other children, and all that it started ends with it.
std::string trace_crash(const std::vector<std::string>& arguments, double seconds, WhichFault which) {
  Worker tracer([&](std::string_view /*request*/, Activity& activity) {
    activity.enter("unwinder");
    const pid_t child = fork();
    if (child == 0) become_traced(arguments);
    return child < 0 ? std::string() : follow(child, which);
  });
  const std::optional<Reply> reply = tracer.call("", seconds, {now() + seconds, never});
  return reply && reply->answered() ? reply->text : "";
}

}  // namespace lockstep
