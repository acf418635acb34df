#include "support/tool_time.h"

#include <sys/resource.h>

#include <array>
#include <atomic>
#include <utility>

#include "support/clock.h"
#include "support/shared_memory.h"

namespace lockstep {
namespace {

SharedMemory<std::array<std::atomic<double>, static_cast<size_t>(ToolRole::count)>> seconds_by_role;
ToolRole role_of_this_process = ToolRole::none;

double seconds_of_ended_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

double reading_for(ToolTimer::Work work) {
  if (work == ToolTimer::Work::our_own) return -seconds_on(CLOCK_THREAD_CPUTIME_ID);
  return seconds_of_ended_children() + (work == ToolTimer::Work::library ? seconds_on(CLOCK_PROCESS_CPUTIME_ID) : 0);
}

}  // namespace

ToolRole current_role() { return role_of_this_process; }

ToolRole role_within_test(ToolRole role) { return current_role() == ToolRole::none ? ToolRole::none : role; }

double seconds_in(ToolRole role) { return (*seconds_by_role)[static_cast<size_t>(role)]; }

void count_tool_seconds(double seconds) { (*seconds_by_role)[static_cast<size_t>(current_role())] += seconds; }

InRole::InRole(ToolRole role) : before_(std::exchange(role_of_this_process, role)) {}

InRole::~InRole() { role_of_this_process = before_; }

ToolTimer::ToolTimer(Work work) : work_(work), start_(reading_for(work)) {}

ToolTimer::~ToolTimer() { count_tool_seconds(reading_for(work_) - start_); }

}  // namespace lockstep
