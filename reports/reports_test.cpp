#include <gtest/gtest.h>

#include <filesystem>

#include "reports/explain/diff.h"
#include "reports/findings/folder.h"
#include "reports/markdown/markdown.h"
#include "reports/store.h"
#include "support/files.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

TEST(Diff, ShowsOnlyTheNewInstructionThoughLaterValuesAreRenumbered) {
  EXPECT_EQ(listing_diff("%0 = load\n%1 = iadd %0, 1\n%2 = imul %1, %0\n%3 = ixor %2, %1\nstore %3\n",
                         "%0 = load\n%1 = ineg %0\n%2 = iadd %1, 1\n%3 = imul %2, %0\n%4 = ixor %3, %2\nstore %4\n", 1),
            "@@ -1,3 +1,4 @@\n"
            " %0 = load\n"
            "-%1 = iadd %0, 1\n"
            "+%4 = ineg %0\n"
            "+%1 = iadd %4, 1\n"
            " %2 = imul %1, %0\n");
}

TEST(Diff, RenumberingDoesNotHideAChangedOperand) {
  EXPECT_EQ(listing_diff("%0 = a\n%1 = b\nstore %0\n", "%0 = a\n%1 = b\nstore %1\n", 0),
            "@@ -3,1 +3,1 @@\n-store %0\n+store %1\n");
}

TEST(Diff, SeparatesDistantChangesAndFollowsLabels) {
  EXPECT_EQ(listing_diff("nop\na\nb\njmp L4\nL4:\nc\nd\n", "a\nb\njmp L3\nL3:\nc\ne\n", 1),
            "@@ -1,2 +1,1 @@\n-nop\n a\n@@ -6,2 +5,2 @@\n c\n-d\n+e\n");
  EXPECT_EQ(listing_diff("%1 = a\n", "%7 = a\n"), "");
  EXPECT_EQ(listing_diff("", "a"), "@@ -0,0 +1,1 @@\n+a\n");
}

TEST(Quoting, AShellReadsEachWordBack) {
  for (const std::string text : {"plain.amber", "", "a b", "it's", "$(id) `id` $HOME", "*", "a\nb", "\\", "~", "ü;"}) {
    EXPECT_EQ(run_process({"sh", "-c", "printf '[%s]' " + shell_word(text)}, 60)->out, '[' + text + ']');
  }
}

TEST(Quoting, MarkdownStaysText) {
  EXPECT_EQ(markdown_text("a|b <img> *c* [d](e) _f_ opt_cse\n# g"),
            R"(a\|b \<img\> \*c\* \[d\](e) \_f\_ opt_cse \# g)");
  EXPECT_EQ(markdown_block("a\n```\nb", "sh"), "````sh\na\n```\nb\n````\n");
}

Finding example() {
  const Verdict verdict{
      .judgement = Judgement::finding,
      .message = "1 word differs",
      .kind = FindingKind::wrong_result,
      .blame = "../pass",
      .rule = "sums are exact",
      .words = {{.buffer = "a|b", .offset = 8, .expected = "0x00000001", .actual = 2}},
      .wrong_words = 1,
      .explanation = {
          .stage_names = {"first", "../pass"}, .before = "%0 = iadd\nstore %0\n", .after = "%0 = isub\nstore %0\n"}};
  return {.hits = 2, .witness = {7, verdict, Replay::confirmed, true, {".amber", "small", 3}, {".amber", "large", 90}}};
}

TEST(Report, SaysWhatBrokeWhereAndHowToReplayIt) {
  Finding finding = example();
  finding.folder = "my out/x";
  const std::string report = markdown_report(finding, {.plants = {"phi-swap"}, .seed = 4});
  for (const char* part : {"sums are exact", "| a\\|b | 8 | 0x00000001 | 0x00000002 |", "-%0 = iadd\n+%0 = isub\n",
                           "1. first\n2. **../pass**", "lockstep check 'my out/x/reproducer.amber' --plant phi-swap\n",
                           "lockstep gen --seed 4 --index 7"}) {
    EXPECT_NE(report.find(part), std::string::npos) << part << " is not in\n" << report;
  }
}

TEST(Store, ABetterWitnessReplacesTheFilesOfTheLast) {
  const TemporaryFolder out;
  const FindingStore store = FindingStore::open(out.path(), {}).or_throw();
  Finding finding = example();
  ASSERT_TRUE(store.save(finding));
  EXPECT_EQ(finding.folder, out.file("self-wrong-result-___pass"));
  finding.witness.reproducer = {".ir", "smaller", 2};
  ASSERT_TRUE(store.save(finding));

  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(finding.folder)) names.insert(entry.path().filename());
  EXPECT_EQ(names, (std::set<std::string>{"after.txt", "before.txt", "finding.json", "original.amber", "report.md",
                                          "reproducer.ir"}));
  EXPECT_EQ(read_file(finding.reproducer_path()).or_throw(), "smaller");
}

TEST(Store, AReducedWitnessThatAnotherTestDisplacesIsKept) {
  const TemporaryFolder out;
  const FindingStore store = FindingStore::open(out.path(), {}).or_throw();
  Finding finding = example();
  ASSERT_TRUE(store.save(finding));
  finding.witness.test = 8;
  finding.witness.reproducer = {".ir", "smaller", 2};
  ASSERT_TRUE(store.save(finding) && store.save(finding));

  EXPECT_EQ(read_finding(finding.folder).or_throw().witness.reproducer.text, "smaller");
  const FolderIndex kept = index_folder(finding.folder + "/same-bug").or_throw();
  ASSERT_EQ(kept.findings.size(), 1U);
  const Witness displaced = read_finding(kept.findings[0].folder).or_throw().witness;
  EXPECT_EQ(displaced.test, 7U);
  EXPECT_EQ(displaced.reproducer.text, "small");
  EXPECT_EQ(displaced.original.text, "large");
}

TEST(Store, AReplacementThatWasCutShortReadsAsDone) {
  const TemporaryFolder out;
  const FindingStore store = FindingStore::open(out.path(), {}).or_throw();
  Finding finding = example(), better = example();
  better.witness.reproducer = {".ir", "smaller", 2};
  better.witness.verdict.explanation.attachments = {{"../a.s", "nop"}};
  ASSERT_TRUE(store.save(finding) && store.save(better));
  std::filesystem::rename(better.folder, finding.folder + "/.next");

  const StoredFinding read = read_finding(finding.folder).or_throw();
  EXPECT_EQ(read.witness.reproducer.text, "smaller");
  EXPECT_EQ(read.witness.verdict.explanation.attachments.at(0).name, ".._a.s");
  ASSERT_TRUE(store.settle(read));
  EXPECT_EQ(read_file(read.reproducer_path()).or_throw(), "smaller");
}

TEST(Witnesses, ReplayingCountsForMoreThanSize) {
  const Witness large{.replay = Replay::confirmed, .reproducer = {.instructions = 90}};
  EXPECT_FALSE(is_better({.replay = Replay::lost, .reproducer = {.instructions = 3}}, large));
  EXPECT_TRUE(is_better({.replay = Replay::confirmed, .reproducer = {.instructions = 3}}, large));
}

}  // namespace
}  // namespace lockstep
