// The reducer on generated tests, against targets whose mistakes are known exactly.
#include "fuzz/reduce/reducer.h"

#include <gtest/gtest.h>

#include <csignal>

#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "fuzz/gen/generator.h"
#include "fuzz/reduce/steps.h"
#include "fuzz/reduce/tidy.h"
#include "fuzz/targets_testing.h"
#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "oracle/reference.h"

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

Failure first_wrong_result(uint64_t seed, const Target& target) {
  for (uint64_t index = 0; index < 100; ++index) {
    Test test = generate(seed, index);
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
    const Reduction reduction = *reduce(failure.test, failure.verdict, {target.get()});
    const ir::Module& module = reduction.test.programs.at(0).module;
    SCOPED_TRACE(write_ir_test(reduction.test));
    EXPECT_TRUE(reduction.finished);
    EXPECT_LE(count_instructions(reduction.test), 8U);
    EXPECT_EQ(module.invocations(), 1U);
    EXPECT_EQ(reduction.test.settings.compile, CompileOptions());
    EXPECT_EQ(run_reference(reduction.test).outcome.status, Status::ok);
    EXPECT_TRUE(same_finding(check(reduction.test, *target), failure.verdict));
  }
}

TEST(Reducer, SurvivesCandidatesThatCrashAndIsRepeatable) {
  const auto target = faulty_target([](ir::Module& module) {
    if (!uses(module, ir::Op::isub)) std::raise(SIGSEGV);
    subtract_by_adding(module);
  });
  const Failure failure = first_wrong_result(7, *faulty_target(subtract_by_adding));
  const auto reduced = [&] { return reduce(failure.test, failure.verdict, {target.get()})->test; };
  const lockstep::Test result = reduced();
  EXPECT_LE(count_instructions(result), 8U);
  EXPECT_EQ(check(result, *target).kind, FindingKind::wrong_result);
  EXPECT_EQ(write_test(result), write_test(reduced()));
}

TEST(Reducer, KeepsDeadCodeThatTheFindingNeeds) {
  const auto target = faulty_target([](ir::Module& module) { LOCKSTEP_CHECK(!uses(module, ir::Op::bit_reverse)); });
  lockstep::Test test = generate(1, 0, {.allowed = {}});
  ir::Builder builder(test.programs[0].module, test.programs[0].module.main(), {});
  builder.cursor = ir::after_phis(builder.fn, ir::first_block(builder.fn));
  builder.alu(ir::Op::bit_reverse, builder.word(1));
  const Reduction reduction = *reduce(test, check(test, *target), {target.get()});
  EXPECT_TRUE(uses(reduction.test.programs.at(0).module, ir::Op::bit_reverse));
  EXPECT_LE(count_instructions(reduction.test), 8U);
}

TEST(Reducer, GivesTheTestBackWhenThereIsNoTime) {
  const auto target = faulty_target(subtract_by_adding);
  const Failure failure = first_wrong_result(0, *target);
  const Reduction reduction = *reduce(failure.test, failure.verdict, {target.get()}, {.at = 0});
  EXPECT_FALSE(reduction.finished);
  EXPECT_EQ(write_test(reduction.test), write_test(failure.test));
}

// An invalid candidate is only a wasted trial, so a broken edit would go unnoticed but for larger reproducers.
TEST(Steps, EditsToControlFlowLeaveValidCode) {
  size_t tried = 0;
  for (uint64_t index = 0; index < 12; ++index) {
    const lockstep::Test test = generate(3, index, {.allowed = Features::all().without(Feature::early_returns)});
    for (auto* list : {delete_nodes, replace_nodes_by_arms, delete_cases, delete_empty_arms}) {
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
