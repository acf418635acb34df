#include "support/worker.h"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

#include "support/children.h"
#include "support/files.h"
#include "support/impatience.h"
#include "support/internal_errors.h"
#include "support/wire.h"

#ifdef LOCKSTEP_COVERAGE
extern "C" {
#include <gcov.h>
}
#endif

namespace lockstep {

static auto fields(Reply& reply) { return std::tie(reply.end, reply.text, reply.stage); }

namespace {

constexpr int tick_milliseconds = 100;
// A test that is heavy for one executor is heavy for the next, so each slow stage extends the limit of later ones.
constexpr double slow_stage_factor = 20;
constexpr unsigned most_attempts = 3;  // Of a request whose worker is killed from outside.

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> receive_exactly(int socket, size_t size) {
  std::string bytes(size, '\0');
  for (size_t have = 0; have < size;) {
    const ssize_t received = recv(socket, bytes.data() + have, size - have, 0);
    if (received == 0 || (received < 0 && errno != EINTR)) return std::nullopt;
    if (received > 0) have += received;
  }
  return bytes;
}

bool send_message(int socket, std::string_view message) { return send_all(socket, wire::pack(std::string(message))); }

// None if the other end is gone.
std::optional<std::string> receive_message(int socket) {
  const auto header = receive_exactly(socket, sizeof(size_t));
  return header ? receive_exactly(socket, wire::unpack<size_t>(*header)) : std::nullopt;
}

bool readable(int socket, int milliseconds) {
  pollfd entry{.fd = socket, .events = POLLIN};
  return poll(&entry, 1, milliseconds) > 0;
}

double cpu_seconds(pid_t pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? seconds_on(clock) : 0;
}

bool has_exited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

// A worker is killed or calls _exit, so gcov's handler at exit never runs. At most the last second's counts are lost.
void save_line_counts() {
#ifdef LOCKSTEP_COVERAGE
  static double saved_at = 0;
  if (now() - saved_at < 1) return;
  __gcov_dump();
  __gcov_reset();
  saved_at = now();
#endif
}

int socket_to_parent = -1;  // If this process is a worker.

void end_with_descendants(int /*signal*/) {
  end_children_except(0);
  kill(0, SIGKILL);
}

}  // namespace

void crash_if_worker(std::string_view why) {
  if (socket_to_parent < 0) return;
  send_message(socket_to_parent, wire::pack(Reply{Reply::End::crashed, std::string(why)}));
  _exit(1);
}

void Worker::start() {
  const auto fail = [] { unsupported(fmt::format("cannot start a worker process: {}", std::strerror(errno))); };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail();
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, the kernel would discard a worker's exit status.
  std::fflush(nullptr);           // Or a target that calls exit() would print our buffered output again.
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) {
    for (int end : ends) close(end);
    fail();
  }
  close(ends[child == 0 ? 0 : 1]);
  socket_ = ends[child == 0 ? 1 : 0];
  if (child == 0) serve(parent);
  setpgid(child, child);  // As the worker does, so that it holds before either of the two goes on.
  spare_child(child);
  pid_ = child;
}

void Worker::serve(pid_t parent) {
  setpgid(0, 0);
  adopt_orphans(true);
  const int parent_died = SIGRTMAX - 1;  // One that no driver takes for itself.
  std::signal(parent_died, end_with_descendants);
  prctl(PR_SET_PDEATHSIG, parent_died);
  if (getppid() != parent) _exit(0);
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  std::signal(SIGTTOU, SIG_IGN);  // It may print although its group is not the terminal's.
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a target prints is not among our results.
  socket_to_parent = socket_;
  activity_->make_current();
  crash_->take_faults_of_this_process();

  while (const auto request = receive_message(socket_)) {
    Reply reply = answer(*request);
    save_line_counts();
    if (!send_message(socket_, wire::pack(std::move(reply)))) break;
  }
  _exit(0);
}

Reply Worker::answer(std::string_view request) {
  try {
    return {.text = handler_(request, *activity_)};
  } catch (const ErrorException& error) {
    return {Reply::End::failed, error.what()};
  } catch (const NoVerdict& reason) {
    return {Reply::End::failed, reason.what()};
  } catch (const std::bad_alloc& exception) {
    if (activity_->is_own_code() || is_memory_limited()) return {Reply::End::failed, "lockstep ran out of memory"};
    return {Reply::End::crashed, exception.what()};
  } catch (const std::exception& exception) {
    return {Reply::End::crashed, exception.what()};
  } catch (...) {  // Unwinding further would run the parent's code in this process.
    return {Reply::End::crashed, "threw an unknown exception"};
  }
}

void Worker::send(std::string_view request, double timeout) {
  LOCKSTEP_CHECK(!busy_);
  if (pid_ != 0 && readable(socket_, 0)) stop();  // It was killed while idle, which is not this request's fault.
  request_ = request;
  attempts_ = 0;
  watch_.timeout = Impatience::shortened(timeout);
  send_request();
}

void Worker::send_request() {
  activity_->enter(OwnStage());
  activity_->work_on(Activity::current() ? Activity::current()->subject() : "");
  if (pid_ == 0) {
    crash_->take_text();  // Of a worker that was stopped as it crashed.
    start();
  }
  watch_ = {.checked_at = now(), .timeout = watch_.timeout};
  busy_ = true;
  ++attempts_;
  send_message(socket_, request_);  // If that fails, `take_reply` finds the worker dead.
}

std::optional<Reply> Worker::take_reply() {
  if (!busy_) return std::nullopt;
  if (!readable(socket_, 0)) return watch();
  const auto message = receive_message(socket_);
  if (!message) return bury();
  busy_ = false;
  auto reply = wire::unpack<Reply>(*message);
  if (reply.answered()) return reply;
  return end_with(reply.end, std::move(reply.text));  // It may be on its way out, and would lose the next request.
}

std::optional<Reply> Worker::watch() {
  constexpr double tick = tick_milliseconds * 1e-3;
  const double elapsed = now() - watch_.checked_at;
  if (elapsed < tick) return std::nullopt;
  watch_.checked_at += elapsed;

  if (has_exited(pid_)) return bury();  // A child of its own may be holding the socket open.
  // Resident memory, since a limit on address space would stop sanitizers and drivers that reserve far more.
  if (state_of(pid_).resident_bytes > compiler_memory_limit) {
    const std::string what = fmt::format("used more than {} GiB of memory", compiler_memory_limit >> 30);
    return activity_->is_own_code() ? end_with(Reply::End::failed, "lockstep " + what)
                                    : end_with(Reply::End::crashed, what);
  }
  const double cpu = cpu_seconds(pid_);
  if (const uint64_t entered = activity_->stages_entered(); entered != watch_.stages_entered) {
    if (watch_.waited > 0)
      watch_.allowance = std::max(watch_.allowance, slow_stage_factor * (cpu - watch_.cpu_at_entry));
    watch_.stages_entered = entered;
    watch_.cpu_at_entry = cpu;
    watch_.waited = 0;
    return std::nullopt;
  }
  const double limit = std::max(watch_.timeout, watch_.allowance), passed = std::min(elapsed, longest_believable_pause);
  watch_.waited += watch_.waited < limit ? passed : without_queueing(passed);  // Few stages need the costly look.
  if (cpu - watch_.cpu_at_entry < limit && watch_.waited < waiting_factor * limit) return std::nullopt;
  return end_with(Reply::End::hung, fmt::format("did not finish within {:.3g} s", limit));
}

// The part of that time in which the worker and its descendants did not just wait for a processor.
double Worker::without_queueing(double passed) {
  const ProcessState total = total_of(family_of(pid_));
  const double computed = total.cpu_seconds - std::exchange(watch_.family_cpu, total.cpu_seconds);
  return total.is_runnable ? std::clamp(computed, 0.0, passed) : passed;
}

Reply Worker::end_with(Reply::End end, std::string what) {
  stop();
  const std::string stage = activity_->stage(), subject = activity_->subject();
  if (end != Reply::End::crashed || !activity_->is_own_code()) return {end, std::move(what), stage};
  const std::string message =
      fmt::format("a worker died in lockstep's own code{}{}: {}", stage.empty() ? "" : ", at the stage ", stage, what);
  note_internal_error(subject.empty() ? message : fmt::format("{}: {}", subject, message));
  return {Reply::End::failed, "internal error: " + message, stage};
}

// Killing a process that has begun to exit leaves its status as it was.
std::optional<Reply> Worker::bury() {
  kill(pid_, SIGKILL);
  siginfo_t info{};
  while (waitid(P_PID, pid_, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  const std::string note = crash_->take_text();
  if (info.si_code == CLD_EXITED) {
    return end_with(Reply::End::crashed, fmt::format("exited with status {}", info.si_status));
  }
  const std::string what = fmt::format("killed by signal {} ({})", info.si_status, strsignal(info.si_status));
  if (!is_sent_from_outside(info.si_status)) return end_with(Reply::End::crashed, what + note);
  if (attempts_ < most_attempts) {
    stop();
    send_request();
    return std::nullopt;
  }
  // To be killed on every attempt is no chance. It is most likely the system's answer to a want of memory.
  if (activity_->is_own_code()) return end_with(Reply::End::failed, "a worker of lockstep was " + what);
  return end_with(Reply::End::crashed, what);
}

void Worker::stop() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  kill_and_wait(pid_);
  stop_sparing_child(pid_);
  end_strays();
  remove_scratch_of(pid_);
  close(socket_);
  pid_ = 0;
  socket_ = -1;
  busy_ = false;
}

std::optional<Reply> Worker::call(std::string_view request, double timeout, Deadline deadline) {
  send(request, timeout);
  while (!deadline.passed()) {
    readable(socket_, tick_milliseconds);
    if (auto reply = take_reply()) return reply;
  }
  stop();
  return std::nullopt;
}

void wait_for_any(const std::deque<Worker>& workers) {
  std::vector<pollfd> sockets;
  for (const Worker& worker : workers) {
    if (worker.busy_) sockets.push_back({.fd = worker.socket_, .events = POLLIN});
  }
  poll(sockets.data(), sockets.size(), tick_milliseconds);
}

unsigned available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<unsigned>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

void map_in_workers(size_t count, unsigned jobs, double timeout,
                    const std::function<std::string(size_t item, Activity& activity)>& work,
                    const std::function<void(size_t item, const Reply& reply)>& deliver) {
  std::deque<Worker> workers;
  while (workers.size() < std::min<size_t>(count, jobs)) {
    workers.emplace_back(
        [&](std::string_view request, Activity& activity) { return work(wire::unpack<size_t>(request), activity); });
  }
  std::vector<size_t> working_on(workers.size());
  std::map<size_t, Reply> early;  // Ahead of their turn.
  for (size_t sent = 0, delivered = 0; delivered < count;) {
    for (size_t i = 0; i < workers.size() && sent < count; ++i) {
      if (workers[i].busy()) continue;
      working_on[i] = sent++;
      workers[i].send(wire::pack(working_on[i]), timeout);
    }
    wait_for_any(workers);
    for (size_t i = 0; i < workers.size(); ++i) {
      if (auto reply = workers[i].take_reply()) early.emplace(working_on[i], std::move(*reply));
    }
    for (; early.contains(delivered); ++delivered) deliver(delivered, early.extract(delivered).mapped());
  }
}

}  // namespace lockstep
