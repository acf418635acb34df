#include "support/worker.h"

#include <gtest/gtest.h>
#include <unistd.h>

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
        seen.push_back(reply.answered() ? std::to_string(reply.text.size()) : reply.stage + ": " + reply.text);
      });
  EXPECT_EQ(seen,
            (std::vector<std::string>{"stage 0: did not finish within 0.05 s", "stage 1: killed by signal 6 (Aborted)",
                                      "stage 2: thrown", "1048576", "0"}));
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
