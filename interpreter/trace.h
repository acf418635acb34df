// Makes a run one for debugging: it says what it executes, and makes checks that cost too much for a campaign.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

class Trace {
 public:
  std::function<void(std::string_view line)> print;  // If set, it is given each instruction with its mask and results.
  std::vector<std::string> warnings;
  std::set<std::string> forms;  // The opcodes and messages that the EU simulator has reached.
};

}  // namespace lockstep
