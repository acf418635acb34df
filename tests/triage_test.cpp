// From failures to one finding for each bug: stacks, blame, duplicates, what is known, reductions and rechecks.
#include <fmt/format.h>

#include <set>

#include "fuzz/checker.h"
#include "oracle/formats/formats.h"
#include "reports/findings/code_change.h"
#include "reports/findings/complaint.h"
#include "reports/findings/folder.h"
#include "reports/findings/paths.h"
#include "reports/findings/title.h"
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using Json = nlohmann::json;

const std::string small_test = source_path("corpus/outside/opt-negate-udiv.amber");

class Triage : public StandInTest {
 protected:
  // A program that crashes in `second_bug` if it is given a word, and else in `first_bug`.
  std::string crashing_program() const {
    write("crash.cpp", R"(namespace opt { template <class T> void first_bug(T* p) { *p = 1; }
      void second_bug(volatile int* p) { *p = 2; } }
      int main(int count, char**) { count > 1 ? opt::second_bug(nullptr) : opt::first_bug<volatile int>(nullptr); })");
    EXPECT_TRUE(run_process({"c++", "-O0", path("crash.cpp"), "-o", path("crash")}, 300)->succeeded());
    return path("crash");
  }
  // The installed spirv-opt, but for the `cases` of a shell's case statement over its arguments.
  std::string optimizer(const std::string& cases) const {
    return script("opt/tool", fmt::format("case \"$*\" in *--print-all*) ;; {} esac\nexec spirv-opt \"$@\"", cases));
  }
  Json findings_of(const Words& words, const char* count, int status = 1) const {
    const Words start{"fuzz", "--seed", "1", "--count", count, "--jobs", "1", "--out", path("out")};
    return json_of(start + words, status).at(0)["findings"];
  }
};

TEST_F(Triage, CrashesOfOneStageAreToldApartByTheirStacks) {
  const std::string tool = build("two", fmt::format("chosen && exec '{0}' second; exec '{0}'", crashing_program()));
  std::set<std::string> tops;
  for (const Json& finding : findings_of(testing(tool) + Words{"--no-reduce"}, "10")) {
    tops.insert(finding["stack"].at(0).get<std::string>());
    EXPECT_EQ(finding["stack"].at(1), "main");
    EXPECT_EQ(finding["title"], "tool crashes in " + finding["stack"][0].get<std::string>());
  }
  EXPECT_EQ(tops, (std::set<std::string>{"opt::first_bug", "opt::second_bug"}));
}

TEST_F(Triage, CrashesOfAStrippedToolAreToldApartByTheirFunctions) {
  write("crash.cpp", R"(void helper(volatile int* p, int way) { if (way == 1) *p = 1; p[1] = 2; }
      void other(volatile int* p) { *p = 3; }
      int main(int count, char**) { count == 1 ? helper(nullptr, 1) : count == 2 ? helper(nullptr, 2) : other(nullptr); })");
  ASSERT_TRUE(run_process({"c++", "-O0", "-s", path("crash.cpp"), "-o", path("crash")}, 300)->succeeded());
  const auto count_findings = [&](const std::string& name, const char* words) {
    const std::string tool = build(name, fmt::format("chosen && exec '{0}' {1}; exec '{0}'", path("crash"), words));
    return findings_of(testing(tool) + Words{"--no-reduce"}, "10").size();
  };
  EXPECT_EQ(count_findings("one-function", "a"), 1U);
  EXPECT_EQ(count_findings("two-functions", "a b"), 2U);
}

TEST_F(Triage, AReproducerKeepsOnlyTheSpellingThatItNeeds) {
  const std::string tool = build("picky", R"(spirv-dis "$in" | grep -q 'BuiltIn WorkgroupSize' && edit /OpStore/d)");
  const Json findings = findings_of(testing(tool) + Words{"--max-findings", "1"}, "10");
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(load_test(findings[0]["reproducer"])->settings.spellings, bit_of(spirv::Spelling::workgroup_size_constant));
}

TEST_F(Triage, ABugThatTwoPassesReachIsOneFindingThatListsThem) {
  const std::string tool = optimizer(fmt::format("*--ccp*|*--strip-debug*) exec '{}';;", crashing_program()));
  const Words target{"--target", "spirv-opt:--ccp --strip-debug", "--tool", tool};
  for (int run = 0; run < 2; ++run) {  // The second resumes.
    const Json findings = findings_of(target, "1");
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0]["also_in"], Json{"strip-debug"});
    EXPECT_EQ(findings[0]["hits"], 2);
  }
  EXPECT_TRUE(path_exists(path("out/spirv-opt-crash-ccp/same-bug/spirv-opt-crash-strip-debug/reproducer.amber")));
  const Folder folder = read_folder(path("out")).or_throw();
  EXPECT_EQ(folder.findings.at(0).hits, 2U);
  const Words recheck{"recheck", path("out"), "--tool", tool};
  optimizer(fmt::format("*--strip-debug*) exec '{}';;", path("crash")));
  EXPECT_EQ(json_of(recheck, 1).at(0)["result"], "changed");
  for (const std::string& gap : folder.gaps) EXPECT_FALSE(contains(gap, "deleted"));
}

TEST_F(Triage, APassThatIsRightInAProcessOfItsOwnIsNotBlamed) {
  const Words check{"check", small_test, "--target",
                    "spirv-opt:--unify-const --compact-ids --cfg-cleanup --strip-debug"};
  const auto blame = [&](const char* pattern) {
    return json_of(check + Words{"--tool", optimizer(pattern + std::string(") kill -SEGV $$;;"))}, 1).at(0)["blame"];
  };
  EXPECT_EQ(blame("*--compact-ids*--strip-debug*"), "compact-ids");
  EXPECT_EQ(blame("*--strip-debug*"), "strip-debug");
}

TEST_F(Triage, AReleaseKnowsOnlyTheTestsThatItFailsItself) {
  const Json description = json_of({"check", small_test, "--target", "spirv-opt:--strip-debug"}, 0).at(0)["target"];
  const Json entry{{"kind", "crash"}, {"blame", "strip-debug"}, {"pattern", "*"}};
  const Json baseline{
      {"format", 2}, {"target", "spirv-opt"}, {"tool", description}, {"released", true}, {"known", {entry}}};
  const Json findings =
      findings_of({"--target", "spirv-opt:--strip-debug", "--no-reduce", "--baseline",
                   write("known.json", baseline.dump()), "--tool", optimizer("*--strip-debug*) kill -SEGV $$;;")},
                  "2");
  EXPECT_EQ(findings.at(0)["known"], nullptr);
}

TEST_F(Triage, AnEntryWhoseTestPassesExcusesNothing) {
  const Json entry{{"kind", "crash"}, {"blame", "tool"}, {"pattern", "*"}, {"test", small_test}};
  const Words known{"--no-reduce", "--baseline",
                    write("known.json", Json{{"format", 1}, {"target", "cmd"}, {"known", {entry}}}.dump())};
  const std::string is_large = "[ $(wc -c <\"$in\") -gt 1000 ]";
  findings_of(testing(build("new", fmt::format("{} && chosen && kill -SEGV $$", is_large))) + known, "10", 1);
  findings_of(testing(build("old", fmt::format("if ! {} || chosen; then kill -SEGV $$; fi", is_large))) + known, "10",
              0);
}

TEST_F(Triage, AReductionStaysWhereTheBasePasses) {
  const std::string base = build("old", "spirv-dis \"$in\" | grep -q OpUDiv || kill -SEGV $$");
  const Words changed = testing(build("new", "kill -SEGV $$"));
  const Words reduce = Words{"reduce", small_test, "-o", path("small.amber"), "--jobs", "1"} + changed;
  EXPECT_EQ(lockstep(reduce + Words{"--base-tool", base}).exit_status, 0);
  EXPECT_EQ(lockstep(Words{"check", path("small.amber")} + testing(base)).exit_status, 0);
  expect_refusal(reduce + Words{"--base-tool", changed.back()}, 2, "the base fails it too");
}

TEST_F(Triage, AFindingThatRestsOnAnExpectedValueKeepsTheCodeThatComputesIt) {
  write("wrong.amber", R"(#!amber
SHADER compute cs GLSL
#version 450
layout(set = 0, binding = 0) buffer B { uint a, b, product, other; };
void main() { other = bitCount(a) + findLSB(b); product = a * b; }
END
BUFFER words DATA_TYPE uint32 DATA 6 7 0 0 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT words IDX 0 EQ 6 7 41 2
)");
  ASSERT_EQ(lockstep({"reduce", "wrong.amber", "-o", "small.amber", "--jobs", "1"}).exit_status, 0);
  const std::string text = read_file("small.amber").or_throw();
  EXPECT_TRUE(contains(text, "OpIMul"));
  EXPECT_FALSE(contains(text, "OpBitCount"));
  EXPECT_EQ(json_of({"check", "small.amber"}, 1).at(0)["words"].at(0)["actual"], "0x0000002a");
}

TEST_F(Triage, ARecheckSaysWhatABuildHasFixed) {
  const Words plant{"--plant", "fneg64-keeps-nan"};
  const Words gate{"gate",    "--corpus", source_path("corpus/witnesses/fneg64-keeps-nan.amber"), "--seed", "1",
                   "--count", "1"};
  json_of(gate + plant, 1);
  const Words recheck{"recheck", "lockstep-gate/run-1"};
  EXPECT_EQ(json_of(recheck + plant, 1).at(0)["result"], "fails");
  EXPECT_EQ(json_of(recheck, 0).at(0)["result"], "fixed");
  const std::string page = read_file("lockstep-gate/run-1/report.html").or_throw();
  for (const char* part : {">fixed<", "fixed in self", "still fails in self, planted"})
    EXPECT_TRUE(contains(page, part));
}

TEST_F(Triage, ARecheckRunsNoCommandThatOnlyTheFolderNames) {
  findings_of(testing(build("old", "kill -SEGV $$")) + Words{"--no-reduce"}, "1");
  expect_refusal({"recheck", "out", "--tool", "sh"}, 2, "--target");
  EXPECT_EQ(json_of(Words{"recheck", "out"} + testing(build("new", "")), 0).at(0)["result"], "fixed");
  EXPECT_EQ(json_of(Words{"recheck", "out"} + testing(build("picky", "exit 1")), 3).at(0)["result"], "unjudged");
}

TEST(Complaints, LoseTheirPlaceAndAreComparedByTheRule) {
  const auto invalid = [](const std::string& text) { return Verdict{.message = "the output: instruction 7: " + text}; };
  const Verdict wrap = invalid("NoSignedWrap decoration may not be applied to Select %4 = OpSelect %uint %16 %a %b"),
                store = invalid(
                    "OpStore Pointer <id> '9[%9]'s type does not match Object <id> '6[%6]'s type. OpStore %9 %6"),
                extension = invalid("operand Int8(39) requires one of these extensions: SPV_A OpCapability Int8");
  EXPECT_EQ(complaint_in(wrap), "NoSignedWrap decoration may not be applied to Select");
  EXPECT_EQ(complaint_in(store), "OpStore Pointer type does not match Object type");
  EXPECT_EQ(complaint_in(extension), "operand Int8 requires one of these extensions: SPV_A");
  EXPECT_TRUE(is_same_complaint(wrap, invalid("NoUnsignedWrap decoration may not be applied to Select")));
  EXPECT_TRUE(is_same_complaint(store, invalid("AtomicAnd: expected Value to be of type Result Type")));
  EXPECT_FALSE(is_same_complaint(wrap, store));
}

TEST(Complaints, AboutTwoFunctionsOfGlslAreTwoFindings) {
  const auto lacks = [](const std::string& function) {
    return Verdict{.judgement = Judgement::finding,
                   .message = "its GLSL does not compile: " + function + " no matching overloaded function found",
                   .kind = FindingKind::invalid};
  };
  EXPECT_FALSE(is_same_complaint(lacks("uaddCarry"), lacks("interpolateAtSample")));
  EXPECT_FALSE(same_finding(lacks("uaddCarry"), lacks("interpolateAtSample")));
  EXPECT_TRUE(same_finding(lacks("uaddCarry"), lacks("uaddCarry")));
}

TEST(Complaints, ReductionKeepsToOneRuleOfVulkan) {
  const auto cites = [](const std::string& place, const std::string& number) {
    return Verdict{.judgement = Judgement::finding,
                   .message = place + ": [VUID-StandaloneSpirv-None-" + number + "] It is wrong",
                   .kind = FindingKind::invalid};
  };
  EXPECT_FALSE(same_finding(cites("instruction 9", "10870"), cites("instruction 9", "10684")));
  EXPECT_TRUE(same_finding(cites("instruction 9", "10870"), cites("instruction 4", "10870")));
}

TEST(Complaints, AFailedCallIsNotTheDeathOfADriver) {
  const auto crash = [](const std::string& message) {
    return Verdict{.judgement = Judgement::finding, .message = message, .kind = FindingKind::crash};
  };
  const Verdict death = crash("the driver: killed by signal 6 (Aborted)");
  EXPECT_FALSE(same_finding(crash("vkCreateComputePipelines failed: VkResult -13"), death));
  EXPECT_FALSE(same_finding(crash("ocloc exited with status 245: internal compiler error"), death));
  EXPECT_FALSE(same_finding(crash("clFinish failed with error -9999"), death));
  EXPECT_TRUE(same_finding(crash("the driver: killed by signal 11 (Segmentation fault)"), death));
}

TEST(Titles, NameTheEditAndAreToldApart) {
  const auto with = [](const std::string& before, const std::string& after) {
    const std::string head =
        "%int = OpTypeInt 32 1\n%a = OpConstant %int -5\n%b = OpConstant %int 3\n%f = OpFunction\n";
    Finding finding;
    finding.witness = {.verdict = {.kind = FindingKind::wrong_result, .blame = "pass", .words = {{.actual = 3}}},
                       .reduced = true};
    finding.witness.verdict.explanation = {.before = head + before, .after = head + after};
    return finding;
  };
  const std::string minimum = "%m = OpExtInst %int %1 SMin %a %b\n", load = "%x = OpLoad %int %p\n";
  std::vector<Finding> findings{
      with(minimum + "OpStore %p %m", minimum + "OpStore %p %b"),
      with(load + "%r = OpUDiv %int %x %b\nOpStore %p %r", load + "%r = OpSDiv %int %x %b\nOpStore %p %r"),
      with(minimum + "OpStore %p %m", "OpStore %p %b")};
  tell_titles_apart(findings);
  EXPECT_EQ(title_of(findings[0]), "pass folds SMin of constants as unsigned");
  EXPECT_EQ(title_of(findings[1]), "pass wrongly turns OpUDiv into OpSDiv");
  EXPECT_EQ(title_of(findings[2]), "pass folds SMin of constants as unsigned, case 2");
}

TEST(Titles, TakeNothingForRemovedFromMachineCode) {
  Finding finding;
  finding.witness.reduced = true;
  finding.witness.verdict = {.kind = FindingKind::wrong_result, .blame = "ocloc"};
  finding.witness.verdict.explanation = {.before = "%f = OpFunction\n%n = OpSNegate %int %a\nOpStore %p %n\n",
                                         .after = "mov (16|M0) r2.0<1>:d -r1.0<1;1,0>:d\n"};
  EXPECT_TRUE(title_of(finding).starts_with("ocloc gives a wrong result"));
  EXPECT_EQ(title_of(finding).find("removes"), std::string::npos);
}

TEST(Titles, LeaveOutHowAKernelReachesItsBuffer) {
  Finding finding;
  finding.witness.reduced = true;
  finding.witness.verdict = {.kind = FindingKind::wrong_result, .blame = "driver"};
  finding.witness.verdict.explanation.before =
      "%f = OpFunction\n%n = OpSNegate %int %a\n%p = OpInBoundsPtrAccessChain %t %b %i\nOpStore %p %n\n";
  EXPECT_EQ(title_of(finding), "driver gives a wrong result for OpSNegate");
}

TEST(Edits, LeaveOutACallThatTheToolAdds) {
  const std::string body = "%f = OpFunction\nOpStore %p %b\n";
  Verdict wrapped;
  wrapped.explanation = {.before = body, .after = body + "%g = OpFunction\n%r = OpFunctionCall %void %f\n"};
  EXPECT_TRUE(change_in(wrapped).marked().empty());
}

TEST(Titles, DoNotTakeATimeLimitForAnEndlessLoop) {
  Finding finding;
  finding.witness.verdict = {.message = "out of steps", .kind = FindingKind::hang, .blame = "driver"};
  finding.witness.verdict.promise = Promise::terminates;
  EXPECT_EQ(title_of(finding), "driver makes code that never ends");
  finding.witness.verdict.message = "the driver: did not finish within 10 s";
  EXPECT_EQ(title_of(finding), "driver does not finish");
}

}  // namespace
}  // namespace lockstep::testing
