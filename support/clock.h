// Time as plain seconds, on a clock that every process of the machine shares and that never steps back.
#pragma once

#include <ctime>
#include <limits>

namespace lockstep {

inline constexpr double never = std::numeric_limits<double>::infinity();

// For time limits. Work that waits, as for a device or a disk, may take this many times its limit.
inline constexpr double waiting_factor = 6;
// A watcher that was away for longer than this was suspended, and what it watches probably was too.
inline constexpr double longest_believable_pause = 0.5;

inline double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

inline double now() { return seconds_on(CLOCK_MONOTONIC); }

}  // namespace lockstep
