#include "oracle/check.h"

#include <gtest/gtest.h>

#include "compiler/spirv/writer.h"
#include "oracle/reference/reference.h"
#include "oracle/targets/rule_based.h"
#include "oracle/targets/stages.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep {
namespace {

// A compiler whose stages, named "0", "1" and so on, are given as text. The text "crash" crashes.
class Scripted final : public Target {
 public:
  explicit Scripted(std::vector<std::string> stages) : stages_(std::move(stages)) {}
  std::string description() const override { return "scripted"; }
  Rules rules() const override { return Rules::ieee; }
  Result<Done> compile(const Program& /*program*/, const Settings& /*settings*/, StageSink& sink) const override {
    for (size_t i = 0; i < stages_.size(); ++i) {
      sink.entering(std::to_string(i));
      LOCKSTEP_CHECK(stages_[i] != "crash");
      if (stages_[i] == "rejected") return Error{ErrorKind::bad_input, "no such id"};
      if (stages_[i] == "unsupported") return Error{ErrorKind::unsupported, "images"};
      ir::Module module = testing::snippet(stages_[i] == "invalid" ? "" : stages_[i], {}).programs[0].module;
      if (stages_[i] == "invalid") module.workgroup_size[0] = 0;
      if (!sink.stage(std::to_string(i), IrStage(module))) break;
    }
    return Done{};
  }

 private:
  std::vector<std::string> stages_;
};

// Its stage "rules" goes through these texts, by rules named "a", "b" and so on. The last text is a stage of its own.
class ScriptedRules final : public Target, public RuleBased {
 public:
  explicit ScriptedRules(std::vector<std::string> texts) : texts_(std::move(texts)) {}
  std::string description() const override { return "scripted"; }
  Rules rules() const override { return Rules::ieee; }
  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    ir::Module module = program.module;
    if (!sink.stage("input", IrStage(module))) return Done{};
    for (std::string_view rule : apply_rules(module, "rules", settings, texts_.size())) sink.rule_fired(rule);
    if (sink.stage("rules", IrStage(module))) sink.stage("last", IrStage(parsed(texts_.back())));
    return Done{};
  }
  std::vector<std::string_view> apply_rules(ir::Module& module, const std::string& /*stage*/,
                                            const Settings& /*settings*/, size_t most) const override {
    std::vector<std::string_view> names;
    while (names.size() < std::min(most, texts_.size() - 2))
      names.push_back(std::string_view("abcdef").substr(names.size(), 1));
    module = parsed(texts_[names.size()]);
    return names;
  }

 private:
  static ir::Module parsed(const std::string& text) { return testing::snippet(text, {}).programs[0].module; }

  std::vector<std::string> texts_;
};

Verdict check_stages(const std::vector<std::string>& stages) {
  return check(testing::snippet(stages[0], {0, 0}), Scripted(stages), {.explain = true});
}

void expect_finding(const std::vector<std::string>& stages, FindingKind kind, const std::string& blame) {
  const Verdict verdict = check_stages(stages);
  EXPECT_EQ(verdict.judgement, Judgement::finding) << verdict.message;
  EXPECT_EQ(verdict.kind, kind) << verdict.message;
  EXPECT_EQ(verdict.blame, blame);
}

const std::string three = "%x = iadd 1, 2\nstore @words[1], %x", folded = "store @words[1], 3";

TEST(Check, BlamesACompilerThatRejectsAValidGeneratedTest) {
  lockstep::Test test = testing::snippet(three, {0, 0});
  test.programs[0].spirv.words = spirv::write(test.programs[0].module)->words;
  for (const bool generated : {false, true}) {
    test.generated = generated;
    EXPECT_EQ(check(test, Scripted({"rejected"})).judgement, generated ? Judgement::finding : Judgement::error);
  }
}

TEST(Check, BlamesOurReaderForTurningDownAGeneratedTest) {
  class Forgetful final : public Target {
    std::string description() const override { return "forgetful"; }
    Rules rules() const override { return Rules::ieee; }
    Result<Done> compile(const Program& /*program*/, const Settings& /*settings*/, StageSink& sink) const override {
      sink.entering("read_spirv");
      return Error{ErrorKind::unsupported, "images"};
    }
  };
  lockstep::Test test = testing::snippet(three, {0, 0});
  const Verdict verdict = check(test, Forgetful());
  EXPECT_EQ(verdict.kind, FindingKind::refusal);
  EXPECT_EQ(verdict.blame, "read_spirv");
  test.generated = false;
  EXPECT_EQ(check(test, Forgetful()).judgement, Judgement::unsupported);
}

TEST(Check, PassesEqualStages) {
  const Verdict verdict = check_stages({three, folded});
  EXPECT_EQ(verdict.judgement, Judgement::pass);
  EXPECT_EQ(verdict.stages, 2U);
}

TEST(Check, BlamesTheFirstWrongStageAndShowsIt) {
  const Verdict verdict = check_stages({three, folded, "store @words[1], 4", "store @words[1], 5"});
  EXPECT_EQ(verdict.kind, FindingKind::wrong_result);
  EXPECT_EQ(verdict.blame, "2");
  EXPECT_EQ(verdict.message, "buffer words: byte 4 is 0x00000004, expected 0x00000003");
  EXPECT_EQ(verdict.explanation.stage_names, (std::vector<std::string>{"0", "1", "2"}));
  EXPECT_NE(verdict.explanation.before.find(", 3"), std::string::npos);
  EXPECT_NE(verdict.explanation.after.find(", 4"), std::string::npos);
}

TEST(Check, MarksTheFirstWrongValue) {
  const auto code = [](const std::string& middle) {
    return "%a = load @words[0]\n%b = iadd %a, 5\n" + middle + "\n%d = ixor %c, 1\nstore @words[1], %d";
  };
  const auto marked = [&](const std::string& middle) {
    const Verdict verdict = check_stages({code("%c = imul %b, 2"), code(middle)});
    EXPECT_NE(verdict.explanation.after.find(verdict.explanation.first_wrong_value + '\n'), std::string::npos);
    return verdict.explanation.first_wrong_value.substr(verdict.explanation.first_wrong_value.find('=') + 2, 4);
  };
  EXPECT_EQ(marked("%n = iadd 1, 1\n%c = ishl %b, %n"), "ishl");
  EXPECT_EQ(marked("%c = imul %b, 3"), "imul");
  EXPECT_EQ(marked("%c = imul %a, 2"), "imul");  // Its operand is right in itself, but not the one.
  EXPECT_EQ(marked("%e = isub %b, 1\n%c = imul %e, 2"), "isub");
}

TEST(Check, FindsEveryKind) {
  expect_finding({three, folded + "\nstore @words[0], 1"}, FindingKind::wrong_result, "1");
  expect_finding({three, "workgroup_size 2\n" + folded}, FindingKind::undefined, "1");
  expect_finding({three, "store @words[1], undef"}, FindingKind::wrong_result, "1");
  expect_finding({three, "invalid"}, FindingKind::invalid, "1");
  expect_finding({three, folded, "crash"}, FindingKind::crash, "2");
  expect_finding({three, "loop {\n}"}, FindingKind::hang, "1");
}

TEST(Check, FindsARaceOnABufferThatTheReferenceOnlyReads) {
  const std::string reads = "workgroup_size 2\n%x = load @words[0]\n%id = local_index\n%first = ieq %id, 0\n";
  expect_finding({reads, reads + "if %first { store @words[0], 0 }"}, FindingKind::undefined, "1");
}

std::string shader(const std::string& flags) {
  return "%a = fadd " + flags + " 0.75, 16777216.0\n%b = fsub " + flags + " %a, 16777216.0\nstore @floats[0], %b";
}

TEST(Check, BlamesTheFirstRuleThatGoesWrongOrAllowsIt) {
  const auto blamed = [](const std::vector<std::string>& texts) {
    const Verdict verdict = check(testing::snippet(texts[0], {0, 0}), ScriptedRules(texts));
    return verdict.blame + ' ' + verdict.rewrite;
  };
  const std::string four = "store @words[1], 4", exact = shader("exact"), loose = shader(""),
                    used = "store @floats[0], 0.75";
  EXPECT_EQ(blamed({three, four, four, four, four}), "rules a");
  EXPECT_EQ(blamed({three, three, folded, four, four, four, four}), "rules c");
  EXPECT_EQ(blamed({three, folded, folded, "loop {\n}", three}), "rules c");
  EXPECT_EQ(blamed({three, folded, folded, four}), "last ");
  EXPECT_EQ(blamed({exact, exact, loose, loose, used, used}), "rules b");
  EXPECT_EQ(blamed({exact, exact, loose, loose, used}), "rules b");
}

TEST(Self, DoesWithoutARuleOrAnOptionalPass) {
  const auto skipped = [](const Verdict& finding) {
    const std::optional<Settings> settings = (make_target("self").or_throw())->without(finding, {});
    return settings ? to_string(settings->compile) : "cannot";
  };
  EXPECT_EQ(skipped({.blame = "opt_algebraic", .rewrite = "imul_one"}), "skip=imul_one");
  EXPECT_EQ(skipped({.blame = "eu_cse"}), "skip=eu_cse");
  EXPECT_EQ(skipped({.blame = "lower_io"}), "cannot");
}

TEST(Check, BlamesTheStageThatDroppedExactAndNotTheOneThatUsedIt) {
  expect_finding({shader("exact"), shader("exact"), shader(""), shader(""), "store @floats[0], 0.75"},
                 FindingKind::wrong_result, "2");
  EXPECT_EQ(check_stages({shader(""), "store @floats[0], 0.75"}).judgement, Judgement::pass);
}

TEST(Check, BlamesTheStageThatAddedUndefinedBehaviour) {
  const std::string guarded = "%x = udiv 1, 0\n" + folded, unguarded = "%x = udiv partial 1, 0\n" + folded;
  expect_finding({guarded, unguarded, ""}, FindingKind::undefined, "1");
}

TEST(Check, ANansSignIsFixedByOurRulesAlone) {
  const std::vector<std::string> stages{"%x = fneg preserve nan\nstore @floats[0], %x", "store @floats[0], nan"};
  EXPECT_EQ(check_stages(stages).rule, "the ieee rules fix these bits (Vulkan's would allow the result)");
  const lockstep::Test test = testing::snippet(stages[0], {0});
  EXPECT_EQ(check(test, Scripted(stages), {.rules = Rules::vulkan}).judgement, Judgement::pass);
}

TEST(Check, NeverPassesWhatItCouldNotJudge) {
  EXPECT_EQ(check_stages({three, "unsupported"}).judgement, Judgement::unsupported);
  EXPECT_EQ(check_stages({"%x = udiv partial 1, 0\n" + folded}).judgement, Judgement::inconclusive);
  EXPECT_EQ(check_stages({"store @words[0], undef"}).judgement, Judgement::inconclusive);
  EXPECT_EQ(check_stages({""}).judgement, Judgement::inconclusive);
  const std::string endless = "loop {\n}";
  EXPECT_EQ(check(testing::snippet(endless, {0}), Scripted({endless}), {.step_limit = 1000}).judgement,
            Judgement::inconclusive);
}

TEST(Check, AnUndecidedFileIsHeldToItsOwnExpectations) {
  const std::string body = "workgroup_size 2\n%slot = atomic iadd @words[2], 1\nstore @words[%slot], 7";
  lockstep::Test test = testing::snippet(body, {0, 0, 0});
  test.generated = false;
  EXPECT_EQ(check(test, Scripted({body})).judgement, Judgement::inconclusive);
  test.commands.emplace_back(Expect{.numbers = {{0, 7}, {4, 7}}});
  const Verdict verdict = check(test, Scripted({body}));
  EXPECT_EQ(verdict.judgement, Judgement::pass);
  EXPECT_EQ(verdict.warnings.size(), 1U);
  EXPECT_EQ(check(test, Scripted({body, "store @words[0], 7"})).blame, "1");
  test.commands.emplace_back(Expect{.numbers = {{8, 3}}});
  EXPECT_EQ(check(test, Scripted({body})).blame, "reference");
}

TEST(Expect, ComparesAsTheFileAsks) {
  using Unit = Expect::Tolerance::Unit;
  const auto holds = [](uint32_t actual, uint32_t expected, Expect::Tolerance tolerance) {
    lockstep::Test test = testing::snippet("", {actual});
    test.commands.emplace_back(Expect{.format = {NumberFormat::Kind::floating}, .numbers = {{0, expected, tolerance}}});
    return execute(test, Executor::ir).verdict.judgement == Judgement::pass;
  };
  EXPECT_TRUE(holds(0xFFC00001, 0x7FC00000, {}));
  EXPECT_TRUE(holds(0x80000000, 0, {}));
  EXPECT_FALSE(holds(0x7FC00000, 0, {Unit::absolute, 1e30}));
  EXPECT_TRUE(holds(0x80000001, 1, {Unit::ulp, 2}));
  EXPECT_FALSE(holds(0x80000001, 2, {Unit::ulp, 2}));
  EXPECT_TRUE(holds(0x42CA0000, 0x42C80000, {Unit::percent, 1.01}));  // 101 and 100.
  EXPECT_FALSE(holds(0x42CA0000, 0x42C80000, {Unit::absolute, 0.5}));
}

TEST(Execute, CallsAHangOfTheCompilerAHang) {
  class Hanging final : public Target {
    std::string description() const override { return "hanging"; }
    Rules rules() const override { return Rules::ieee; }
    Result<Done> compile(const Program& /*program*/, const Settings& /*settings*/, StageSink& sink) const override {
      sink.failed("driver", FindingKind::hang, "it is still compiling");
      return Done{};
    }
  };
  const Verdict verdict = execute(testing::snippet("", {0}), Hanging()).verdict;
  EXPECT_EQ(verdict.judgement, Judgement::finding);
  EXPECT_EQ(verdict.kind, FindingKind::hang);
}

TEST(RecordExpectations, KeepsOnlyWhatVulkanFixes) {
  lockstep::Test test = testing::snippet("%x = fneg preserve nan\nstore @floats[0], %x\n" + folded, {0, 0});
  record_expectations(test);
  const auto& numbers = std::get<Expect>(test.commands.back()).numbers;
  ASSERT_EQ(numbers.size(), 1U);
  EXPECT_EQ(numbers[0].offset, 4U);
  EXPECT_EQ(numbers[0].bits, 3U);
}

}  // namespace
}  // namespace lockstep
