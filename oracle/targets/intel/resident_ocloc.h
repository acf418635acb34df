// An ocloc that stays in memory and takes one command line after another. Loading IGC and faulting in its pages is two
// thirds of the time that a fresh process takes over a small kernel.
//
// ocloc_preload.cpp is the other end. A request is a folder and the arguments, and its answer is ocloc's status.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/resident_process.h"

namespace lockstep::intel {

// It may be copied into forked processes. Each starts its own on first use.
class ResidentOcloc {
 public:
  ResidentOcloc(std::string library, std::string program, std::vector<std::string> variables)
      : process_(std::move(library), std::move(program), std::move(variables)) {}

  // False says nothing about the compiler, and may only mean that this program cannot be kept.
  bool succeeds(const std::string& folder, const std::vector<std::string>& arguments, double seconds);

 private:
  ResidentProcess process_;
  unsigned requests_ = 0;  // That the process has served.
  bool can_start_ = true;
};

}  // namespace lockstep::intel
