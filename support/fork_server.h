// Starts a program that is run many times by copying a process that waits just before its `main`. Loading and linking
// are two thirds of the time that spirv-opt takes over a small module.
//
// Each run is still a process of its own, and a child of the caller. It has the folder and the environment that the
// caller had when the server started. A program that cannot be held, or whose copies do not see their arguments, is
// started in the usual way.
#pragma once

#include <string>
#include <vector>

#include "support/process.h"
#include "support/resident_process.h"

namespace lockstep {

// It may be copied into forked processes. Each starts its own server.
class ForkServer {
 public:
  // `program` is machine code that knows --version. `library` is liblockstep_fork.so.
  ForkServer(std::string library, const std::string& program);

  pid_t start(const std::vector<std::string>& arguments, const StandardStreams& streams);  // A `Starter`.

 private:
  pid_t copy(const std::vector<std::string>& arguments, const StandardStreams& streams);
  bool copies_answer_alike();

  std::string program_;
  ResidentProcess server_;
  pid_t counting_for_ = 0;
  unsigned runs_ = 0;  // In that process.
  bool is_of_use_ = true;
};

}  // namespace lockstep
