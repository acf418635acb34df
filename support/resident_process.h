// Another program that stays in memory, because a preloaded library of ours has taken the place of its own work. The
// library talks to us on the program's standard input, in whole messages. Its first is the id of its process.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep {

// It may be copied into forked processes, where it counts as not running.
class ResidentProcess {
 public:
  // `variables` are NAME=VALUE.
  ResidentProcess(std::string library, std::string program, std::vector<std::string> variables)
      : library_(std::move(library)), program_(std::move(program)), variables_(std::move(variables)) {}
  ~ResidentProcess() { stop(); }
  ResidentProcess(const ResidentProcess&) = delete;
  ResidentProcess& operator=(const ResidentProcess&) = delete;

  bool start(double seconds);  // False if the library does not take hold of that very process.
  void stop();
  bool is_running() const;
  pid_t id() const { return process_; }

  // Sends a request, with copies of these open files, and returns the answer. None if it takes longer than `seconds`,
  // or more memory than a compiler may have, or if the process has ended.
  std::optional<int> ask(std::string_view request, double seconds, std::span<const int> files = {}) const;

 private:
  std::optional<int> receive(double seconds) const;

  std::string library_, program_;
  std::vector<std::string> variables_;
  pid_t owner_ = 0, process_ = 0;
  int socket_ = -1;
};

}  // namespace lockstep
