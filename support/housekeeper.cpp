#include "support/housekeeper.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>

#include "support/children.h"
#include "support/files.h"

namespace lockstep {
namespace {

constexpr std::array fatal_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
constexpr int time_to_sweep = SIGUSR1;

pid_t watched_program = 0, sweeper = 0;
std::optional<TemporaryFolder> scratch;

// Otherwise the first file that we open would get the number of the closed stream, and all that is printed to it.
// Standard output is opened for reading, so that printing results still fails.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

[[noreturn]] void sweep_when_told(const sigset_t& awaited) {
  setsid();  // A signal to the program's process group must not reach it.
  close_range(0, ~0U, 0);
  prctl(PR_SET_NAME, "sweeper");
  prctl(PR_SET_PDEATHSIG, time_to_sweep);
  int received = 0;
  if (getppid() == watched_program) sigwait(&awaited, &received);
  constexpr useconds_t while_workers_end = 200'000;
  if (getppid() != watched_program) usleep(while_workers_end);
  scratch.reset();
  _exit(0);
}

void start_sweeper() {
  sigset_t awaited, all, before;
  sigemptyset(&awaited);
  sigaddset(&awaited, time_to_sweep);
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  sweeper = fork();
  if (sweeper == 0) sweep_when_told(awaited);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  spare_child(sweeper);
}

// A signal that was inherited as ignored, as under nohup, stays so.
void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int number : fatal_signals) {
    const auto previous = std::signal(number, to);
    if (previous != from) std::signal(number, previous);
  }
}

// Processes first, since they may still be writing files.
void tidy_up() {
  end_children_except(sweeper);
  if (sweeper <= 0) return;
  kill(sweeper, time_to_sweep);
  while (waitpid(sweeper, nullptr, 0) < 0 && errno == EINTR) {
  }
  sweeper = 0;
}

}  // namespace

Housekeeper::Housekeeper() {
  fill_closed_streams();
  watched_program = getpid();
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, the kernel would discard exit statuses.
  adopt_orphans(true);
  // If this fails, so will the first command that needs a temporary folder, and it will say why.
  if (guarded([] { return &scratch.emplace(); })) {
    set_scratch_root(scratch->path());
    start_sweeper();
  }
  replace_handlers(SIG_DFL, end_by_signal);
}

Housekeeper::~Housekeeper() {
  tidy_up();
  replace_handlers(end_by_signal, SIG_DFL);
  scratch.reset();
  set_scratch_root("");
  adopt_orphans(false);
  watched_program = 0;
}

void end_by_signal(int number) {
  if (getpid() == watched_program) tidy_up();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace lockstep
