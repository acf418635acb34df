#include "support/process.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(Process, PassesMoreThanAPipeHolds) {
  const std::string input(1 << 20, 'x');
  const ProcessResult result = run_process({"cat"}, 60, input).or_throw();
  EXPECT_TRUE(result.succeeded());
  EXPECT_TRUE(result.out == input);
}

TEST(Process, ArgumentsAreNotInterpreted) { EXPECT_EQ(run_process({"echo", "$HOME; *"}, 60)->out, "$HOME; *\n"); }

TEST(Process, SaysHowTheProgramEnded) {
  const ProcessResult failed = run_process({"cat", "/no/such/file"}, 60).or_throw();
  EXPECT_EQ(failed.ending(), "exited with status 1");
  EXPECT_NE(failed.err.find("/no/such/file"), std::string::npos);
  EXPECT_EQ(run_process({"sleep", "100"}, 0.01)->ending(), "timed out");
  EXPECT_EQ(run_process({"no-such-program"}, 60).error().kind, ErrorKind::unsupported);
}

// dd fills its one block and then waits for a pipe that sleep never reads.
TEST(Process, LimitsTheMemoryOfDescendants) {
  const ProcessResult result =
      run_process({"sh", "-c", "dd if=/dev/zero bs=64M count=1 | sleep 20"}, 60, {}, 32 << 20).or_throw();
  EXPECT_EQ(result.ending(), "ran out of memory");
}

TEST(Process, FindsPrograms) {
  EXPECT_TRUE(find_program("cat").value().ends_with("/cat"));
  EXPECT_FALSE(find_program("no-such-program"));
  EXPECT_FALSE(find_program("/"));
}

TEST(Process, SplitsWords) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(split_words(R"(  a  "b c"d '\' e\ f "" )").or_throw(), (Words{"a", "b cd", "\\", "e f", ""}));
  EXPECT_FALSE(split_words("a 'b"));
}

}  // namespace
}  // namespace lockstep
