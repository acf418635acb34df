#include "support/children.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <span>
#include <sstream>

#include "support/files.h"

namespace lockstep {
namespace {

bool adopts = false;
// Children from before this program started in its process, as for the shell's `> >(tee log)`.
std::vector<pid_t> inherited;
std::vector<pid_t> spared;

constexpr const char* own_children = "/proc/thread-self/children";

// `path` is a thread's `children` file. This allocates nothing, so that a signal handler can use it.
template <class Visit>
void for_each_child(const char* path, Visit visit) {
  std::array<char, 16384> text;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  const char* const end = text.data() + std::max<ssize_t>(size, 0);
  for (const char* at = text.data(); at < end;) {
    pid_t child = 0;
    const char* const after = std::from_chars(at, end, child).ptr;
    if (after != end && child > 0) visit(child);  // A space follows each whole number.
    at = after + 1;
  }
}

// Each child that ends leaves its own children to us, so this goes on until there are none.
void end_children(std::span<const pid_t> survivors) {
  for (bool found = true; found;) {
    found = false;
    for_each_child(own_children, [&](pid_t child) {
      if (std::ranges::count(survivors, child) != 0 || std::ranges::count(inherited, child) != 0) return;
      found |= kill_and_wait(child);
    });
  }
}

// `folder` is that of a process or of a thread under /proc.
ProcessState state_in(const std::string& folder, pid_t id) {
  const Result<std::string> line = read_file(folder + "/stat");
  if (!line || line->empty()) return {id};
  // The name may hold anything, so the fields are counted from its end. Their numbers are those of proc(5).
  std::istringstream rest(line->substr(line->rfind(')') + 1));
  char state = 0;
  rest >> state;
  std::array<int64_t, 25> fields{};
  for (size_t number = 4; number < fields.size(); ++number) rest >> fields[number];
  const int64_t ticks = fields[14] + fields[15] + fields[16] + fields[17];
  return {.id = id,
          .is_asleep = state == 'S' || state == 'Z',
          .is_runnable = state == 'R',
          .cpu_seconds = static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)),
          .resident_bytes = static_cast<uint64_t>(fields[24] * sysconf(_SC_PAGESIZE))};
}

}  // namespace

ProcessState state_of(pid_t id) { return state_in(fmt::format("/proc/{}", id), id); }

std::vector<ProcessState> family_of(pid_t root) {
  std::vector<ProcessState> family{state_of(root)};
  for (size_t i = 0; i < family.size(); ++i) {
    std::error_code gone;
    std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", family[i].id), gone);
    for (; !gone && thread != std::filesystem::directory_iterator(); thread.increment(gone)) {
      const ProcessState of_thread = state_in(thread->path(), family[i].id);
      family[i].is_runnable |= of_thread.is_runnable;
      family[i].is_asleep &= !of_thread.is_runnable;
      for_each_child((thread->path() / "children").c_str(), [&](pid_t child) { family.push_back(state_of(child)); });
    }
  }
  return family;
}

ProcessState total_of(const std::vector<ProcessState>& family) {
  ProcessState total{.is_asleep = true};
  for (const ProcessState& one : family) {
    total.is_asleep &= one.is_asleep;
    total.is_runnable |= one.is_runnable;
    total.cpu_seconds += one.cpu_seconds;
    total.resident_bytes += one.resident_bytes;
  }
  return total;
}

bool kill_and_wait(pid_t child) {
  if (kill(child, SIGKILL) != 0) return false;
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return true;
}

void adopt_orphans(bool on) {
  prctl(PR_SET_CHILD_SUBREAPER, on ? 1 : 0);
  adopts = on;
  spared.clear();
  inherited.clear();
  for_each_child(own_children, [](pid_t child) { inherited.push_back(child); });
}

void spare_child(pid_t child) { spared.push_back(child); }

void stop_sparing_child(pid_t child) { std::erase(spared, child); }

void end_strays() {
  if (adopts) end_children(spared);
}

void end_children_except(pid_t survivor) { end_children({&survivor, 1}); }

bool is_sent_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

bool is_memory_limited() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    // Drivers and sanitizers reserve far more than they use, so any limit on that can be too low.
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) return true;
  }
  const Result<std::string> of_container = read_file("/sys/fs/cgroup/memory.max");
  uint64_t bytes = UINT64_MAX;  // It stays so if the file says "max".
  if (of_container) std::from_chars(of_container->data(), of_container->data() + of_container->size(), bytes);
  return bytes <= compiler_memory_limit;
}

}  // namespace lockstep
