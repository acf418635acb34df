#include "support/worker.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "support/process.h"

// <cassert> declares it only where assertions are on.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
extern "C" [[gnu::noreturn]] void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

namespace lockstep {
namespace {

TEST(Workers, ReplyInOrderWhateverHappensToThem) {
  std::vector<std::string> seen;
  map_in_workers(
      5, 3, 0.05,
      [](size_t item, Activity& activity) {
        activity.enter("stage " + std::to_string(item));
        if (item == 0) pause();
        if (item == 1) std::abort();
        if (item == 2) throw std::runtime_error("thrown");
        return std::string(item == 3 ? 1 << 20 : 0, 'x');
      },
      [&](size_t, const Reply& reply) {
        std::string text = reply.text;
        EXPECT_EQ(take_stack(text).empty(), reply.stage != "stage 1");
        seen.push_back(reply.answered() ? std::to_string(text.size()) : reply.stage + ": " + text);
      });
  EXPECT_EQ(seen,
            (std::vector<std::string>{"stage 0: did not finish within 0.05 s", "stage 1: killed by signal 6 (Aborted)",
                                      "stage 2: thrown", "1048576", "0"}));
}

// While it lives, this thread and what it starts share one processor with a process that never rests.
class Crowd {
 public:
  Crowd() {
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    rival_.send("", never);
  }
  ~Crowd() { sched_setaffinity(0, sizeof before_, &before_); }

 private:
  cpu_set_t before_{};
  Worker rival_{[](std::string_view, Activity&) -> std::string {
    for (;;) now();
  }};
};

// It yields to every other process, and its first thread sleeps, as that of a software driver does.
std::string compute_humbly(std::string_view, Activity& activity) {
  activity.enter("compiler");
  std::thread([] {
    const sched_param none{};
    sched_setscheduler(0, SCHED_IDLE, &none);
    for (const double until = now() + 1.5; now() < until;) {
    }
  }).join();
  return "done";
}

TEST(Workers, DoNotHangByWaitingForAProcessor) {
  const Crowd crowd;
  EXPECT_EQ(Worker(compute_humbly).call("", 0.15)->text, "done");
}

TEST(Workers, HangIfADescendantComputesForEver) {
  Worker worker([](std::string_view, Activity& activity) {
    activity.enter("compiler");
    return run_process({"sh", "-c", "while :; do :; done"}, never)->ending();
  });
  EXPECT_EQ(worker.call("", 0.03)->end, Reply::End::hung);
}

TEST(Workers, SayWhichAssertionFailedAndWhere) {
  Worker worker([](std::string_view, Activity& activity) -> std::string {
    activity.enter("stage");
    close(STDERR_FILENO);
    __assert_fail("size > 0", "pass.cpp", 7, "run");
  });
  std::string text = worker.call("", 60).value().text;
  const std::vector<std::string> stack = take_stack(text);
  EXPECT_TRUE(text.ends_with("pass.cpp:7: run: Assertion `size > 0' failed.")) << text;
  EXPECT_EQ(std::ranges::count(stack, "lockstep::Worker::call"), 1);
}

TEST(Workers, GiveNoOffsetForCodeInAMemoryFile) {
  Worker worker([](std::string_view, Activity& activity) {
    activity.enter("stage");
    const int file = memfd_create("shader", 0);
    constexpr std::string_view ud2 = "\x0F\x0B";
    if (write(file, ud2.data(), ud2.size()) == std::ssize(ud2))
      reinterpret_cast<void (*)()>(mmap(nullptr, ud2.size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0))();
    return std::string();
  });
  std::string text = worker.call("", 60).value().text;
  EXPECT_EQ(take_stack(text).at(0), unknown_frame);
  EXPECT_EQ(text, "killed by signal 4 (Illegal instruction)");
}

[[gnu::noinline]] std::function<void()> thrower() {
  return [] { throw std::out_of_range("no such id"); };
}

TEST(Workers, SayWhereAnExceptionThatNothingCaughtWasThrown) {
  Worker worker([](std::string_view, Activity& activity) {
    activity.enter("stage");
    std::thread(thrower()).join();
    return std::string();
  });
  std::string text = worker.call("", 60).value().text;
  const std::vector<std::string> stack = take_stack(text);
  EXPECT_TRUE(text.ends_with("uncaught exception: no such id")) << text;
  EXPECT_TRUE(stack.at(0).starts_with("lockstep::thrower::")) << stack[0];
}

TEST(Workers, DieWithTheirParent) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  Worker parent([&](std::string_view, Activity&) {
    Worker child([&](std::string_view, Activity&) -> std::string {
      if (write(ends[1], "x", 1) == 1) pause();
      return "";
    });
    return child.call("", never)->text;
  });
  parent.send("", never);
  close(ends[1]);
  char byte = 0;
  ASSERT_EQ(read(ends[0], &byte, 1), 1);
  parent.stop();
  EXPECT_EQ(read(ends[0], &byte, 1), 0);  // The end of the pipe comes only when the child is gone too.
  close(ends[0]);
}

}  // namespace
}  // namespace lockstep
