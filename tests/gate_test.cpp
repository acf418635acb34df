// `lockstep gate`, `keep` and `check --bisect`. Planted bugs and small scripts stand for changes to a compiler.
#include <fmt/format.h>

#include "reports/findings/paths.h"
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using Json = nlohmann::json;

const Words plant{"--plant", "fneg64-keeps-nan"};
const std::string witness = source_path("corpus/witnesses/fneg64-keeps-nan.amber");

class Gate : public StandInTest {
 protected:
  Json gate(Words words, int exit_status, const char* count = "1") const {
    words = Words{"gate", "--seed", "1", "--count", count, "--jobs", "1", "--out", path("out")} + words;
    if (!reduces) words.emplace_back("--no-reduce");
    return json_of(words, exit_status).at(0);
  }
  // "new lower_doubles", for each case that did not simply pass.
  static Words cases_of(const Json& outcome, bool generated) {
    Words cases;
    for (const Json& one : outcome["cases"]) {
      if (one["generated"] != generated) continue;
      cases.push_back(one["standing"].get<std::string>() +
                      (one["blame"].is_null() ? "" : " " + one["blame"].get<std::string>()));
    }
    return cases;
  }
  // A compiler that changes nothing, and crashes if the shell's condition holds.
  std::string crashing_if(const std::string& name, const std::string& condition) const {
    return build(name, fmt::format("if {}; then kill -SEGV $$; fi", condition));
  }
  std::string junit(const std::string& xpath) const {
    const ProcessResult result = run_process({"xmllint", "--xpath", xpath, path("out/junit.xml")}, 60).or_throw();
    EXPECT_EQ(result.err, "");
    return result.out.substr(0, result.out.find_last_not_of('\n') + 1);
  }

  bool reduces = false;
};

TEST_F(Gate, IsRedOnlyWhereTheBasePasses) {
  const std::string name = "corpus/a <&\"]]> `{0}`\xff.amber";
  write(name, read_file(witness).or_throw());
  const Json red = gate(plant + Words{"--base-tool", build_path("lockstep")}, 1);
  EXPECT_EQ(cases_of(red, false), Words{"new lower_doubles"});
  EXPECT_TRUE(path_exists(red["cases"][0]["folder"].get<std::string>() + "/reproducer.amber"));
  EXPECT_EQ(junit("string(//testsuite[@name='corpus' and @failures=1]/testcase[failure]/@name)"),
            "corpus/a <&\"]]> `{0}`\uFFFD.amber");
  const Json sarif = Json::parse(read_file(path("out/results.sarif")).or_throw());
  const Json& result = sarif["runs"][0]["results"].at(0);
  EXPECT_EQ(sarif["version"], "2.1.0");
  EXPECT_EQ(result["level"], "error");
  EXPECT_TRUE(contains(result["message"]["text"], "`{{0}}`"));
  EXPECT_TRUE(contains(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "/a%20%3C%26%22%5D"));
  const std::string summary = read_file(path("out/summary.md")).or_throw();
  for (const char* part : {"failed: 1 new finding, in lower_doubles", "gate --seed 1 --count 1", "```diff"}) {
    EXPECT_TRUE(contains(summary, part));
  }
  EXPECT_TRUE(contains(read_file(path("out/report.html")).or_throw(), "What lower_doubles changed"));

  const Words old{"--base-tool", script("old", fmt::format("[ $1 = check ] && set -- \"$@\" --plant fneg64-keeps-nan\n"
                                                           "exec '{}' \"$@\"",
                                                           build_path("lockstep")))};
  EXPECT_EQ(cases_of(gate(plant + old, 0), false), Words{"known lower_doubles"});
  EXPECT_EQ(junit("concat(count(//failure), ' ', count(//testsuite[@name='corpus']//skipped))"), "0 1");
  EXPECT_EQ(cases_of(gate(old, 0), false), Words{"fixed"});
  EXPECT_TRUE(path_exists(red["cases"][0]["folder"])) << "later runs must leave it";
  expect_refusal({"gate", "--base-tool", "true", "--out", path("out")}, 2, "another build of lockstep");
}

TEST_F(Gate, AFrequentOldBugDoesNotHideANewOneOfItsBucket) {
  // A reduction could slide into the old bug, which takes all small modules and half of the others.
  const std::string old = crashing_if("old", "n=$(wc -c <\"$1\"); [ $n -lt 1000 ] || [ $((n % 8)) = 0 ]");
  EXPECT_EQ(cases_of(gate(testing(old) + Words{"--base-tool", old}, 0, "12"), true), Words{"known tool"});

  reduces = true;
  const Json red = gate(testing(crashing_if("new", "true")) + Words{"--base-tool", old}, 1, "12");
  EXPECT_EQ(cases_of(red, true).front(), "new tool");
  EXPECT_EQ(cases_of(red, true).back(), "known tool");
  EXPECT_EQ(lockstep(Words{"check", red["cases"][0]["file"]} + testing(old)).exit_status, 0);
}

TEST_F(Gate, WhatCannotBeJudgedIsNeitherNewNorAPass) {
  const std::string refusing = script("refusing/tool", "echo no such feature; exit 1");
  const Json outcome = gate(testing(crashing_if("new", "true")) + Words{"--base-tool", refusing}, 3, "2");
  EXPECT_EQ(cases_of(outcome, true), Words{"undecided tool"});
  EXPECT_TRUE(contains(outcome["cases"][0]["reason"], "no such feature"));

  EXPECT_TRUE(contains(gate(testing(refusing), 3, "2")["message"], "only 0 of 2"));
  EXPECT_EQ(junit("count(//error)"), "1");
  for (const char* name : {"corpus/a.ir", "corpus/b.ir"})
    write(name, read_file(source_path("corpus/regressions/shared-64-bit-atomics.ir")).or_throw());
  gate(testing(crashing_if("right", "false")), 0);
  EXPECT_TRUE(contains(read_file(path("out/summary.md")).or_throw(), "left out 2 files for other targets"));
  write("corpus/bad.amber", "#!amber\nNONSENSE\n");
  EXPECT_EQ(cases_of(gate({}, 2), false), Words{"unreadable"});
}

TEST_F(Gate, LuckFailsNoChange) {
  write("corpus/a.amber", read_file(source_path("corpus/outside/opt-negate-udiv.amber")).or_throw());
  const std::string flaky = crashing_if("flaky", "spirv-dis \"$in\" | grep -q OpUDiv && [ $(run_number) -le 2 ]");
  EXPECT_EQ(cases_of(gate(testing(flaky), 0), false), Words{"flaky tool"});
  // Both crash on that file alone, the base from its third run on.
  const std::string is_the_file = "[ $(wc -c <\"$in\") -lt 1000 ]";
  const Words lucky_base{"--base-tool", crashing_if("base", is_the_file + " && [ $(run_number) -gt 2 ]")};
  EXPECT_EQ(cases_of(gate(testing(crashing_if("new", is_the_file)) + lucky_base, 0), false), Words{"known tool"});
}

TEST_F(Gate, ABaselineLearnsABugAndForgetsItOnceItIsFixed) {
  const Words broken = testing(crashing_if("new", "chosen || [ $(wc -c <\"$in\") -lt 1000 ]"));
  const Words mended = testing(crashing_if("mended", "false"));
  const Words baseline{"--baseline", path("bugs/known.json")}, update = baseline + Words{"--update-baseline"};
  expect_refusal(Words{"gate", "--out", path("out")} + baseline, 2, "--update-baseline");
  gate(mended + update, 0);
  EXPECT_EQ(cases_of(gate(broken + baseline, 1, "12"), true), Words{"new tool"});
  gate(broken + update, 0, "12");
  const Json known = gate(broken + baseline, 0, "12");
  EXPECT_EQ(cases_of(known, true), Words{"known tool"});
  EXPECT_EQ(cases_of(known, false), Words{"known tool"});

  // A regression test is not excused by another bug of its pass.
  const Words regression{"--corpus", source_path("corpus/outside/opt-negate-udiv.amber")};
  EXPECT_EQ(cases_of(gate(broken + baseline + regression, 1), false), (Words{"new tool", "known tool"}));

  EXPECT_EQ(cases_of(gate(mended + update, 0), false), Words{"fixed"});
  EXPECT_EQ(Json::parse(read_file(path("bugs/known.json")).or_throw())["known"], Json::array());
}

TEST_F(Gate, ABaselinesListIsRedOnlyForATestThatUsedToPass) {
  const Words baseline{"--baseline", path("known.json")};
  gate(testing(crashing_if("old", "chosen")) + baseline + Words{"--update-baseline"}, 0, "16");
  const Words other_seed = Words{"gate", "--seed", "77", "--no-reduce", "--out", path("out")} + baseline;
  const Words harmless = testing(crashing_if("harmless", "true && chosen"));
  EXPECT_EQ(json_of(other_seed + harmless, 0).at(0)["tests"], 16);
  // The new crash has the stage and the message of the old one.
  const Words worse = testing(crashing_if("worse", "chosen || [ $(($(wc -c <\"$in\") % 12)) = 0 ]"));
  EXPECT_EQ(cases_of(json_of(other_seed + worse, 1).at(0), true), (Words{"new tool", "known tool"}));

  Json outdated = Json::parse(read_file(path("known.json")).or_throw());
  outdated["list"]["generator"] = outdated["list"]["tests"] = "of another release";
  outdated["known"] = Json::array();
  write("known.json", outdated.dump());
  EXPECT_TRUE(contains(gate(harmless + baseline, 3, "16")["message"], "--update-baseline"));
}

TEST_F(Gate, TheBuildThatABaselineWasWrittenForIsGreenOnAnyTests) {
  const Words baseline{"--baseline", path("known.json")}, corpus{"--corpus", witness};
  gate(plant + baseline + Words{"--update-baseline"}, 0);
  EXPECT_EQ(cases_of(gate(plant + baseline + corpus, 0), false).back(), "known lower_doubles");
  gate(plant + Words{"--plant", "idiv-pow2-negative"} + baseline + corpus, 1);
}

TEST_F(Gate, ReadsBaselinesAsPeopleSaveThemAndNamesEachMistake) {
  write("corpus/a.amber", read_file(witness).or_throw());
  const auto with = [&](const std::string& entry, const std::string& head = R"("format": 1, "target": "self")") {
    return Words{"--baseline",
                 write("known.json", fmt::format("\xEF\xBB\xBF{{{},\r\n\t\"known\": [{}]}}", head, entry))};
  };
  gate(plant + with(R"({"kind": "wrong-result", "blame": "lower_doubles", "rewrite": "*"})"), 0);
  gate(plant + with(R"({"kind": "crash", "blame": "lower_doubles", "rewrite": "*"})"), 1);

  const Words start{"gate", "--out", path("out")};
  expect_refusal(start + with(R"({"kind": "hang", "blame": "a", "rewrit": "b"})"), 2,
                 "entry 1: unknown field 'rewrit'");
  expect_refusal(start + with(R"({"kind": "bad", "blame": "a"})"), 2, "unknown kind 'bad'");
  expect_refusal(start + with("{"), 2, "line 2");
  expect_refusal(start + with(std::string(100'000, '[')), 2, "too deeply");
  expect_refusal(start + with("", R"("format": 3)"), 2, "has format 3");
  expect_refusal(start + with("", R"("format": 2, "target": "self", "list": {"seed": -1})"), 2, "list: 'seed' must");
  expect_refusal(start + with("", R"("format": 1, "target": "igc")"), 2, "for the target 'igc'");
}

TEST_F(Gate, AKeptFindingGuardsTheCorpus) {
  reduces = true;
  const std::string folder = gate(plant + Words{"--corpus", witness}, 1)["cases"][0]["folder"];
  EXPECT_EQ(Json::parse(read_file(folder + "/finding.json").or_throw())["reduced"], true);
  reduces = false;
  write("corpus/taken.amber", read_file(source_path("corpus/outside/opt-negate-udiv.amber")).or_throw());
  const Words keep{"keep", folder, "--corpus", path("corpus")};
  expect_refusal(keep + Words{"--name", "taken"}, 2, "another test has that name");
  EXPECT_EQ(lockstep(keep + Words{"--name", "nan"}).out, path("corpus/nan.amber\n"));
  EXPECT_EQ(cases_of(gate(plant, 1), false), Words{"new lower_doubles"});
  EXPECT_EQ(cases_of(gate({}, 0), false), Words());

  const Words baseline{"--baseline", path("known.json")};
  EXPECT_EQ(lockstep(keep + baseline + Words{"--note", "bug 12"}).out, path("corpus/nan.amber\n"));
  EXPECT_TRUE(contains(gate(plant + baseline, 0)["cases"][0]["reason"], "bug 12"));
}

TEST_F(Gate, CheckGivesTheStatusesOfGitBisect) {
  const auto status = [&](const Words& words) { return lockstep(Words{"check", "--bisect"} + words).exit_status; };
  EXPECT_EQ(status({witness}), 0);
  EXPECT_EQ(status(plant + Words{witness}), 1);
  EXPECT_EQ(status({witness, "--target", "spirv-opt", "--tool", path("not-built")}), 125);
  EXPECT_EQ(status({path("missing.amber")}), 128);
  EXPECT_EQ(status({witness, "--no-such-option"}), 128);
}

}  // namespace
}  // namespace lockstep::testing
