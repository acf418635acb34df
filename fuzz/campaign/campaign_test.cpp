// Campaigns against targets that crash, hang and refuse.
#include "fuzz/campaign/campaign.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "cli/commands.h"
#include "fuzz/targets_testing.h"
#include "reports/findings/folder.h"
#include "support/files.h"

namespace lockstep {
namespace {

using ::lockstep::testing::faulty_stage;
using ::lockstep::testing::faulty_target;
using ::lockstep::testing::uses;

constexpr ir::Op trigger = ir::Op::barrier;  // Some generated tests have one and some do not.
constexpr uint64_t seed = 5, count = 12;

uint64_t count_triggers(uint64_t of_seed) {
  uint64_t found = 0;
  for (uint64_t i = 0; i < count; ++i) found += uses(generate(of_seed, i).programs[0].module, trigger);
  return found;
}

// The first seed of whose tests several have the trigger, but not all.
uint64_t mixed_seed() {
  static const uint64_t found = [] {
    uint64_t candidate = 1;
    while (count_triggers(candidate) < 2 || count_triggers(candidate) == count) ++candidate;
    return candidate;
  }();
  return found;
}

[[noreturn]] void spin() {
  for (volatile bool forever = true; forever;) {
  }
  std::abort();
}

class Campaign : public ::testing::Test {
 protected:
  CampaignState run(const std::function<void()>& fault, bool reduce, double timeout = default_timeout) {
    const auto target = faulty_target([=](ir::Module& module) {
      if (uses(module, trigger)) fault();
    });
    const FindingStore store = FindingStore::open(folder.path(), {.target = "faulty"}).or_throw();
    return run_campaign({.seed = mixed_seed(), .jobs = 3, .reduce = reduce, .count = count},
                        {.target = target.get(), .timeout = timeout}, store)
        .or_throw();
  }

  static uint64_t tests_with_trigger() { return count_triggers(mixed_seed()); }

  static void expect_one_finding(const CampaignState& state, FindingKind kind, const std::string& message) {
    EXPECT_EQ(state.tally.tests, count);
    ASSERT_EQ(state.findings.size(), 1U);
    const Witness& witness = state.findings[0].witness;
    EXPECT_EQ(state.findings[0].hits, tests_with_trigger());
    EXPECT_EQ(witness.verdict.kind, kind);
    EXPECT_EQ(witness.verdict.blame, faulty_stage);
    EXPECT_NE(witness.verdict.message.find(message), std::string::npos) << witness.verdict.message;
    EXPECT_EQ(witness.replay, Replay::confirmed);
    EXPECT_EQ(witness.verdict.explanation.stage_names, std::vector{witness.verdict.blame});
    EXPECT_EQ(read_file(state.findings[0].reproducer_path()).or_throw(), witness.reproducer.text);
  }

  TemporaryFolder folder;
};

TEST_F(Campaign, GoesOnAfterACrashAndReducesIt) {
  const CampaignState state = run([] { std::raise(SIGSEGV); }, true);
  expect_one_finding(state, FindingKind::crash, "signal 11");
  EXPECT_LE(state.findings.at(0).witness.reproducer.instructions, 10U);
}

TEST_F(Campaign, ATargetThatExitsHasCrashed) {
  expect_one_finding(run([] { _exit(0); }, false), FindingKind::crash, "status 0");
}

TEST_F(Campaign, GoesOnAfterAHang) { expect_one_finding(run(spin, false, 0.2), FindingKind::hang, "did not finish"); }

TEST_F(Campaign, MarksAFindingThatDoesNotReplay) {
  const SharedMemory<std::atomic<bool>> crashed;
  const CampaignState state = run(
      [&] {
        if (!crashed->exchange(true)) std::abort();
      },
      true);
  ASSERT_EQ(state.findings.size(), 1U);
  EXPECT_EQ(state.findings[0].witness.replay, Replay::lost);
}

TEST_F(Campaign, MarksAFindingThatReplaysOnlySometimes) {
  const SharedMemory<std::atomic<int>> runs;
  const auto target = faulty_target([&](ir::Module&) {
    if (++*runs <= 3) std::abort();  // In the campaign, in the first replay, and while that is explained.
  });
  const CampaignState state = run_campaign({.seed = seed, .reduce = false, .count = 1}, {.target = target.get()},
                                           FindingStore::open(folder.path(), {.target = "faulty"}).or_throw())
                                  .or_throw();
  EXPECT_TRUE(state.findings.at(0).intermittent);
  EXPECT_TRUE(read_finding(state.findings[0].folder)->flaky());
}

TEST_F(Campaign, TellsApartTwoBugsOfATargetWithOneStage) {
  const auto target = faulty_target([](ir::Module& module) {
    if (uses(module, ir::Op::bit_count) || uses(module, ir::Op::bit_reverse)) throw std::logic_error("no can do");
  });
  const CampaignState state =
      run_campaign({.seed = seed, .jobs = 2, .count = 300, .max_findings = 2}, {.target = target.get()},
                   FindingStore::open(folder.path(), {.target = "faulty"}).or_throw())
          .or_throw();
  std::set<std::vector<std::string>> needs;
  for (const Finding& finding : state.findings) needs.insert(finding.cause.signature.value().operations);
  EXPECT_EQ(needs, (std::set<std::vector<std::string>>{{"bit_count"}, {"bit_reverse"}}));
}

TEST_F(Campaign, OnlyCountsTheFailuresThatAreExcused) {
  const auto target = faulty_target([](ir::Module& module) {
    if (uses(module, trigger)) std::abort();
  });
  const CampaignState state =
      run_campaign({.seed = mixed_seed(), .count = count, .is_known = [](auto&&...) { return true; }},
                   {.target = target.get()}, FindingStore::open(folder.path(), {.target = "faulty"}).or_throw())
          .or_throw();
  EXPECT_TRUE(state.findings.empty());
  EXPECT_EQ(state.excused.at(0).hits, tests_with_trigger());
}

TEST_F(Campaign, GivesTheReasonForUnsupportedTests) {
  const CampaignState state = run([] { unsupported("barrier " + std::to_string(getpid())); }, true);
  const std::vector<Reasons::Reason> reasons = state.tally.unsupported.commonest(5);
  ASSERT_EQ(reasons.size(), 1U);
  EXPECT_EQ(reasons[0].count, tests_with_trigger());
  EXPECT_TRUE(uses(generate(mixed_seed(), reasons[0].test).programs[0].module, trigger));
  EXPECT_TRUE(state.findings.empty());
}

TEST_F(Campaign, CannotJudgeWhenMostTestsAreUnsupported) {
  faulty_target([](ir::Module&) { unsupported("everything"); });
  const char* const words[] = {"lockstep", "fuzz", "--target", "faulty",
                               "--count",  "4",    "--out",    folder.path().c_str()};
  EXPECT_EQ(cli::run_command_line(std::size(words), words), 3);
}

}  // namespace
}  // namespace lockstep
