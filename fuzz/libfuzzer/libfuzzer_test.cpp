// What libFuzzer's targets do with an input, without libFuzzer.
#include <gtest/gtest.h>

#include "fuzz/campaign/campaign.h"
#include "fuzz/libfuzzer/parsers.h"
#include "fuzz/libfuzzer/tapes.h"
#include "fuzz/targets_testing.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/worker.h"

namespace lockstep {
namespace {

Bytes some_tape(uint64_t seed) {
  Bytes tape(1000);
  Random(seed).fill(tape.data(), tape.size());
  return tape;
}

TEST(Parsers, RefuseGarbageAndSurviveWhatOnceCrashedThem) {
  const std::vector<std::string> kept = testing::source_files("corpus/parsers", "");
  for (const ParserTarget& parser : parser_targets()) {
    SCOPED_TRACE(parser.name);
    EXPECT_FALSE(parser.run("\xFF\xFE nonsense"));
    for (const std::string& path : kept) {
      if (path.find("/parsers/" + std::string(parser.name) + '/') == std::string::npos) continue;
      EXPECT_NO_THROW(static_cast<void>(parser.run(read_file(path).or_throw()))) << path;
    }
  }
}

// As a sanitizer's report does, in the build that has one.
TEST(Tapes, OneThatFailsIsSavedAndBecomesAReducedFinding) {
  const std::string report = "AddressSanitizer: heap-buffer-overflow";
  const auto target = testing::faulty_target([&](ir::Module& module) {
    if (!testing::uses(module, ir::Op::barrier)) return;
    crash_if_worker(report);
    LOCKSTEP_UNREACHABLE("a barrier");
  });
  const TemporaryFolder failures, out;
  TapeChecker tape_checker(*target, failures.path());
  uint64_t seed = 0;
  while (tape_checker.check(some_tape(seed)).judgement != Judgement::finding) ASSERT_LT(++seed, 100U);

  const Checker checker{target.get()};
  const Tapes tapes(failures.path(), checker);
  ASSERT_EQ(tapes.count(), 1U);
  const FindingStore store = FindingStore::open(out.path(), {.target = "faulty"}).or_throw();
  const CampaignState state = run_campaign({.count = 1, .source = &tapes}, checker, store).or_throw();
  ASSERT_EQ(state.findings.size(), 1U);
  const Witness& witness = state.findings[0].witness;
  EXPECT_EQ(witness.verdict.kind, FindingKind::crash);
  EXPECT_EQ(witness.verdict.message, report);
  EXPECT_EQ(witness.replay, Replay::confirmed);
  EXPECT_EQ(witness.made_from, tapes.file_of(0));
  EXPECT_LE(witness.reproducer.instructions, 10U);
}

}  // namespace
}  // namespace lockstep
