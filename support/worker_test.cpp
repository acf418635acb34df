#include "support/worker.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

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
