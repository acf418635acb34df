// No way for a build to be broken, or for a job to be wrongly set up, may leave `fuzz`, `check` or `gate` green.
#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

constexpr int red = 1, unjudged = 3;

struct Way {
  std::string name, fault;
  int without_base = red, in_gate = red;  // The statuses: of `fuzz` and `check`, and of `gate` with a base.
  std::string fault_of_base;
};

const std::string crash = "kill -SEGV $$", refuse = "{ echo 'cannot compile this' >&2; exit 1; }";

const std::string draw = source_path("oracle/formats/samples/draw.amber");

const std::vector<Way> ways{
    {"refuses_a_third", "chosen && " + refuse, unjudged},
    {"refuses_loops", R"(spirv-dis "$in" | grep -q OpLoopMerge && )" + refuse, unjudged},
    {"refuses_without_a_word", "chosen && exit 2", unjudged},
    {"reports_an_internal_error", "chosen && { echo 'internal compiler error' >&2; exit 1; }"},
    {"crashes", "chosen && " + crash},
    {"crashes_behind_a_shell", "chosen && { sh -c 'kill -SEGV $$'; exit $?; }"},
    {"crashes_in_a_pipe", "chosen && { sh -c 'kill -SEGV $$' | grep -q output; exit $?; }"},
    {"trips_a_sanitizer", "chosen && { echo '==7==ERROR: AddressSanitizer: heap-use-after-free' >&2; exit 1; }"},
    {"is_always_killed", "chosen && kill -KILL $$"},
    {"hangs", "chosen && exec sleep 100"},
    {"spins", "chosen && while :; do :; done"},
    {"fails_every_run_at_random", "one_in 2 && " + crash + R"(; exec head -c 100 "$in" >"$out")"},
    {"fails_most_runs_at_random", "one_in 4 || " + crash},
    {"fails_far_more_often_than_its_base", "one_in 6 || " + crash, red, red, "one_in 2000 && " + crash},
    {"writes_nothing", "chosen && exit 0"},
    {"cuts_its_output_short", R"(chosen && exec head -c 400 "$in" >"$out")"},
    {"repeats_its_first_output", R"(cp -n "$in" "$0.first"; exec cp "$0.first" "$out")"},
    {"miscompiles", "edit s/OpIAdd/OpISub/"},
    {"drops_stores", "edit /OpStore/d"},
    {"breaks_only_vertex_shaders", R"(spirv-dis "$in" | grep -q 'OpEntryPoint Vertex' && edit /OpStore/d)"},
    {"lacks_a_library", "echo 'error while loading shared libraries: libtool.so' >&2; exit 127", unjudged},
    {"crashes_always_as_does_its_base", crash, red, unjudged, crash},
    {"refuses_all_as_does_its_base", refuse, unjudged, unjudged, refuse},
    {"crashes_and_its_base_is_broken", "chosen && " + crash, red, unjudged, crash},
    {"refuses_and_its_base_is_broken", "chosen && " + refuse, unjudged, unjudged, refuse},
};

class BrokenBuild : public StandInTest, public ::testing::WithParamInterface<Way> {};

TEST_P(BrokenBuild, IsNeverGreen) {
  const Way& way = GetParam();
  const Words subject = testing(build("new", way.fault)) + Words{"--timeout", "500ms"};
  const Words campaign{"--seed", "1", "--count", "30", "--no-reduce"};
  const auto expect = [](const Words& words, int status) {
    const ProcessResult result = lockstep(words);
    EXPECT_EQ(result.exit_status, status) << words[0] << '\n' << result.out << result.err;
    EXPECT_FALSE(contains(result.err, "lockstep: internal error"));
  };
  expect(Words{"fuzz"} + subject + campaign, way.without_base);
  expect(Words{"check", generated_tests(12), draw} + subject, way.without_base);
  expect(Words{"gate", "--base-tool", build("base", way.fault_of_base)} + subject + campaign, way.in_gate);
  if (way.fault_of_base.empty()) expect(Words{"gate"} + subject + campaign, way.without_base);
}

INSTANTIATE_TEST_SUITE_P(Matrix, BrokenBuild, ::testing::ValuesIn(ways),
                         [](const auto& instance) { return instance.param.name; });

class Green : public StandInTest {
 protected:
  static int status_of(const Words& words) { return lockstep(words).exit_status; }
  Words fuzz(const std::string& tool, const std::string& out, const Words& more = {}) const {
    return Words{"fuzz", "--seed", "1", "--count", "12", "--no-reduce", "--out", path(out)} + testing(tool) + more;
  }
  Words merge(const Words& folders) const {
    std::filesystem::remove_all(path("merged"));
    return Words{"merge", "--out", path("merged")} + folders;
  }
  void expect_unjudged(const Words& words, const std::string& why) const {
    const ProcessResult result = lockstep(words);
    EXPECT_EQ(result.exit_status, unjudged) << result.out << result.err;
    EXPECT_TRUE(contains(result.err, why));
  }
};

TEST_F(Green, IsWhatABuildWithOldFaultsGetsAgainstItself) {
  for (const std::string& fault :
       {std::string(), "chosen && " + crash, "chosen && " + refuse, "one_in 10 && " + crash}) {
    const std::string tool = build("same", fault);
    const ProcessResult result =
        lockstep(Words{"gate", "--seed", "2", "--count", "100", "--no-reduce", "--base-tool", tool} + testing(tool));
    EXPECT_EQ(result.exit_status, 0) << fault << '\n' << result.out;
  }
}

TEST_F(Green, IsWhatAHarmlessEditGets) { EXPECT_EQ(status_of(fuzz(build("new", "edit /OpName/d"), "out")), 0); }

TEST_F(Green, IsNotLeftInTheGatesFilesByAnEarlierRun) {
  ASSERT_EQ(status_of(Words{"gate", "--count", "2", "--seed", "1"} + testing(build("right", ""))), 0);
  ASSERT_TRUE(read_file("lockstep-gate/junit.xml"));
  for (const char* command : {"fuzz", "gate"})
    EXPECT_EQ(status_of(Words{command} + testing(path("unbuilt"))), unjudged);
  EXPECT_FALSE(read_file("lockstep-gate/junit.xml"));
}

TEST_F(Green, IsNotWhatABuildGetsThatHasLostAnExtension) {
  const std::string tool = build("new", R"(grep -q SPV_KHR_integer_dot_product "$in" && )" + refuse);
  const Words gate{"gate", "--seed", "1", "--count", "200", "--max-findings", "1", "--no-reduce"};
  EXPECT_EQ(status_of(gate + Words{"--base-tool", build("base", "")} + testing(tool)), red);
}

TEST_F(Green, ANewRefusalIsReducedAndQuotedWhole) {
  const std::string base = build("base", R"(spirv-dis "$in" | grep -q OpIAdd || { echo 'too small' >&2; exit 1; })");
  const std::string tool = build("new", R"(spirv-dis "$in" | grep -q OpLoopMerge &&
      { printf 'stdin\nerror: loops are gone\n  note: see the log\n' >&2; echo 'giving up'; exit 1; })");
  const json outcome =
      json_of(Words{"gate", "--seed", "1", "--max-findings", "1", "--count", "30", "--base-tool", base} + testing(tool),
              red)
          .at(0);
  const json& found = outcome["cases"].at(0);
  EXPECT_EQ(found["standing"], "new");
  EXPECT_EQ(found["kind"], "refusal");
  EXPECT_TRUE(contains(found["message"], "stdin | error: loops are gone | note: see the log | giving up"));
  EXPECT_LE(json::parse(read_file(found["folder"].get<std::string>() + "/finding.json").or_throw())["instructions"],
            25);
  EXPECT_EQ(run_process({"sh", "-c", found["replay"]}, 60)->exit_status, red);
  EXPECT_EQ(status_of(Words{"check", found["file"]} + testing(base)), 0);
}

TEST_F(Green, ATestThatHangsPastTheTimeLimitIsJudged) {
  const Words subject = Words{"--seed", "1", "--time", "2s", "--timeout", "3s", "--jobs", "2", "--no-reduce"} +
                        testing(build("new", "chosen && exec sleep 100"));
  EXPECT_EQ(json_of(Words{"fuzz"} + subject, red).at(0)["findings"].at(0)["kind"], "hang");
  EXPECT_EQ(json_of(Words{"gate", "--base-tool", build("base", "")} + subject, red).at(0)["cases"].at(0)["kind"],
            "hang");
}

TEST_F(Green, ATestThatOutlastsTheOvertimeIsCounted) {
  const std::string tool = build("new", "[ $(run_number) = 1 ] && exec sleep 100");
  const Words words{"fuzz", "--seed", "1", "--time", "1s", "--timeout", "1h", "--jobs", "2", "--out", path("out")};
  EXPECT_EQ(json_of(words + testing(tool), unjudged).at(0)["unsettled"], 1);
  expect_unjudged(merge({"out"}), "seemed to hang");
}

TEST_F(Green, NeedsMoreThanKnownFailures) {
  write("known.json",
        R"({"format": 1, "target": "cmd", "known": [{"kind": "crash", "blame": "tool", "pattern": "*"}]})");
  const Words baseline{"--baseline", path("known.json")};
  EXPECT_EQ(status_of(fuzz(build("some", "chosen && " + crash), "some", baseline)), 0);
  expect_unjudged(fuzz(build("all", crash), "all", baseline), "only 0 of 12 tests passed");
  expect_unjudged(merge({"all"}), "only 0 of 12 tests passed");
}

TEST_F(Green, AMergeNeedsEveryShardAndEveryCampaign) {
  const std::string tool = build("right", "");
  for (const std::string shard : {"1", "2", "3", "4"})
    ASSERT_EQ(status_of(fuzz(tool, shard, {"--shard", shard + "/4"})), 0);
  EXPECT_EQ(status_of(merge({"1", "2", "3", "4"})), 0);
  expect_unjudged(merge({"2"}), "of 4 shards, missing: 1, 3-4");

  ASSERT_EQ(status_of(Words{"fuzz", "--count", "2", "--out", "refused"} + testing(build("refusing", refuse))),
            unjudged);
  expect_unjudged(merge({"1", "2", "3", "4", "refused"}), "only 0 of 2 tests got a verdict");

  const std::string killer =
      build("killer", R"([ $(run_number) = 5 ] && kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat))");
  const Words killed = Words{program(), "fuzz", "--time", "1h", "--jobs", "1", "--out", "killed"} + testing(killer);
  ASSERT_EQ(run_process(killed, 60)->signal, SIGKILL);
  expect_unjudged(merge({"1", "2", "3", "4", "killed"}), "is unfinished");

  std::filesystem::create_directory("empty");
  expect_refusal(merge({"1", "2", "3", "4", "empty"}), 2, "neither a campaign nor a finding");
}

TEST_F(Green, DoesNotComeFromDeletingAFinding) {
  const Words campaign = fuzz(build("new", "chosen && " + crash), "out");
  const json first = json_of(campaign, red).at(0);
  for (const json& finding : first["findings"])
    std::filesystem::remove_all(path("out/" + finding["id"].get<std::string>()));
  expect_unjudged(merge({"out"}), "were deleted");
  expect_unjudged(campaign, "were deleted");
  expect_unjudged(merge({"out"}), "were deleted");
  EXPECT_EQ(status_of(campaign + Words{"--fresh"}), red);
}

TEST_F(Green, IsNotRememberedOnceAnyFileOfTheCompilerHasChanged) {
  const std::string inner = build("inner", ""), log = write("log", "");
  const std::string outer = script("outer", fmt::format("echo run >>{}\n\"$(dirname \"$0\")/inner/tool\" \"$@\"", log));
  const std::vector<std::string> commands{fmt::format("sh {} {{in}} {{out}}", inner), outer + " {in} {out}",
                                          fmt::format(R"(sh -c '{} "$0" "$1"' {{in}} {{out}})", outer)};
  for (const std::string& command : commands) {
    SCOPED_TRACE(command);
    build("inner", "");
    const Words words{"fuzz", "--seed", "1", "--count", "2", "--no-reduce", "--target", "cmd:" + command};
    EXPECT_EQ(json_of(words, 0).at(0)["resumed_tests"], 0);
    EXPECT_EQ(json_of(words, 0).at(0)["resumed_tests"], 2);
    build("inner", crash);
    EXPECT_EQ(json_of(words, red).at(0)["resumed_tests"], 0);
  }
}

TEST_F(Green, AFolderStandsForEveryShaderBelowIt) {
  const std::string shader =
      "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer W { uint w[]; };\n"
      "void main() { w[0] += 1u; }\n";
  for (const char* name : {"shaders/a.comp", "shaders/b.glsl", "shaders/c.comp.glsl", "elsewhere/d.comp"})
    write(name, shader);
  write("shaders/common.glsl", "float half_of(float x) { return x / 2; }\n");
  std::filesystem::create_directory_symlink("../elsewhere", "shaders/linked");
  std::filesystem::create_directory_symlink("../shaders", "elsewhere/ring");
  const ProcessResult all = lockstep({"check", "shaders"});
  EXPECT_EQ(all.exit_status, 0);
  EXPECT_TRUE(contains(all.err, "4 files: 4 pass"));
  EXPECT_TRUE(contains(all.out, "shaders/linked/d.comp: pass"));
  EXPECT_TRUE(contains(all.err, "shaders/common.glsl"));

  for (const char* name : {"shaders/e.geom", "shaders/e.hlsl", "shaders/e.glsl"}) {
    write(name, "#version 450\nvoid main() {}\n");
    EXPECT_EQ(json_of({"check", "shaders"}, unjudged).at(3)["file"], name);
    std::filesystem::remove(name);
  }
  std::filesystem::remove_all("elsewhere");
  EXPECT_EQ(status_of({"check", "shaders"}), 2);
}

}  // namespace
}  // namespace lockstep::testing
