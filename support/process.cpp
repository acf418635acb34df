#include "support/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/clock.h"
#include "support/files.h"

namespace lockstep {
namespace {

constexpr double check_interval = 0.1;  // In seconds.

class Descriptor {
 public:
  Descriptor() = default;
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }
  void reset(int number = -1) {
    if (number_ >= 0) close(number_);
    number_ = number;
  }

 private:
  int number_ = -1;
};

[[noreturn]] void cannot_run(const std::string& program, int error) {
  unsupported(fmt::format("cannot run {}: {}", program, std::strerror(error)));
}

// The input is a file in memory: writing to a pipe would raise SIGPIPE if the program left early.
struct Streams {
  Descriptor input;
  std::array<Descriptor, 2> ours, theirs;  // The ends of the pipes for standard output and standard error.

  bool open(std::string_view text) {
    input.reset(memfd_create("input", MFD_CLOEXEC));
    if (input.get() < 0) return false;
    for (size_t done = 0; done < text.size();) {
      const ssize_t count = pwrite(input.get(), text.data() + done, text.size() - done, static_cast<off_t>(done));
      if (count < 0) return false;
      done += count;
    }
    for (size_t i = 0; i < 2; ++i) {
      std::array<int, 2> ends{};
      if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
      ours[i].reset(ends[0]);
      theirs[i].reset(ends[1]);
    }
    return true;
  }
};

pid_t spawn(const std::vector<std::string>& arguments, Streams& streams) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, streams.input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.theirs[0].get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.theirs[1].get(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(arguments[0], error);
  for (Descriptor& end : streams.theirs) end.reset();
  return child;
}

// Takes what arrives within the time given. Returns whether anything did.
bool collect(Streams& streams, ProcessResult& result, int milliseconds) {
  std::array<pollfd, 2> waiting{{{streams.ours[0].get(), POLLIN, 0}, {streams.ours[1].get(), POLLIN, 0}}};
  if (poll(waiting.data(), waiting.size(), milliseconds) <= 0) return false;
  for (size_t i = 0; i < 2; ++i) {
    if (waiting[i].revents == 0) continue;
    std::array<char, 65536> chunk;
    const ssize_t count = read(waiting[i].fd, chunk.data(), chunk.size());
    std::string& text = i == 0 ? result.out : result.err;
    if (count > 0) {
      text.append(chunk.data(), std::min<size_t>(count, max_file_size - text.size()));
    } else if (count == 0 || errno != EINTR) {
      streams.ours[i].reset();
    }
  }
  return true;
}

struct Process {
  pid_t id = 0, parent = 0;
  uint64_t resident_bytes = 0;
};

std::optional<Process> read_process(pid_t id) {
  Descriptor file;
  file.reset(open(fmt::format("/proc/{}/stat", id).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> line{};
  if (file.get() < 0 || read(file.get(), line.data(), line.size() - 1) <= 0) return std::nullopt;
  // After the name, which may hold anything: the state, the parent, 19 other fields and the resident pages.
  const char* at = std::strrchr(line.data(), ')');
  std::array<uint64_t, 22> fields{};
  for (uint64_t& field : fields) {
    at = at ? std::strchr(at + 1, ' ') : nullptr;
    if (at) field = std::strtoull(at, nullptr, 10);
  }
  return Process{id, static_cast<pid_t>(fields[1]), fields[21] * sysconf(_SC_PAGESIZE)};
}

// A process and its descendants. They stay in our process group, so that Ctrl-C reaches them too.
std::vector<Process> family_of(pid_t root) {
  std::vector<Process> others, family{read_process(root).value_or(Process{root})};
  if (DIR* folder = opendir("/proc")) {
    while (const dirent* entry = readdir(folder)) {
      const pid_t id = std::atoi(entry->d_name);
      if (const auto process = id > 0 && id != root ? read_process(id) : std::nullopt) others.push_back(*process);
    }
    closedir(folder);
  }
  for (size_t i = 0; i < family.size(); ++i) {
    const pid_t parent = family[i].id;
    const auto children =
        std::partition(others.begin(), others.end(), [&](const Process& one) { return one.parent != parent; });
    family.insert(family.end(), children, others.end());
    others.erase(children, others.end());
  }
  return family;
}

void enforce_limits(pid_t child, bool is_late, uint64_t max_resident_bytes, ProcessResult& result) {
  if (!is_late && max_resident_bytes == 0) return;
  const std::vector<Process> family = family_of(child);
  uint64_t resident_bytes = 0;
  for (const Process& one : family) resident_bytes += one.resident_bytes;
  if (!is_late && resident_bytes <= max_resident_bytes) return;
  (is_late ? result.timed_out : result.out_of_memory) = true;
  for (const Process& one : family) kill(one.id, SIGKILL);
}

bool is_executable(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string ProcessResult::ending() const {
  if (timed_out) return "timed out";
  if (out_of_memory) return "ran out of memory";
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", exit_status);
}

std::optional<std::string> find_program(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    return is_executable(std::string(name)) ? std::optional(std::string(name)) : std::nullopt;
  }
  const char* variable = std::getenv("PATH");
  std::string_view folders = variable ? variable : "/usr/bin:/bin";
  while (!folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    std::string path = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && is_executable(path)) return path;
    folders.remove_prefix(std::min(folders.size(), folder.size() + 1));
  }
  return std::nullopt;
}

Result<ProcessResult> run_process(const std::vector<std::string>& arguments, double seconds, std::string_view input,
                                  uint64_t max_resident_bytes) {
  LOCKSTEP_CHECK(!arguments.empty());
  return guarded([&] {
    Streams streams;
    if (!streams.open(input)) cannot_run(arguments[0], errno);
    const pid_t child = spawn(arguments, streams);
    const double deadline = now() + seconds;
    double next_check = std::min(now() + check_interval, deadline);
    ProcessResult result;
    int status = 0;
    // The end of the pipes says nothing: the program may close them early, or leave them to a child of its own.
    while (waitpid(child, &status, WNOHANG) == 0) {
      if (now() >= next_check && !result.timed_out && !result.out_of_memory) {
        enforce_limits(child, now() >= deadline, max_resident_bytes, result);
        next_check = std::min(now() + check_interval, deadline);
      }
      const bool listening = streams.ours[0].get() >= 0 || streams.ours[1].get() >= 0;
      collect(streams, result, listening ? 20 : 1);
    }
    const double drained_by = now() + 1;
    while (collect(streams, result, 0) && now() < drained_by) {
    }
    if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
    if (WIFEXITED(status)) result.exit_status = WEXITSTATUS(status);
    return result;
  });
}

Result<std::vector<std::string>> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return Error{ErrorKind::bad_input, fmt::format("the quote {} is not closed", quote)};
  return words;
}

}  // namespace lockstep
