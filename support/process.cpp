#include "support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/children.h"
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
  Descriptor ending;                       // Readable once the program has ended, if the system has such descriptors.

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

pid_t spawn(const std::vector<std::string>& arguments, const StandardStreams& streams) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  // Signals that we ignore would stay ignored in the program.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) sigaddset(&defaults, number);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(arguments[0], error);
  return child;
}

pid_t start_on(Streams& streams, const std::vector<std::string>& arguments, const Starter& starter) {
  const StandardStreams theirs{streams.input.get(), streams.theirs[0].get(), streams.theirs[1].get()};
  pid_t child = starter ? starter(arguments, theirs) : 0;
  if (child == 0) child = spawn(arguments, theirs);
  for (Descriptor& end : streams.theirs) end.reset();
  streams.ending.reset(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  return child;
}

// Takes what arrives within the time given. Returns whether anything did.
bool collect(Streams& streams, ProcessResult& result, int milliseconds) {
  std::array<pollfd, 3> waiting{
      {{streams.ours[0].get(), POLLIN, 0}, {streams.ours[1].get(), POLLIN, 0}, {streams.ending.get(), POLLIN, 0}}};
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

// Holds a program and its descendants to their limits.
class Limits {
 public:
  Limits(pid_t child, double seconds, uint64_t max_resident_bytes)
      : child_(child), seconds_(seconds), max_resident_bytes_(max_resident_bytes) {}

  void enforce(ProcessResult& result) {
    const double elapsed = now() - checked_at_;
    if (elapsed < std::min(check_interval, seconds_ - used_) || result.timed_out || result.out_of_memory) return;
    checked_at_ += elapsed;

    const std::vector<ProcessState> family = family_of(child_);
    const ProcessState total = total_of(family);
    const double computed = total.cpu_seconds - std::exchange(cpu_seconds_, total.cpu_seconds);
    const double passed = std::min(elapsed, longest_believable_pause);
    const double least = total.is_runnable ? 0 : passed / waiting_factor;
    used_ += total.is_asleep && computed <= 0 ? passed : std::clamp(computed, least, passed);

    result.timed_out = used_ >= seconds_;
    result.out_of_memory = max_resident_bytes_ != 0 && total.resident_bytes > max_resident_bytes_;
    if (!result.timed_out && !result.out_of_memory) return;
    for (const ProcessState& one : family) kill(one.id, SIGKILL);
  }

 private:
  pid_t child_;
  double seconds_;
  uint64_t max_resident_bytes_;
  double checked_at_ = now();
  double used_ = 0, cpu_seconds_ = 0;
};

bool is_executable(const std::string& path) {
  struct stat status{};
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
                                  uint64_t max_resident_bytes, const Starter& starter) {
  LOCKSTEP_CHECK(!arguments.empty());
  return guarded([&] {
    Streams streams;
    if (!streams.open(input)) cannot_run(arguments[0], errno);
    const pid_t child = start_on(streams, arguments, starter);
    Limits limits(child, seconds, max_resident_bytes);
    ProcessResult result;
    int status = 0;
    // The end of the pipes says nothing: the program may close them early, or leave them to a child of its own.
    while (waitpid(child, &status, WNOHANG) == 0) {
      limits.enforce(result);
      const bool listening = streams.ours[0].get() >= 0 || streams.ours[1].get() >= 0;
      collect(streams, result, listening ? 20 : 1);
    }
    streams.ending.reset();
    const double drained_by = now() + 1;
    while (collect(streams, result, 0) && now() < drained_by) {
    }
    end_strays();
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
