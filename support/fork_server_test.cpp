#include "support/fork_server.h"

#include <gtest/gtest.h>

#include <csignal>

#include "support/paths_testing.h"

namespace lockstep {
namespace {

class Served {
 public:
  explicit Served(const std::string& name)
      : program_(find_program(name).value()), server_(testing::build_path("liblockstep_fork.so"), program_) {}

  ProcessResult run(std::vector<std::string> arguments, std::string_view input = {}, double seconds = 60) {
    arguments.insert(arguments.begin(), program_);
    const auto start = [&](const std::vector<std::string>& words, const StandardStreams& streams) {
      const pid_t child = server_.start(words, streams);
      was_copy = child != 0;
      return child;
    };
    return run_process(arguments, seconds, input, 0, start).or_throw();
  }

  void warm_up() {
    for (int i = 0; i < 20; ++i) run({"--version"});
  }

  bool was_copy = false;

 private:
  std::string program_;
  ForkServer server_;
};

TEST(ForkServer, EachRunHasItsOwnArgumentsAndStreams) {
  Served bash("bash");
  for (int i = 0; i < 200; ++i) {  // Past the life of one server.
    const std::string number = std::to_string(i);
    const ProcessResult result =
        bash.run({"-c", "read -r word; echo $word; echo $0 >&2; exit $0", number}, "w" + number);
    ASSERT_EQ(result.out, "w" + number + "\n");
    ASSERT_EQ(result.err, number + "\n");
    ASSERT_EQ(result.exit_status, i);
    ASSERT_TRUE(i == 0 ? !bash.was_copy : i < 20 || bash.was_copy) << i;
  }
}

TEST(ForkServer, ACopyCrashesAndHangsLikeAnyProcess) {
  Served bash("bash");
  bash.warm_up();
  EXPECT_EQ(bash.run({"-c", "kill -SEGV $$"}).signal, SIGSEGV);
  EXPECT_TRUE(bash.run({"-c", "sleep 100"}, "", 0.01).timed_out);
  EXPECT_EQ(bash.run({"-c", "cat"}, "a program that it starts is not held").out,
            "a program that it starts is not held");
  EXPECT_TRUE(bash.was_copy);
}

TEST(ForkServer, LeavesAloneAProgramThatCannotShowThatItSeesItsArguments) {
  Served failing("false");
  failing.warm_up();
  EXPECT_EQ(failing.run({}).exit_status, 1);
  EXPECT_FALSE(failing.was_copy);
}

}  // namespace
}  // namespace lockstep
