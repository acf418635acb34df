// The machine is not the compiler, a fault of lockstep's is loud, and no run leaves anything behind.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "reports/findings/paths.h"
#include "support/clock.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

// In a tool's script: the worker that runs it, and lockstep itself.
const std::string worker = "$PPID", main_process = "$(cut -d' ' -f4 /proc/$PPID/stat)";

class Mishaps : public StandInTest {
 protected:
  // A build that does this once, in its second run.
  std::string once(const std::string& name, const std::string& mishap) const {
    return build(name, fmt::format("[ $(run_number) = 2 ] && {{ {}; }}", mishap));
  }
  std::vector<Words> commands() const {
    const Words campaign{"--seed", "3", "--count", "6", "--jobs", "1"};  // Its first test has one shader.
    return {Words{"fuzz"} + campaign, Words{"gate", "--base-tool", build("base", "")} + campaign,
            Words{"check", generated_tests(3), "--jobs", "1"}};
  }
};

TEST_F(Mishaps, OneKillOrCrashFailsNoRun) {
  for (const Words& command : commands()) {
    for (const std::string& mishap : {"kill -KILL " + worker, "kill -TERM " + worker, std::string("kill -KILL $$"),
                                      std::string("kill -SEGV $$"), std::string("exit 0")}) {
      const Words words =
          command + testing(once(command[0] + std::to_string(std::hash<std::string>()(mishap)), mishap));
      const ProcessResult result = lockstep(words);
      EXPECT_EQ(result.exit_status, 0) << command[0] << ", " << mishap << '\n' << result.out << result.err;
      EXPECT_EQ(lockstep(words).exit_status, 0) << "when run again";
    }
  }
}

TEST_F(Mishaps, AFailureThatDoesNotRecurIsStillShown) {
  const json result = json_of(Words{"fuzz", "--seed", "1", "--count", "6", "--max-findings", "1"} +
                                  testing(once("new", "kill -SEGV $$")),
                              0)
                          .at(0);
  EXPECT_EQ(result["tests"], 6);
  EXPECT_EQ(result["findings"].at(0)["one_off"], true);
  EXPECT_EQ(lockstep({"merge", "lockstep-out", "--out", "merged"}).exit_status, 0);
}

TEST_F(Mishaps, ASuspensionIsNoHang) {
  // The tool leaves the waking to a process that is not stopped, and then needs a moment more.
  const std::string all = fmt::format("{} {} $$", main_process, worker);
  const std::string tool =
      once("new", fmt::format("all=\"{}\"; (sleep 4; kill -CONT $all) & kill -STOP $all; sleep 0.3", all));
  const json result =
      json_of(Words{"fuzz", "--seed", "1", "--count", "3", "--jobs", "1", "--timeout", "2s"} + testing(tool), 0).at(0);
  EXPECT_EQ(result["findings"], json::array());
  EXPECT_GT(result["seconds"], 4);
}

TEST_F(Mishaps, ASuspensionPastTheTimeLimitLeavesNoTestUnsettled) {
  const std::string tool = once(
      "new",
      fmt::format("all=\"{} {} $$\"; (sleep 19; kill -CONT $all) & kill -STOP $all; sleep 0.3", main_process, worker));
  const json result = json_of(Words{"fuzz", "--seed", "1", "--time", "2s", "--jobs", "1"} + testing(tool), 0).at(0);
  EXPECT_GT(result["seconds"], 19);
}

TEST_F(Mishaps, AMemoryLimitIsNoCrash) {
  const std::string large = write("large.amber", R"(#!amber
SHADER compute cs GLSL
#version 450
layout(binding = 0) buffer W { uint w[]; };
void main() { w[0] = 1u; }
END
BUFFER w DATA_TYPE uint32 SIZE 8000000 FILL 0
PIPELINE compute p
  ATTACH cs
  BIND BUFFER w AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)");
  const ProcessResult limited = run_process({"prlimit", "--as=120000000", program(), "check", large}, 60).or_throw();
  EXPECT_EQ(limited.exit_status, 3) << limited.out << limited.err;
  EXPECT_TRUE(contains(limited.out, "ran out of memory"));

  const Words hungry = Words{program(), "check", generated_tests(1)} +
                       testing(build("new", "echo 'what(): std::bad_alloc' >&2; kill -ABRT $$"));
  EXPECT_EQ(run_process(hungry, 60)->exit_status, 1);
  EXPECT_EQ(run_process(Words{"prlimit", "--as=3000000000"} + hungry, 60)->exit_status, 3);
}

TEST_F(Mishaps, AWorkerThatDiesInOurCodeIsAnInternalError) {
  for (const Words& command : commands()) {
    const ProcessResult result = lockstep(command + testing(once(command[0], "kill -SEGV " + worker)));
    EXPECT_EQ(result.exit_status, 3) << result.out << result.err;
    EXPECT_TRUE(contains(result.err, command[0] == "check" ? "internal error: " + path("tests/2.amber")
                                                           : "internal error: test 1 of seed 3"));
    EXPECT_FALSE(contains(result.out, "crash in"));
  }
  EXPECT_EQ(json_of({"merge", "lockstep-out", "--out", "merged"}, 3).at(0)["internal_errors"], 1);
}

TEST_F(Mishaps, TheFirstExampleOfTheReadmeKillsNoWorker) {
  const json result = json_of({"fuzz", "--target", "spirv-opt:--ccp", "--seed", "1", "--max-findings", "1"}, 1).at(0);
  EXPECT_EQ(result["internal_errors"], 0);
  EXPECT_EQ(result["findings"].at(0)["blame"], "ccp");
  EXPECT_EQ(result["findings"][0]["reduced"], true);
}

class Leftovers : public StandInTest {
 protected:
  // It hangs with a child, and with another in a session of its own. Then it does `last` and waits.
  std::string hanging(const std::string& last) const {
    return build("new", fmt::format("sleep 100 & echo $! >>{0}; setsid sleep 100 & echo $! $$ $PPID >>{0}; {1}; wait",
                                    path("ids"), last));
  }
  ProcessResult run(const Words& words) const {
    std::filesystem::create_directory(path("tmp"));
    std::filesystem::remove(path("ids"));
    return run_process(Words{"env", "TMPDIR=" + path("tmp"), program()} + words, 120).or_throw();
  }
  Words left() const {
    Words all;
    for (const auto& entry : std::filesystem::directory_iterator(path("tmp"))) all.push_back(entry.path());
    std::istringstream ids(read_file(path("ids")).or_throw());
    for (std::string id; ids >> id;) {
      const Result<std::string> state = read_file(fmt::format("/proc/{}/stat", id));
      if (state && !(tolerates_zombies && contains(*state, ") Z "))) all.push_back(*state);
    }
    return all;
  }

  bool tolerates_zombies = false;
};

TEST_F(Leftovers, NoneAfterATimeoutOrASignal) {
  const std::string test = generated_tests(1);
  run(Words{"check", test, "--timeout", "300ms"} + testing(hanging(":")));
  EXPECT_EQ(left(), Words());
  for (const char* signal : {"INT", "TERM", "HUP"}) {
    const Words subject = Words{"--jobs", "1"} + testing(hanging(fmt::format("kill -{} {}", signal, main_process)));
    for (const Words& command : {Words{"fuzz", "--time", "1h"}, Words{"gate"}, Words{"check", test}}) {
      const ProcessResult result = run(command + subject);
      EXPECT_FALSE(result.succeeded() || result.timed_out) << result.ending();
      EXPECT_EQ(left(), Words()) << command[0] << " after SIG" << signal;
    }
  }
}

TEST_F(Leftovers, NoneSoonAfterSigkill) {
  tolerates_zombies = true;  // It is then for init to wait for them.
  run(Words{"fuzz", "--jobs", "1"} + testing(hanging("kill -KILL " + main_process)));
  for (const double deadline = now() + 30; !left().empty() && now() < deadline;) usleep(20'000);
  EXPECT_EQ(left(), Words());
}

TEST_F(Leftovers, NoneOfAToolThatSucceeds) {
  const std::string tool = build("new", fmt::format("setsid sleep 100 & echo $! >>{}", path("ids")));
  EXPECT_TRUE(run(Words{"fuzz", "--seed", "1", "--count", "3"} + testing(tool)).succeeded());
  EXPECT_EQ(left(), Words());
}

TEST_F(Leftovers, AToolHeedsSigterm) {
  const json verdict = json_of(Words{"check", generated_tests(1)} + testing(build("new", "kill -TERM $$")), 1).at(0);
  EXPECT_TRUE(contains(verdict["message"], "signal 15"));
}

TEST_F(Leftovers, TheShellsOwnChildrenAreLeftAlone) {
  const ProcessResult result =
      run_process(
          {"bash", "-c", R"({ sleep 2; echo survived >note; } & exec "$0" fuzz --count 2 >/dev/null 2>&1)", program()},
          60)
          .or_throw();
  EXPECT_TRUE(result.succeeded());
  for (const double deadline = now() + 30; !path_exists("note") && now() < deadline;) usleep(20'000);
  EXPECT_TRUE(path_exists("note"));
}

TEST_F(Leftovers, NothingIsPrintedIntoAFileOfOursWhenAStreamIsClosed) {
  for (const auto& [closing, status] : {std::pair(">&-", 2), std::pair("2>&-", 0), std::pair("<&- >&- 2>&-", 2)}) {
    const std::string command = fmt::format(R"(exec "$0" fuzz --count 2 {})", closing);
    EXPECT_EQ(run_process({"sh", "-c", command, program()}, 60)->exit_status, status) << closing;
    EXPECT_EQ(read_file("lockstep-out/.lock").or_throw(), "");
  }
}

TEST_F(Leftovers, ACutMessageLeavesEveryReportValidUtf8) {
  const std::string tool = build("new", R"(printf 'x\377'; yes 日本語 | head -c 20000 | tr -d '\n'; kill -SEGV $$)");
  const json outcome = json_of(Words{"gate", "--seed", "1", "--count", "1", "--no-reduce"} + testing(tool), 1).at(0);
  for (const std::string& file :
       Words{"lockstep-gate/summary.md", "lockstep-gate/junit.xml", "lockstep-gate/report.html",
             outcome["cases"][0]["folder"].get<std::string>() + "/report.md"}) {
    EXPECT_TRUE(contains(read_file(file).or_throw(), "日本語")) << file;
    EXPECT_EQ(run_process({"iconv", "-f", "UTF-8", "-t", "UTF-8", file}, 60)->err, "") << file;
  }
}

}  // namespace
}  // namespace lockstep::testing
