// Adds up the CPU time that outside programs and libraries take, over this process and all that it forks.
#pragma once

#include <cstdint>

namespace lockstep {

// What an outside program is being run as. Setting up and second opinions have no role, and are not counted.
enum class ToolRole : uint8_t {
  none,
  compiler,   // The one under test.
  way_back,   // It turns a translator's text into SPIR-V again.
  validator,  // A program. The linked library is a part of lockstep.
  count
};

ToolRole current_role();
ToolRole role_within_test(ToolRole role);  // That role, or none if there is none now.
double seconds_in(ToolRole role);
void count_tool_seconds(double seconds);  // For the current role.

// The role of what this process runs during a scope.
class InRole {
 public:
  explicit InRole(ToolRole role);
  ~InRole();
  InRole(const InRole&) = delete;
  InRole& operator=(const InRole&) = delete;

 private:
  ToolRole before_;
};

// Counts the CPU time of a scope for the current role.
class ToolTimer {
 public:
  enum class Work : uint8_t {
    programs,  // Those that end in the scope.
    library,   // The same, and this process too.
    our_own,   // This thread works for lockstep in the midst of a library's time, which gets so much less.
  };
  explicit ToolTimer(Work work);
  ~ToolTimer();
  ToolTimer(const ToolTimer&) = delete;
  ToolTimer& operator=(const ToolTimer&) = delete;

 private:
  Work work_;
  double start_;
};

}  // namespace lockstep
