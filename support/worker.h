// Work in forked processes, so that a crash, a hang or a runaway allocation costs one request and has a name.
//
// A worker is forked when it is first needed and again after each death, so its handler sees the parent's memory as
// it was at that moment. The parent must have a single thread.
//
// Each worker leads a process group, so Ctrl-C reaches neither it nor its tools. It dies with its parent, and all that
// it has started dies with it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/activity.h"
#include "support/interrupt.h"
#include "support/shared_memory.h"
#include "support/stack.h"

namespace lockstep {

// Work that could not be done for a reason that says nothing about the compiler under test. `guarded` lets it pass.
struct NoVerdict : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Reply {
  enum class End : uint8_t {
    answered,
    crashed,  // In the compiler under test.
    hung,
    failed,  // For want of memory or disk, say, or by an internal error, which has been logged.
  };
  End end = End::answered;
  std::string text;   // The handler's answer, or else what happened: "killed by signal 6 (Aborted) [stack: ...]".
  std::string stage;  // The last one entered, unless it answered.

  bool answered() const { return end == End::answered; }
};

class Worker {
 public:
  using Handler = std::function<std::string(std::string_view request, Activity& activity)>;

  explicit Worker(Handler handler) : handler_(std::move(handler)) {}
  ~Worker() { stop(); }

  // A stage hangs once it has used `timeout` seconds of CPU time, or has lasted several times as long. Waiting for a
  // processor does not count, so a loaded machine causes no findings. A worker that is killed from outside is replaced,
  // and the request repeated.
  void send(std::string_view request, double timeout);
  bool busy() const { return busy_; }
  std::optional<Reply> take_reply();  // Does not wait.
  void stop();                        // Abandons the request, if there is one.

  // Waits for the reply. None if the deadline came first.
  std::optional<Reply> call(std::string_view request, double timeout, Deadline deadline = {});

  // Returns when one of them may have a reply, and at least every tenth of a second.
  friend void wait_for_any(const std::deque<Worker>& workers);

 private:
  struct Watch {
    uint64_t stages_entered = 0;
    double checked_at = 0;
    double cpu_at_entry = 0, waited = 0;  // Of the current stage.
    double family_cpu = 0;                // Of the worker and its descendants, when it was last asked for.
    double timeout = never, allowance = 0;
  };

  void start();
  [[noreturn]] void serve(pid_t parent);
  Reply answer(std::string_view request);
  void send_request();
  std::optional<Reply> watch();
  double without_queueing(double passed);
  std::optional<Reply> bury();
  Reply end_with(Reply::End end, std::string what);

  Handler handler_;
  SharedMemory<Activity> activity_;
  SharedMemory<CrashNote> crash_;
  pid_t pid_ = 0;
  int socket_ = -1;
  bool busy_ = false;
  std::string request_;
  unsigned attempts_ = 0;
  Watch watch_;
};

void wait_for_any(const std::deque<Worker>& workers);

// In a worker process, ends it as crashed, with `why` for its parent. Anywhere else it returns.
void crash_if_worker(std::string_view why);

unsigned available_cores();  // Those that this process may run on.

// Does `work` for each number below `count` in up to `jobs` workers, and hands on the replies in that order.
void map_in_workers(size_t count, unsigned jobs, double timeout,
                    const std::function<std::string(size_t item, Activity& activity)>& work,
                    const std::function<void(size_t item, const Reply& reply)>& deliver);

}  // namespace lockstep
