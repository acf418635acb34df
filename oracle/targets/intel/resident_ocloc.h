// An ocloc that stays in memory and takes one command line after another. Loading IGC and faulting in its pages is two
// thirds of the time that a fresh process takes over a small kernel.
//
// ocloc_preload.cpp is the other end, on the process's standard input. It sends its process id, and then answers each
// request with ocloc's status. A request is a folder and the arguments, each ended by a zero byte.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::intel {

// It may be copied into forked processes. Each starts its own on first use.
class ResidentOcloc {
 public:
  ResidentOcloc(std::string library, std::string program, std::vector<std::string> variables)
      : library_(std::move(library)), program_(std::move(program)), variables_(std::move(variables)) {}
  ~ResidentOcloc() { stop(); }
  ResidentOcloc(const ResidentOcloc&) = delete;
  ResidentOcloc& operator=(const ResidentOcloc&) = delete;

  // False says nothing about the compiler, and may only mean that this program cannot be kept.
  bool succeeds(const std::string& folder, const std::vector<std::string>& arguments, double seconds);

 private:
  bool start(double seconds);
  void stop();
  std::optional<int> receive(double seconds) const;

  std::string library_, program_;
  std::vector<std::string> variables_;
  pid_t owner_ = 0, process_ = 0;
  int socket_ = -1;
  unsigned requests_ = 0;  // That the process has served.
  bool can_start_ = true;
};

}  // namespace lockstep::intel
