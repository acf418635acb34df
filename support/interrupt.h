// Ctrl-C as a request to finish, which a process and all its workers can see.
#pragma once

#include "support/clock.h"

namespace lockstep {

// While one exists, SIGINT and SIGTERM only make `interrupted` true. Another of them a second later ends the process.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

 private:
  void (*previous_interrupt_)(int);
  void (*previous_terminate_)(int);
};

// When work must end: at a time of `now()`, or some seconds after an interrupt, whichever is earlier.
struct Deadline {
  double at = never;
  double after_interrupt = 0;

  bool passed() const;
};

inline bool interrupted() { return Deadline().passed(); }

}  // namespace lockstep
