#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/ir/query.h"
#include "compiler/spirv/kernel_built_ins.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"

namespace lockstep {
namespace {

GeneratorPolicy kernel_policy() { return {.rules = Rules::opencl, .limits = {.needs_spirv = true}}; }

TEST(KernelWriter, GeneratedKernelsAreValidAndReadBackWithTheirMeaning) {
  testing::needs_libclc();
  const char* count = std::getenv("LOCKSTEP_TEST_COUNT");
  const auto self = make_target("self");
  for (uint64_t index = 0; index < (count != nullptr ? std::strtoull(count, nullptr, 10) : 40); ++index) {
    SCOPED_TRACE(index);
    lockstep::Test test = generate(3, index, kernel_policy());
    const Result<Done> valid = spirv::validate(test.programs.at(0).spirv);
    EXPECT_TRUE(valid) << valid.error().message;
    test.settings.compile.passes = {"none"};
    const Verdict verdict = check(test, **self, {.only_stage = "read_spirv"});
    EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  }
}

TEST(KernelWriter, FindsEachBuiltInInItsFormulaButNotInANearMiss) {
  for (const spirv::KernelBuiltIn& built_in : spirv::kernel_built_ins()) {
    for (const ir::Type type : {ir::u8, ir::u16, ir::u32, ir::u32.vector(3), ir::f32}) {
      if (!built_in.admits(type)) continue;
      ir::Module module;
      ir::Function fn;
      ir::Builder b(module, fn);
      const std::array operands{ir::whole(fn, fn.add_param(type)), ir::whole(fn, fn.add_param(type)),
                                ir::whole(fn, fn.add_param(type))};
      const ir::Value root = built_in.formula.build(b, operands, built_in.result(type));
      std::array<ir::Src, 3> arguments;
      ASSERT_TRUE(spirv::computes(fn, root, built_in, arguments)) << built_in.code;
      for (unsigned i = 0; i < built_in.arity; ++i) EXPECT_EQ(fn.type(arguments[i].value), type);
      fn[root].op = ir::Op::ixor;
      EXPECT_FALSE(spirv::computes(fn, root, built_in, arguments)) << built_in.code;
    }
  }
}

TEST(KernelWriter, OnlyABroadcastTakesAVector) {
  const auto vector_operations = [](const ir::Module& module) {
    unsigned count = 0;
    for (const ir::Function& fn : module.functions.items()) {
      for (const ir::Value id : ir::instrs(fn)) {
        const bool is_limited = ir::is_subgroup_operation(fn.op(id)) && fn.op(id) != ir::Op::broadcast;
        count += is_limited && fn[id].num_srcs > 0 && fn.type(fn.operand(id, 0)).components > 1;
      }
    }
    return count;
  };
  testing::needs_libclc();
  unsigned generated = 0;
  for (uint64_t index = 0; index < 2000 && generated < 5; ++index) {
    const Program program = generate(3, index, kernel_policy()).programs.at(0);
    if (vector_operations(program.module) == 0) continue;
    ++generated;
    EXPECT_EQ(vector_operations(spirv::read(program.spirv, program.entry).or_throw()), 0U) << index;
  }
  EXPECT_GT(generated, 0U);
}

TEST(KernelWriter, AReproducerKeepsItsSpirv) {
  const lockstep::Test test = generate(3, 0, kernel_policy());
  const Result<lockstep::Test> again = parse_test(write_ir_test(test), "kernel.ir");
  ASSERT_TRUE(again) << again.error().message;
  EXPECT_EQ(spirv::count_body_instructions(again->programs.at(0).spirv.words),
            spirv::count_body_instructions(test.programs.at(0).spirv.words));
}

}  // namespace
}  // namespace lockstep
