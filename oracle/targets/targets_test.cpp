#include <gtest/gtest.h>

#include <csignal>
#include <set>

#include "compiler/spirv/writer.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/test/snippet_testing.h"
#include "support/interrupt.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

std::string known_bug(const std::string& name) { return testing::source_path("corpus/outside/" + name + ".amber"); }

Verdict check_file(const std::string& name, const std::string& target, const std::string& tool = {},
                   double timeout = 10) {
  return check(load_test(known_bug(name)).or_throw(), *make_target(target, {}, tool, timeout).or_throw());
}

TEST(SpirvOpt, NamesThePassWithinAStandardPipelineAndInAUsersBinary) {
  EXPECT_EQ(check_file("opt-fold-min-signedness", "spirv-opt:-O").blame, "ccp");
  EXPECT_EQ(check_file("opt-fold-min-signedness", "spirv-opt:-O", "spirv-opt").blame, "ccp");
  EXPECT_EQ(check_file("opt-fold-min-signedness", "spirv-opt:--merge-blocks").judgement, Judgement::pass);
  EXPECT_EQ(make_target("spirv-opt:--no-such-pass").error().kind, ErrorKind::bad_input);
}

TEST(SpirvOpt, CanDoWithoutTheBlamedPass) {
  const auto target = make_target("spirv-opt:--merge-blocks --ccp").or_throw();
  lockstep::Test test = load_test(known_bug("opt-fold-min-signedness")).or_throw();
  test.settings.tool_passes.clear();
  const Verdict finding = check(test, *target);
  test.settings = target->without(finding, target->settle(test)).value();
  EXPECT_EQ(check(test, *target).judgement, Judgement::pass);
  EXPECT_FALSE(target->without(finding, test.settings));
  EXPECT_FALSE(target->without(finding, {.tool_passes = {"--ccp"}}));
}

TEST(SpirvOpt, AnInterruptIsNoCrash) {
  const InterruptGuard guard;
  std::raise(SIGINT);
  EXPECT_EQ(check_file("opt-fold-min-signedness", "spirv-opt:--merge-blocks").judgement, Judgement::pass);
}

TEST(SpirvOpt, AFileCannotPassOptions) {
  lockstep::Test test = load_test(known_bug("opt-fold-min-signedness")).or_throw();
  test.settings.tool_passes = {"-Oconfig=flags.txt"};
  EXPECT_EQ(check(test, *make_target("spirv-opt", {}, "spirv-opt").or_throw()).judgement, Judgement::unsupported);
}

TEST(Command, TellsEachEndingApart) {
  const auto run = [](const std::string& command, double timeout = 60) {
    return check_file("opt-fold-min-signedness", "cmd:" + command, {}, timeout);
  };
  EXPECT_EQ(run("cp {in} {out}").judgement, Judgement::pass);
  EXPECT_EQ(run("spirv-opt -O {in} -o {out}").kind, FindingKind::wrong_result);
  EXPECT_EQ(run("true {in} {out}").kind, FindingKind::invalid);
  EXPECT_EQ(run("false {in} {out}").judgement, Judgement::unsupported);
  EXPECT_EQ(run("sh -c 'kill -SEGV $$' {in} {out}").kind, FindingKind::crash);
  EXPECT_EQ(run("sh -c 'sleep 60' {in} {out}", 0.2).kind, FindingKind::hang);
  EXPECT_EQ(make_target("cmd:cp").error().kind, ErrorKind::bad_input);
  EXPECT_EQ(make_target("cmd:no-such-program {in} {out}").error().kind, ErrorKind::unsupported);
}

TEST(Vulkan, LeavesAloneDataThatLooksLikeAnAddress) {
  const auto lavapipe = make_target("vulkan:lavapipe").or_throw();
  lockstep::Test test = testing::snippet(R"(variable @pointers storage [ptr<global, u32>] binding=0 aliased
                                            %p = load @pointers[1]
                                            %first = load %p
                                            store @words[4], %first)",
                                         {0xffffff00, 2, 0, 0, 0, 0});
  ASSERT_EQ(read_bytes(test.buffers[0].bytes.data(), 8), Memory::address_of(0));
  test.buffers[0].addresses.push_back({.offset = 8, .buffer = 0});
  test.programs[0].spirv.words = spirv::write(test.programs[0].module)->words;
  const Verdict verdict = check(test, *lavapipe);
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
}

TEST(SecondOpinion, ADeviceConfirmsAWrongResultButNeverJudgesItself) {
  const auto lavapipe = make_target("vulkan:lavapipe").or_throw();
  const CheckOptions options{.judges = {lavapipe.get()}};
  const Verdict verdict = check(load_test(known_bug("opt-fold-min-signedness")).or_throw(),
                                *make_target("spirv-opt:-O").or_throw(), options);
  ASSERT_EQ(verdict.explanation.opinions.size(), 1U);
  EXPECT_NE(verdict.explanation.opinions[0].find("and the compiler's output does not"), std::string::npos)
      << verdict.explanation.opinions[0];
  EXPECT_TRUE(
      check(load_test(known_bug("lvp-loop-exit-value")).or_throw(), *lavapipe, options).explanation.opinions.empty());
}

// Each liberty must change a result that the ieee rules fix, or it would test nothing.
TEST(LegalRewrites, AreFindingsUnderStricterRules) {
  const std::pair<std::string, std::string> cases[] = {
      {"other_ties", "%x = load @floats[1]\n%v = vec %x, %x\n%p = pack_unorm2x16.u32 %v\nstore @words[0], %p"},
      {"mirror_error", "%x = load @floats[1]\n%m = fmod %x, 0.25\nstore @floats[0], %m"},
      {"stay_apart", R"(workgroup_size 8
                        subgroup_size 8
                        %id = local_index
                        %first = ieq %id, 0
                        loop {
                          if %first { continue }
                        } continue {
                          %sum = reduce iadd %id
                          if %first { store @words[0], %sum }
                          if true { break }
                        })"},
  };
  const auto target = make_target("legal-rewrites").or_throw();
  for (const auto& [liberty, body] : cases) {
    lockstep::Test test = testing::snippet(body + "\natomic ior @words[2], 1", {0, 0x3f000000, 0});
    std::set<std::string> blamed;
    for (test.settings.garbage_seed = 0; test.settings.garbage_seed < 8; ++test.settings.garbage_seed) {
      EXPECT_EQ(check(test, *target).judgement, Judgement::pass) << liberty;
      blamed.insert(check(test, *target, {.rules = Rules::ieee}).blame);
    }
    EXPECT_TRUE(blamed.contains(liberty)) << liberty;
  }
}

TEST(LegalRewrites, DrawNoFinding) {
  const auto target = make_target("legal-rewrites").or_throw();
  for (uint64_t index = 0; index < 100; ++index) {
    const Verdict verdict = check(generate(1, index, {.rules = Rules::vulkan}), *target);
    EXPECT_NE(verdict.judgement, Judgement::finding) << index << ' ' << verdict.blame << ": " << verdict.message;
  }
}

}  // namespace
}  // namespace lockstep
