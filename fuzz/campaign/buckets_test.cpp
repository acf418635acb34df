// The campaign's bookkeeping, with the test playing the workers.
#include "fuzz/campaign/buckets.h"

#include <gtest/gtest.h>

#include "fuzz/campaign/duplicates.h"
#include "fuzz/campaign/test_queue.h"
#include "reports/findings/folder_files.h"
#include "support/stack.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

Verdict wrong_in(const std::string& stage, const std::string& message = "") {
  return {.judgement = Judgement::finding, .message = message, .kind = FindingKind::wrong_result, .blame = stage};
}

TEST(Causes, AreEqualForOneBugAndDifferForTwo) {
  const auto with = [](Signature signature) {
    Cause cause = cause_of("vulkan:0", wrong_in("driver"));
    cause.signature = std::move(signature);
    return cause;
  };
  const auto of = [](FindingKind kind, const std::string& message, Promise promise = Promise::none) {
    return cause_of("self", {.message = message, .kind = kind, .blame = "pass", .promise = promise});
  };
  const auto in_back_end = [](const std::string& operation) {
    Cause cause = cause_of("self", wrong_in("eu_copy_propagation"));
    cause.signature = {{operation}, {"64-bit"}};
    return cause;
  };
  const auto spelled = [&](Names operations, Names constructs, Names spellings) {
    Cause cause = with({operations, std::move(constructs), std::move(spellings), true});
    cause.edit = std::move(operations);
    return cause;
  };
  using enum FindingKind;
  const std::vector<std::tuple<Cause, Cause, bool>> cases{
      {with({{"ishl"}, {"64-bit"}}), with({{"ubfe", "ushr"}, {}}), true},
      {with({{"imod"}, {"64-bit"}}), with({{"find_lsb"}, {"64-bit"}}), false},
      {spelled({"i2i"}, {"8-bit"}, {"signedness"}), spelled({"irem"}, {"16-bit"}, {"signedness"}), true},
      {spelled({"imin"}, {}, {"signedness"}), spelled({"u2f"}, {}, {"signedness"}), false},
      {spelled({"imax"}, {}, {"signedness"}), spelled({"imax"}, {"16-bit"}, {}), false},
      {spelled({}, {}, {"unreachable-blocks"}), spelled({}, {"call"}, {}), false},
      {spelled({}, {}, {"unreachable-blocks"}), spelled({}, {"call"}, {"split-blocks", "unreachable-blocks"}), true},
      {spelled({}, {}, {}), spelled({}, {"call"}, {"split-blocks"}), true},
      {in_back_end("ineg"), in_back_end("umod"), true},
      {with({{"ult"}, {"loop"}}), with({{"f2i"}, {"goto"}}), true},
      {with({{}, {"loop"}}), with({{"ubfe"}, {}}), false},
      {with({}), with({{"ubfe"}, {}}), false},
      {with({{"ubfe"}, {}}), cause_of("vulkan", wrong_in("driver")), true},
      {of(wrong_result, "byte 4"), of(hang, "out of steps", Promise::terminates), true},
      {of(wrong_result, "byte 4"), of(hang, "did not finish", Promise::compiler_finishes), false},
      {of(invalid, "%12 = iadd.u32 is not dominated"), of(invalid, "%sum = fmul.f16 is not dominated"), true},
      {of(crash, "/a/b.cpp:7: size > 0"), of(crash, "/c/b.cpp:9: size > 0"), true},
      {of(crash, "b.cpp:7: size > 0"), of(crash, "b.cpp:7: block is reachable"), false},
  };
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto& [a, b, same] = cases[i];
    EXPECT_EQ(same_cause(a, b), same) << i;
    EXPECT_EQ(same_cause(b, a), same) << i;
  }
}

class OneStage : public ::testing::Test {
 protected:
  // The bug of each test is the last operation that it contains.
  void fail(uint64_t test, const Names& operations) {
    bugs[test] = operations.back();
    buckets.add({.test = test, .verdict = wrong_in("driver"), .contents = {operations}});
  }
  void work() {
    for (bool busy = true; std::exchange(busy, false);) {
      for (Need need : {Need::record, Need::first_reduction, Need::sample}) {
        const std::optional<Buckets::Task> task = buckets.next_task(need);
        if (!task) continue;
        const bool reduced = need != Need::record;
        reductions += reduced;
        const Witness witness{task->job.test, task->job.finding, Replay::confirmed, reduced, {".ir", "test", 5}};
        buckets.take(*task,
                     Evidence{.witness = witness,
                              .minimal = reduced,
                              .has_signature = reduced,
                              .signature = {{bugs[task->job.test]}}},
                     false);
        busy = true;
      }
    }
  }

  CampaignOptions options;
  std::unique_ptr<Target> target = make_target("self").or_throw();
  std::vector<Finding> findings;
  Buckets buckets{options, *target, {}, findings, [](Finding&) {}};
  std::map<uint64_t, std::string> bugs;
  int reductions = 0;
};

TEST_F(OneStage, ARareBugIsNotBuriedAndFewSamplesAreReduced) {
  for (uint64_t test = 0; test < 5000; ++test) {
    fail(test, test == 4321 ? Names{"fadd", "imod"} : Names{"fadd", "ubfe"});
    if (test % 1000 == 999) work();  // Far more wait than there is room for.
  }
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].hits, 4999U);
  EXPECT_EQ(findings[1].hit_tests, std::vector<uint64_t>{4321});
  EXPECT_LT(reductions, 30);
  EXPECT_EQ(buckets.next_variant().value().steering.avoided.operations, Names{"ubfe"});
}

TEST_F(OneStage, ASampleWithoutASignatureReplacesNoOtherBugsTest) {
  fail(0, {"ubfe"});
  work();
  fail(1, {"imod"});
  const Buckets::Task task = buckets.next_task(Need::sample).value();
  const Witness smaller{1, task.job.finding, Replay::confirmed, true, {".ir", "test", 3}};
  buckets.take(task, Evidence{.witness = smaller, .minimal = true}, false);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].witness.test, 0U);
}

TEST_F(OneStage, AResumedCampaignCountsTheHitsOfAUnitedFindingForTheOneThatStayed) {
  buckets.add({.test = 0, .verdict = wrong_in("first")});
  bugs[0] = "ubfe";
  fail(1, {"ubfe"});
  work();
  absorb(findings.at(1), findings[0]);
  findings.pop_back();
  CampaignRecord record;
  buckets.store(record);

  Buckets resumed(options, *target, record, findings, [](Finding&) {});
  bugs = {{2, "ubfe"}, {3, "ubfe"}, {4, "imod"}};
  for (const auto& [test, bug] : bugs) resumed.add({.test = test, .verdict = wrong_in("driver"), .contents = {{bug}}});
  EXPECT_FALSE(resumed.next_task(Need::record));
  while (const std::optional<Buckets::Task> task = resumed.next_task(Need::sample)) {
    const Witness smaller{task->job.test, task->job.finding, Replay::confirmed, true, {".ir", "test", 3}};
    resumed.take(
        *task,
        Evidence{.witness = smaller, .minimal = true, .has_signature = true, .signature = {{bugs[smaller.test]}}},
        false);
  }
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].hits, 4U);
  EXPECT_EQ(findings[0].witness.test, 0U);
  EXPECT_EQ(findings[1].first_test, 4U);
}

TEST_F(OneStage, AStaleAnalysisIsNotUnitedWithAnotherCrashInTheSamePlace) {
  const auto crash = [](const std::string& blame, const std::string& passes, const std::string& remark = "") {
    Verdict verdict{.judgement = Judgement::finding,
                    .message = "killed by signal 11 | in Fusion::Check" + remark,
                    .kind = FindingKind::crash,
                    .blame = blame};
    verdict.explanation.attachments = {{std::string(stack_file), "Fusion::Check\nFusion::Run\n"}};
    return Finding{.witness = {.verdict = verdict, .reproducer = {".ir", ".tool_passes " + passes}}};
  };
  const Finding stale = crash("compact", "--compact --fuse", " | it leaves an analysis stale for fuse");
  const Checker checker{.target = target.get()};
  EXPECT_EQ(find_originals({crash("fuse", "--fuse"), crash("fuse-all", "--fuse-all"), stale}, checker, {}),
            (std::vector<size_t>{0, 0, 2}));
  EXPECT_EQ(find_originals({stale, crash("fuse", "--compact --fuse")}, checker, {}), (std::vector<size_t>{0, 0}));
}

TEST_F(OneStage, ASlowBucketLeavesTheOthersTheirPartOfTheTime) {
  for (uint64_t test = 0; test < 4; ++test) {
    buckets.add({.test = test, .verdict = wrong_in(test % 2 == 0 ? "slow" : "quick")});
    if (test == 1) work();
  }
  buckets.charge({.bucket = 0}, 60);
  buckets.charge({.bucket = 1}, 1);
  EXPECT_EQ(buckets.next_task(Need::sample, 10).value().job.finding.blame, "quick");
  EXPECT_FALSE(buckets.next_task(Need::sample, 10));
  EXPECT_EQ(buckets.next_task(Need::sample).value().job.finding.blame, "slow");
}

TEST_F(OneStage, TheRecordStaysSmallHoweverLongItRuns) {
  CampaignRecord record;
  const auto size_after = [&](uint64_t begin, uint64_t end) {
    for (uint64_t test = begin; test < end; ++test) {
      fail(test, {"ubfe"});
      if (test == 0) work();
      add_sample(record.series, {.seconds = static_cast<double>(test), .tests = test});
    }
    buckets.store(record);
    return campaign_file(record).size();
  };
  const size_t early = size_after(0, 2000);
  EXPECT_LT(size_after(2000, 20'000), early * 11 / 10);
  EXPECT_EQ(record.series.back().tests, 19'999U);
  EXPECT_NEAR(record.series[record.series.size() / 2].seconds, 10'000, 2000);
}

Reply answer(const Verdict& verdict) { return {.text = wire::pack(TestResult{verdict})}; }

TEST(TestQueue, LooksBehindEachCauseButNotForAnEcho) {
  const CampaignOptions options{.count = 1};
  TestQueue queue(options, {});
  size_t causes_off = 0;
  for (const Verdict& verdict : {wrong_in("a", "byte 0"), wrong_in("b", "byte 4"), wrong_in("c", "byte 4")}) {
    EXPECT_EQ(queue.next(true).value().steering.behind.size(), causes_off++);
    queue.take(0, answer(verdict));
  }
  const std::vector<Hit> hits = queue.pop().value().hits;
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_EQ(hits[1].verdict.blame, "b");
  EXPECT_EQ(hits[1].steering.behind.at(0).blame, "a");
}

TEST(TestQueue, ATestThatARunLeftUnfinishedIsTheNextRunsFirst) {
  const CampaignOptions options{.shard = 1, .shards = 2};
  CampaignRecord record{.next_test = 1};
  TestQueue queue(options, record);
  for (uint64_t test : {1, 3, 5}) EXPECT_EQ(queue.next(true).value().test, test);
  queue.take(3, answer({}));
  EXPECT_FALSE(queue.pop());
  EXPECT_EQ(queue.pop(true).value().number, 3U);
  queue.store_progress(record);

  TestQueue resumed(options, record);
  for (uint64_t test : {1, 5, 7}) EXPECT_EQ(resumed.next(true).value().test, test);
}

}  // namespace
}  // namespace lockstep
