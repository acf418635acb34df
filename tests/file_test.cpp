// `lockstep file`, always confined to a mock tracker.
#include <fmt/format.h>

#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/old_tools_testing.h"
#include "reports/findings/paths.h"
#include "reports/store.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"
#include "tests/tracker_testing.h"

namespace lockstep::testing {
namespace {

// What Debian 12's spirv-opt makes of a test of corpus/outside.
StoredFinding finding_of(const std::string& name, const std::string& flags) {
  const std::unique_ptr<Target> target = make_target("spirv-opt:" + flags, {}, old_spirv_opt()).or_throw();
  Test test = load_test(source_path("corpus/outside/" + name)).or_throw();
  test.settings = target->settle(test);
  const Verdict verdict = check(test, *target);
  const TemporaryFolder scratch;
  return {{.hits = 1,
           .witness = replayed_witness(test, verdict, {target.get()}, scratch.path(), {}),
           .cause = cause_of("spirv-opt", verdict)},
          {.target = "spirv-opt", .target_description = target->description(), .rules = Rules::vulkan}};
}

class File : public ProgramTest {
 protected:
  void TearDown() override { EXPECT_EQ(tracker.state().strays, Words()); }

  std::string stored(StoredFinding copy) const {
    FindingStore::open(path("out"), copy.provenance)->save(copy).or_throw();
    return copy.folder;
  }
  ProcessResult file(const Words& arguments, int exit_status) const {
    Words words = tracker.confinement(path("home"));
    words.insert(words.end(), {build_path("lockstep"), "file"});
    words.insert(words.end(), arguments.begin(), arguments.end());
    ProcessResult result = run_process(words, 600).or_throw();
    EXPECT_EQ(result.exit_status, exit_status) << result.out << result.err;
    return result;
  }
  // With stand-ins for programs that this machine need not have.
  ProcessResult reproduce(const std::string& folder) const {
    Words words = tracker.confinement(path("home"));
    words.push_back(folder + "/issue/reproduce.sh");
    return run_process(words, 600).or_throw();
  }
  void stand_in(const std::string& program, const std::string& script) const {
    run_process({"chmod", "+x", write("home/bin/" + program, "#!/bin/sh\n" + script + '\n')}, 60).or_throw();
  }

  // Before the tracker, since making it forks.
  StoredFinding finding = finding_of("opt-negate-udiv.amber", "--simplify-instructions");
  const StoredFinding invalid = finding_of("invalid-bitcast-u16.amber", "--ssa-rewrite --simplify-instructions");
  MockTracker tracker;
};

TEST_F(File, WritesAnIssueWhoseCommandsShowTheWrongResult) {
  finding.provenance.tool = "build/spirv-opt";
  const std::string folder = stored(finding);
  EXPECT_TRUE(contains(file({folder}, 0).out, "Nothing was posted"));
  EXPECT_EQ(tracker.state().requests, Words());
  const std::string issue = read_file(folder + "/issue/issue.md").or_throw();
  for (const char* part : {"# spirv-opt: simplify-instructions gives a wrong result", "expected 0xfffffff9",
                           "signed -7", "spirv-opt --simplify-instructions shader.spv", "SPIRV-Tools v20", "OpUDiv",
                           "#version 460", "--tool build/spirv-opt"}) {
    EXPECT_TRUE(contains(issue, part));
  }
  EXPECT_FALSE(contains(issue, path("")));

  const ProcessResult without_amber = reproduce(folder);
  EXPECT_EQ(without_amber.err.find("not found"), std::string::npos);
  for (const char* part : {"-         %22 = OpSNegate", "Byte 4 of words should be 0xfffffff9"}) {
    EXPECT_TRUE(contains(without_amber.out, part));
  }

  stand_in("amber", fmt::format("for last; do :; done; exec '{}' run \"$last\"", build_path("lockstep")));
  const ProcessResult result = reproduce(folder);
  EXPECT_EQ(result.exit_status, 1) << result.err;
  EXPECT_TRUE(contains(result.out, "reproducer.amber: pass"));
  EXPECT_TRUE(contains(result.out, "optimized.amber: wrong-result"));
}

TEST_F(File, ItsCommandsShowInvalidOutputWithSpirvToolsAlone) {
  const std::string folder = stored(invalid);
  file({folder}, 0);
  const ProcessResult result = reproduce(folder);
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_TRUE(path_exists(folder + "/issue/shader.opt.spv")) << result.err;
  EXPECT_TRUE(contains(result.err, "error: line"));
}

TEST_F(File, ReportsATestOfTheLedgerInTheWordsOfItsHeader) {
  const std::string text = read_file(source_path("corpus/outside/opt-negate-udiv.amber")).or_throw();
  const auto with_lines = [&](const std::string& lines) { return write("a.amber", "#!amber\n" + lines + text); };
  const std::string test = with_lines("# cause: It takes `-(x / c)` for <b>signed</b>. So much for [that](x).\n");
  file({test, "--tool", old_spirv_opt(), "--out", path("issue")}, 0);
  const std::string issue = read_file(path("issue/issue.md")).or_throw();
  for (const char* part :
       {"# spirv-opt: It takes -(x / c) for <b>signed</b>\n",
        R"(`-(x / c)` for \<b\>signed\</b\>. So much for \[that\])", "breaks: Integer arithmetic is exact",
        "Evidence: lavapipe", "`5b38abc87`", "expected 0xfffffff9", "spirv-opt --simplify-instructions shader.spv",
        "In the newest release: `fixed`"}) {
    EXPECT_TRUE(contains(issue, part));
  }
  EXPECT_FALSE(contains(issue, "seed"));

  const ProcessResult passes = file({test, "--target", "spirv-opt:--strip-debug", "--out", path("none")}, 3);
  EXPECT_TRUE(contains(passes.err, "is 'pass'; name another build with --tool"));
  EXPECT_TRUE(contains(file({with_lines("# target: cmd:cp {in} {out}\n")}, 2).err, "if you trust that"));
  EXPECT_TRUE(contains(file({write("b.amber", "#!amber\n# target: self\n")}, 2).err, "no comment 'finding: ...'"));
  EXPECT_FALSE(path_exists(path("none")));
}

TEST_F(File, PostsOnceAndKeepsWhatThePersonEdited) {
  const std::string folder = stored(finding), issue = folder + "/issue/issue.md";
  file({folder}, 0);
  const std::string text = read_file(issue).or_throw();
  write_file(issue, "# --my $(title)\r\n\r\nMy words." + text.substr(text.find('\n'))).or_throw();
  tracker.set({.searches_lag = true});
  EXPECT_TRUE(contains(file({folder, "--submit"}, 0).out, "Posted:\n  http://tracker.localhost/issues/1\n"));
  EXPECT_TRUE(contains(file({folder, "--submit", "--not-duplicate"}, 0).out, "Not posted again"));

  const std::vector<MockTracker::Issue> issues = tracker.state().issues;
  ASSERT_EQ(issues.size(), 1U);
  EXPECT_EQ(issues[0].repository, "KhronosGroup/SPIRV-Tools");
  EXPECT_EQ(issues[0].title, "--my $(title)");
  EXPECT_EQ(issues[0].body, "My words." + text.substr(text.find('\n')));
}

class FileWith : public File, public ::testing::WithParamInterface<const char*> {};

TEST_P(FileWith, LooksForDuplicatesFirst) {
  if (!find_program(GetParam()) && GetParam() == std::string("glab")) GTEST_SKIP() << "Debian 12 has no glab";
  const auto submit = [&](Words words, int exit_status) {
    words.insert(words.end(), {stored(finding), "--submit", "--with", GetParam(), "--repo", "team/compiler"});
    return file(words, exit_status).out;
  };
  tracker.set({.searches_fail = true});
  submit({}, 3);
  EXPECT_EQ(tracker.state().issues.size(), 0U);

  tracker.set({.issues = {{"", "simplify-instructions breaks my shader", ""}}});
  EXPECT_TRUE(contains(submit({}, 3), "issues/1 simplify-instructions breaks my shader"));
  EXPECT_TRUE(contains(submit({"--not-duplicate"}, 0), "Posted:\n  http://tracker.localhost/issues/2\n"));
  finding.provenance.seed = 99;  // Another campaign meets the same bug.
  EXPECT_TRUE(contains(submit({"--not-duplicate"}, 0), "already:\n  http://tracker.localhost/issues/2 "));
  ASSERT_EQ(tracker.state().issues.size(), 2U);
  EXPECT_TRUE(contains(tracker.state().issues[1].body, "OpUDiv"));
}

INSTANTIATE_TEST_SUITE_P(Clients, FileWith, ::testing::Values("gh", "glab"));

TEST_F(File, DoesNotPostAgainWhenAnAnswerWasLost) {
  const std::string folder = stored(finding);
  tracker.set({.searches_lag = true, .posts_time_out = true});
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(contains(file({folder, "--submit"}, 3).err, "may have posted"));
  EXPECT_EQ(tracker.state().issues.size(), 1U);
}

TEST_F(File, WritesTheBundleButRefusesToPostWhatMustNotBePosted) {
  const auto refusal = [&](const StoredFinding& refused, Words words) {
    const std::string folder = stored(refused);
    words.insert(words.end(), {folder, "--submit"});
    const std::string err = file(words, 2).err;
    return err + read_file(folder + "/issue/issue.md").or_throw();
  };
  StoredFinding flaky = finding, planted = finding, mesa = finding, own = finding;
  flaky.witness.replay = Replay::lost;
  own.provenance.target = planted.provenance.target = "self";
  planted.provenance.plants = {"phi-swap"};
  mesa.provenance = {.target = "vulkan", .target_description = "vulkan: llvmpipe, Mesa 22.3.6"};

  EXPECT_TRUE(contains(refusal(flaky, {}), "only a finding that replays"));
  EXPECT_TRUE(contains(refusal(own, {}), "--repo"));
  EXPECT_TRUE(contains(refusal(planted, {"--repo", "github.localhost/khronosgroup/spirv-tools"}), "a planted bug"));
  EXPECT_TRUE(contains(refusal(finding, {"--with", "glab", "--repo", "mesa/mesa"}), "Mesa forbids"));
  const std::string for_mesa = refusal(mesa, {"--repo", "team/compiler"});
  for (const char* part : {"Mesa forbids", "inxi -GSC -xx", "amber -d"}) EXPECT_TRUE(contains(for_mesa, part));
  EXPECT_EQ(tracker.state().requests, Words());
  EXPECT_TRUE(contains(file({path("out")}, 2).err, "not a finding"));
}

TEST_F(File, AFindingChoosesNoCommandAndNoRepository) {
  const std::string mark = path("ran"), touch = fmt::format("\n$(touch {0}) `touch {0}`; touch {0}\n", mark);
  StoredFinding hostile = finding;
  hostile.provenance.tool = hostile.provenance.program = hostile.witness.verdict.message = touch;
  hostile.witness.verdict.blame = "x\" repo:other/place --repo=other/place" + touch;
  std::string& text = hostile.witness.reproducer.text;
  const std::string pass = "--simplify-instructions";
  text.replace(text.find(pass), pass.size(), "-o" + mark);

  for (const std::string& target : {"spirv-opt:" + touch, "cmd:touch " + mark + touch}) {
    hostile.provenance.target = target;
    const std::string folder = stored(hostile);
    tracker.set({});
    file({folder, "--submit", "--repo", "team/compiler"}, 0);
    if (path_exists(folder + "/issue/reproduce.sh")) reproduce(folder);
    ASSERT_EQ(tracker.state().issues.size(), 1U);
    EXPECT_EQ(tracker.state().issues[0].repository, "team/compiler");
  }
  EXPECT_FALSE(path_exists(mark));
}

}  // namespace
}  // namespace lockstep::testing
