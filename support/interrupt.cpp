#include "support/interrupt.h"

#include <atomic>
#include <csignal>

#include "support/housekeeper.h"
#include "support/shared_memory.h"

namespace lockstep {
namespace {

SharedMemory<std::atomic<double>> interrupted_at;  // 0: not yet.

void on_signal(int number) {
  // timeout(1) signals a process and then its group, so two signals in quick succession are one request.
  constexpr double seconds_between_requests = 1;
  if (!interrupted()) {
    interrupted_at->store(now());
  } else if (now() - interrupted_at->load() > seconds_between_requests) {
    end_by_signal(number);
  }
}

}  // namespace

InterruptGuard::InterruptGuard()
    : previous_interrupt_(std::signal(SIGINT, on_signal)), previous_terminate_(std::signal(SIGTERM, on_signal)) {}

InterruptGuard::~InterruptGuard() {
  std::signal(SIGINT, previous_interrupt_);
  std::signal(SIGTERM, previous_terminate_);
  interrupted_at->store(0);
}

bool Deadline::passed() const {
  const double interrupt = interrupted_at->load();
  return now() >= at || (interrupt != 0 && now() >= interrupt + after_interrupt);
}

}  // namespace lockstep
