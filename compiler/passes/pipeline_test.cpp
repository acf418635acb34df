#include "compiler/passes/pipeline.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/eu/backend.h"
#include "compiler/ir/text.h"

namespace lockstep::passes {
namespace {

struct Log : Observer {
  void entering(std::string_view pass, const ir::Module&) override { entered.emplace_back(pass); }
  bool changed(std::string_view pass, const ir::Module&) override {
    changes.emplace_back(pass);
    return pass != stop_after;
  }

  std::string_view stop_after;
  std::vector<std::string> entered, changes;
};

using Names = std::vector<std::string>;

ir::Module example() {
  return ir::parse(R"(
    variable @buf storage [u32]
    variable @x function u32
    store @x, 2
    %x = load @x
    %sum = iadd %x, 3
    store @buf[0], %sum)",
                   "example.ir")
      .or_throw();
}

TEST(Pipeline, SkipsAPassUntilSomethingHasChanged) {
  ir::Module module = example();
  Log log;
  EXPECT_TRUE(run_passes(module, Names{"opt_if", "opt_if", "vars_to_ssa", "opt_if"}, {}, {}, log));
  EXPECT_EQ(log.entered, (Names{"opt_if", "vars_to_ssa", "opt_if"}));
  EXPECT_EQ(log.changes, Names{"vars_to_ssa"});
}

TEST(Pipeline, StopsWhenTheObserverSaysSo) {
  ir::Module module = example();
  Log log;
  log.stop_after = "vars_to_ssa";
  EXPECT_FALSE(run_pipeline(module, {}, {}, log));
  EXPECT_EQ(log.entered.back(), "vars_to_ssa");
}

TEST(Pipeline, RunsChosenOptimizationsAroundTheLowering) {
  ir::Module module = example();
  Log log;
  EXPECT_TRUE(run_pipeline(module, {.passes = {"vars_to_ssa", "opt_constant_fold"}}, {}, log));
  log.changes.resize(3);
  EXPECT_EQ(log.changes, (Names{"vars_to_ssa", "lower_io", "opt_constant_fold"}));
}

TEST(Pipeline, NoneOnlyLowers) {
  ir::Module module = example();
  Log log;
  EXPECT_TRUE(run_pipeline(module, {.passes = {"none"}}, {}, log));
  EXPECT_EQ(log.changes, (Names{"locals_to_regs", "lower_io"}));
}

TEST(Pipeline, LeavesOutWhatIsSkipped) {
  const auto compiled = [](const std::string& text) {
    ir::Module module =
        ir::parse("variable @buf storage [u32]\n%x = load @buf[0]\n%y = imul %x, 1\nstore @buf[0], %y", "a.ir")
            .or_throw();
    const CompileOptions options = parse_compile_options(text).or_throw();
    EXPECT_EQ(to_string(options), text);
    Observer nobody;
    run_pipeline(module, options, {}, nobody);
    return ir::print(module);
  };
  EXPECT_EQ(compiled("").find("imul"), std::string::npos);
  EXPECT_NE(compiled("skip=opt_algebraic,eu_schedule").find("imul"), std::string::npos);
  EXPECT_NE(compiled("skip=imul_one,imul_power_of_two").find("imul"), std::string::npos);
}

TEST(CompileOptions, SurviveBeingWrittenAndRead) {
  EXPECT_EQ(to_string(CompileOptions()), "");
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const CompileOptions options = random_compile_options(random);
    EXPECT_TRUE(parse_compile_options(to_string(options)).or_throw() == options) << to_string(options);
  }
}

TEST(CompileOptions, NameWhatIsWrong) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"passes=opt_dce,lower_io", "'lower_io' is no optimization"},
           {"skip=eu_legalize", "'eu_legalize' cannot be skipped"},
           {"keep=dsin", "'dsin' is no lowering switch"},
           {"simd=12", "simd is 8, 16 or 32"},
           {"registers=8", "from 40 to 128"},
           {"registers=64k", "not '64k'"},
           {"compact", "KEY=VALUE"},
           {"speed=1", "'speed' is no compile option"},
       }) {
    const Result<CompileOptions> options = parse_compile_options(text);
    ASSERT_FALSE(options) << text;
    EXPECT_NE(options.error().message.find(cause), std::string::npos) << options.error().message;
  }
}

TEST(Bugs, AreFoundByTheirIdsAndBlameAPass) {
  std::vector<std::string_view> names = pass_names();
  names.emplace_back("read_spirv");
  for (std::string_view name : eu::pass_names()) names.push_back(name);
  for (const BugInfo& info : bug_catalogue()) {
    EXPECT_EQ(bug_named(info.id), info.bug);
    EXPECT_EQ(std::count(names.begin(), names.end(), info.pass), 1) << info.id;
  }
}

}  // namespace
}  // namespace lockstep::passes
