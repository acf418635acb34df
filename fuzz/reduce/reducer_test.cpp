// The reducer on generated tests, against targets whose mistakes are known exactly.
#include "fuzz/reduce/reducer.h"

#include <gtest/gtest.h>

#include <csignal>

#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/tools.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/gen/generator.h"
#include "fuzz/reduce/reshape.h"
#include "fuzz/reduce/steps.h"
#include "fuzz/reduce/tidy.h"
#include "fuzz/targets_testing.h"
#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/reference.h"
#include "oracle/test/snippet_testing.h"
#include "support/files.h"
#include "support/impatience.h"

namespace lockstep::reduce {
namespace {

using ::lockstep::testing::faulty_target;
using ::lockstep::testing::uses;

void subtract_by_adding(ir::Module& module) {
  for (ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) == ir::Op::isub) fn[id].op = ir::Op::iadd;
    }
  }
}

struct Failure {
  Test test;
  Verdict verdict;
};

Failure first_wrong_result(uint64_t seed, const Target& target, const GeneratorPolicy& policy = {}) {
  for (uint64_t index = 0; index < 400; ++index) {
    Test test = generate(seed, index, policy);
    // Asking for one stage spares the long run that would make sure of a hang.
    Verdict verdict = check(test, target, {.only_stage = testing::faulty_stage});
    if (verdict.kind == FindingKind::wrong_result) return {std::move(test), std::move(verdict)};
  }
  throw std::runtime_error("no generated test shows the mistake");
}

TEST(Reducer, LeavesLittleButTheFaultyInstruction) {
  const auto target = faulty_target(subtract_by_adding);
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const Failure failure = first_wrong_result(seed, *target);
    const Reduction reduction = reduce(failure.test, failure.verdict, {target.get()}).or_throw();
    const ir::Module& module = reduction.test.programs.at(0).module;
    SCOPED_TRACE(write_ir_test(reduction.test));
    EXPECT_TRUE(reduction.finished);
    EXPECT_LE(count_instructions(reduction.test), 8U);
    EXPECT_EQ(module.invocations(), 1U);
    EXPECT_EQ(to_string(reduction.test.settings.compile), "passes=none");
    EXPECT_EQ(run_reference(reduction.test).outcome.status, Status::ok);
    EXPECT_TRUE(same_finding(check(reduction.test, *target), failure.verdict));
  }
}

// Breaks vertex shaders alone.
class VertexTarget final : public Target {
 public:
  std::string description() const override { return faulty_->description(); }
  Rules rules() const override { return Rules::ieee; }
  TargetLimits limits() const override { return {.takes_graphics = true}; }
  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return program.is_vertex_shader() ? faulty_->compile(program, settings, sink) : Done{};
  }

 private:
  std::unique_ptr<Target> faulty_ = faulty_target([](ir::Module& module) {
    for (const ir::Value id : ir::instrs(module.main())) {
      if (module.main().op(id) == ir::Op::ixor) module.main()[id].op = ir::Op::iand;
    }
  });
};

TEST(Reducer, LeavesOnePointOfAVertexShader) {
  const VertexTarget target;
  const Failure failure = first_wrong_result(0, target, {.limits = target.limits()});
  const Reduction reduction = reduce(failure.test, failure.verdict, {&target}).or_throw();
  SCOPED_TRACE(write_ir_test(reduction.test));
  const std::optional<graphics::Draw>& draw = std::get<Dispatch>(reduction.test.commands.at(0)).launch.draw;
  EXPECT_TRUE(draw && draw->count == 1 && draw->instances == 1);
  EXPECT_LE(count_instructions(reduction.test), 20U);
  EXPECT_TRUE(same_finding(check(reduction.test, target), failure.verdict));
}

TEST(Reducer, MakesADispatchOfADrawWhoseBugNeedsNoFragment) {
  const auto target = faulty_target(subtract_by_adding);
  GeneratorPolicy policy = policy_for({.target = make_target("self")->get()});
  policy.only_fragments = true;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const Failure failure = first_wrong_result(seed, *target, policy);
    ASSERT_EQ(failure.test.programs.at(0).module.stage, ir::ShaderStage::fragment);
    const lockstep::Test result = reduce(failure.test, failure.verdict, {target.get()})->test;
    SCOPED_TRACE(write_ir_test(result));
    EXPECT_EQ(result.programs.at(0).module.stage, ir::ShaderStage::compute);
    EXPECT_LE(count_instructions(result), 8U);
    EXPECT_TRUE(same_finding(check(result, *target), failure.verdict));
  }
}

TEST(Reducer, KeepsNoSpirvThatAnIrFileWouldLose) {
  const auto target = faulty_target(subtract_by_adding);
  GeneratorPolicy policy = policy_for({.target = make_target("self")->get()});
  policy.only_fragments = true;
  const Failure failure = first_wrong_result(0, *target, policy);
  const auto expect_held = [](const Reduction& so_far, std::string_view) {
    const Program& program = so_far.test.programs.at(0);
    ASSERT_TRUE(program.spirv.words.empty() || ir_text_keeps_spirv(program.module));
  };
  const Reduction reduction =
      reduce(failure.test, failure.verdict, {target.get()}, {}, expect_held, {.holder = Holder::ir}).or_throw();
  EXPECT_LE(count_instructions(reduction.test), 8U);
}

TEST(Reducer, SurvivesCandidatesThatCrashAndGivesOneResultForAnyJobs) {
  const auto target = faulty_target([](ir::Module& module) {
    if (!uses(module, ir::Op::isub)) std::raise(SIGSEGV);
    subtract_by_adding(module);
  });
  const Failure failure = first_wrong_result(7, *faulty_target(subtract_by_adding));
  const auto reduced = [&](unsigned jobs) {
    return reduce(failure.test, failure.verdict, {target.get()}, {}, {}, {jobs})->test;
  };
  const lockstep::Test result = reduced(1);
  EXPECT_LE(count_instructions(result), 8U);
  EXPECT_EQ(check(result, *target).kind, FindingKind::wrong_result);
  EXPECT_EQ(write_test(result), write_test(reduced(3)));
}

TEST(Reducer, KeepsDeadCodeThatTheFindingNeeds) {
  const auto target = faulty_target([](ir::Module& module) { LOCKSTEP_CHECK(!uses(module, ir::Op::bit_reverse)); });
  lockstep::Test test = generate(1, 0, {.allowed = {}});
  ir::Builder builder(test.programs[0].module, test.programs[0].module.main(), {});
  builder.cursor = ir::after_phis(builder.fn, ir::first_block(builder.fn));
  builder.alu(ir::Op::bit_reverse, builder.word(1));
  const Reduction reduction = reduce(test, check(test, *target), {target.get()}).or_throw();
  EXPECT_TRUE(uses(reduction.test.programs.at(0).module, ir::Op::bit_reverse));
  EXPECT_LE(count_instructions(reduction.test), 8U);
}

TEST(Reducer, GivesTheTestBackWhenThereIsNoTime) {
  const auto target = faulty_target(subtract_by_adding);
  const Failure failure = first_wrong_result(0, *target);
  const Reduction reduction = reduce(failure.test, failure.verdict, {target.get()}, {.at = 0}).or_throw();
  EXPECT_FALSE(reduction.finished);
  EXPECT_EQ(write_test(reduction.test), write_test(failure.test));
}

// Crashes on an instruction that our IR has no form for.
class AllergicToNop final : public Target {
 public:
  std::string description() const override { return "allergic"; }
  Rules rules() const override { return Rules::vulkan; }
  TargetLimits limits() const override { return {.needs_spirv = true}; }
  Result<Done> compile(const Program& program, const Settings& /*settings*/, StageSink& sink) const override {
    if (spirv::disassemble(program.spirv.words).find("OpNop") != std::string::npos)
      sink.failed("parse", FindingKind::crash, "");
    return Done{};
  }
};

TEST(Reducer, FallsBackOnSpirvToolsAndKeepsTheTestDefined) {
  std::string text = spirv::disassemble(spirv::compile_glsl({R"(#version 450
    layout(binding = 0) buffer B { uint d[]; };
    void main() {
      if (gl_WorkGroupID.x != 0) return;
      for (uint i = 0; i < 3; ++i) d[i] = d[i] * 7 + 1;
      d[4] = 5;
    })",
                                                             "a.comp"})
                                            ->words);
  text.insert(text.rfind("OpReturn"), "OpNop\n");
  const lockstep::Test test = parse_test(text, "a.spvasm").or_throw();
  const AllergicToNop target;
  const Reduction reduction = reduce(test, check(test, target), {&target}).or_throw();
  const std::string result = spirv::disassemble(reduction.test.programs.at(0).spirv.words);
  EXPECT_NE(result.find("OpNop"), std::string::npos);
  EXPECT_EQ(result.find("OpIMul"), std::string::npos) << result;
  EXPECT_GT(run_reference(reduction.test).checked_words, 0U);
}

// Hangs on a module with a product and `needed`. With a product alone it outlasts only a shortened timeout.
class SlowOnProducts final : public Target {
 public:
  explicit SlowOnProducts(ir::Op needed) : needed_(needed) { write_file(waits_, "").or_throw(); }
  std::string description() const override { return "slow"; }
  Rules rules() const override { return Rules::vulkan; }
  bool is_outside() const override { return true; }
  Result<Done> compile(const Program& program, const Settings& /*settings*/, StageSink& sink) const override {
    const bool is_patient = Impatience::shortened(1) == 1;
    if (!uses(program.module, ir::Op::imul) || (is_patient && !uses(program.module, needed_))) return Done{};
    if (is_patient) write_file(waits_, std::string(full_waits() + 1, '.')).or_throw();
    sink.failed("driver", FindingKind::hang, "did not finish");
    return Done{};
  }
  size_t full_waits() const { return read_file(waits_).or_throw().size(); }  // Of all processes.

 private:
  ir::Op needed_;
  TemporaryFolder folder_;
  std::string waits_ = folder_.file("waits");
};

lockstep::Test products_and_differences() {
  return parse_test(R"(#version 450
    layout(binding = 0) buffer B { uint d[8]; };
    void main() { d[0] = d[1] * d[2]; d[3] = d[4] - d[5]; d[6] ^= d[7]; })",
                    "a.comp")
      .or_throw();
}

TEST(Reducer, WaitsOutTheHangOfAnOutsideCompilerOnlyOnce) {
  const lockstep::Test test = products_and_differences();
  const SlowOnProducts target(ir::Op::imul);
  const Verdict hang = check(test, target);
  const size_t before = target.full_waits();
  EXPECT_FALSE(uses(reduce(test, hang, {&target}).or_throw().test.programs.at(0).module, ir::Op::isub));
  EXPECT_EQ(target.full_waits(), before + 1);
}

TEST(Reducer, DoesNotTradeAHangForASlowCompilation) {
  const lockstep::Test test = products_and_differences();
  const SlowOnProducts target(ir::Op::isub);
  const Reduction reduction = reduce(test, check(test, target), {&target}).or_throw();
  EXPECT_TRUE(uses(reduction.test.programs.at(0).module, ir::Op::isub));
  EXPECT_FALSE(uses(reduction.test.programs.at(0).module, ir::Op::ixor));
}

// Hangs on a product, and counts the hangs with few registers.
class HangsOnProducts final : public Target {
 public:
  explicit HangsOnProducts(bool only_when_spilling) : only_when_spilling_(only_when_spilling) {
    write_file(waits_, "").or_throw();
  }
  std::string description() const override { return "hangs"; }
  Rules rules() const override { return Rules::vulkan; }
  bool is_outside() const override { return true; }
  Settings settle(const lockstep::Test& test) const override { return test.settings; }
  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    const bool spills = settings.compile.registers < CompileOptions().registers;
    if (!uses(program.module, ir::Op::imul) || (only_when_spilling_ && !spills)) return Done{};
    if (spills) write_file(waits_, std::string(long_waits() + 1, '.')).or_throw();
    sink.failed("driver", FindingKind::hang, "did not finish");
    return Done{};
  }
  size_t long_waits() const { return read_file(waits_).or_throw().size(); }  // Of all processes.

 private:
  bool only_when_spilling_;
  TemporaryFolder folder_;
  std::string waits_ = folder_.file("waits");
};

TEST(Reducer, SpillsOnlyForAHangThatNeedsIt) {
  lockstep::Test test = products_and_differences();
  test.settings.compile.registers = 40;
  for (const bool needs_it : {false, true}) {
    const HangsOnProducts target(needs_it);
    const Verdict hang = check(test, target);
    const size_t before = target.long_waits();
    const lockstep::Test reduced = reduce(test, hang, {&target}).or_throw().test;
    EXPECT_FALSE(uses(reduced.programs.at(0).module, ir::Op::isub));
    EXPECT_EQ(reduced.settings.compile.registers == 40, needs_it);
    EXPECT_EQ(target.long_waits() > before, needs_it);
  }
}

TEST(Steps, ReshapingCarriesTheDataAlong) {
  lockstep::Test test = parse_test(R"(
    variable @io storage {u32, u64x2, f64, [3 x u64]}
    %pair = load @io[1]
    %real = load @io[2]
    %whole = f2u.u64 %real
    %last = load @io[3][2]
    %sum = iadd.u64 %pair.y, %whole
    %total = iadd %sum, %last
    store @io[3][2], %total
    .buffer io u64 9 1 20 f64 300.0 u64 5 6 4000
    .dispatch)",
                                   "a.ir")
                            .or_throw();
  ir::Module& module = test.programs[0].module;
  const auto block = [&] { return module.variables.items().back().type; };
  reshape(test, 0, {.aggregate = module.types.element(block(), 3), .elements = {2}, .unwrap = true});
  reshape(test, 0, {.aggregate = block(), .elements = {1, 2, 3}});
  reshape(test, 0, {.components = {1}});
  reshape(test, 0, {.scalars = {ir::u64, ir::f64}});
  ASSERT_FALSE(ir::validate(module));
  EXPECT_EQ(block(), module.types.structure({ir::u32, ir::f32, ir::u32}));
  EXPECT_EQ(testing::words_of(execute(test, Executor::ir).buffers[0]), (std::vector<uint32_t>{20, 0x43960000, 4320}));
}

// An invalid candidate is only a wasted trial, so a broken edit would go unnoticed but for larger reproducers.
TEST(Steps, EditsToControlFlowLeaveValidCode) {
  size_t tried = 0;
  for (uint64_t index = 0; index < 12; ++index) {
    const lockstep::Test test = generate(3, index, {.allowed = Features::all().without(Feature::early_returns)});
    for (auto* list :
         {delete_nodes, replace_nodes_by_arms, delete_cases, delete_arms, take_jumps, simplify_conditions}) {
      for (const Edit& edit : list(test)) {
        lockstep::Test edited = test;
        edit(edited);
        repair(edited);
        sweep_code(edited);
        const auto violation = ir::validate(edited.programs[0].module);
        ASSERT_FALSE(violation) << "test " << index << ": " << violation->message;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 100U);
}

}  // namespace
}  // namespace lockstep::reduce
