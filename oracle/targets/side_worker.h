// A worker for an object that is itself copied into forked processes. Each process gets its own on first use.
#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

#include "support/tool_time.h"
#include "support/worker.h"

namespace lockstep {

class SideWorker {
 public:
  explicit SideWorker(Worker::Handler handler) : handler_(std::move(handler)) {}
  ~SideWorker() { disown_inherited(); }
  SideWorker(const SideWorker&) = delete;
  SideWorker& operator=(const SideWorker&) = delete;

  Reply call(std::string_view request, double timeout) {
    disown_inherited();
    if (!worker_) worker_ = std::make_unique<Worker>(std::bind_front(&SideWorker::answer, this));
    const std::string with_role = static_cast<char>(current_role()) + std::string(request);
    // Ctrl-C is for the caller's own parent to act on. Giving up here would look like a crash of the tool.
    return worker_->call(with_role, timeout, {.after_interrupt = never}).value();
  }

  // The same for a test. It throws `NoVerdict` if the work failed through no fault of the compiler.
  Reply run(std::string_view request, double timeout) {
    Reply reply = call(request, timeout);
    if (reply.end == Reply::End::failed) throw NoVerdict(reply.text);
    return reply;
  }

  void stop() {
    disown_inherited();
    worker_.reset();
  }

 private:
  std::string answer(std::string_view with_role, Activity& activity) const {
    const InRole role(static_cast<ToolRole>(with_role[0]));
    const ToolTimer timer(ToolTimer::Work::library);
    return handler_(with_role.substr(1), activity);
  }

  // After a fork the worker is still the parent's, and destroying it here would kill it.
  void disown_inherited() {
    if (std::exchange(owner_, getpid()) != getpid()) inherited_ = worker_.release();
  }

  Worker::Handler handler_;
  std::unique_ptr<Worker> worker_;
  const Worker* inherited_ = nullptr;
  pid_t owner_ = 0;
};

}  // namespace lockstep
