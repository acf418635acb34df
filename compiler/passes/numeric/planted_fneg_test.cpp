// The oracle reports a lowering of fneg that leaves a NaN's sign alone, and not one that only meant to.
#include <gtest/gtest.h>

#include "compiler/ir/formula.h"
#include "compiler/passes/rewrite.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/stages.h"
#include "support/paths_testing.h"

namespace lockstep::testing {
namespace {

// A compiler of one pass, which flips the sign bit of a double unless `is_nan` holds.
class NegationLowering final : public Target {
 public:
  explicit NegationLowering(const std::string& is_nan)
      : formula_(
            "low = unpack64_lo(bitcast(a)); high = unpack64_hi(bitcast(a));"
            "select(" +
            is_nan + ", a, bitcast(pack64(low, ixor(high, 0x80000000))))") {}

  std::string description() const override { return "a lowering of fneg"; }
  Rules rules() const override { return Rules::ieee; }

  Result<Done> compile(const Program& program, const Settings& /*settings*/, StageSink& sink) const override {
    ir::Module module = program.module;
    EXPECT_TRUE(passes::rewrite_instrs(module, module.main(), [&](ir::Builder& builder, ir::Value id) {
      builder.flags = ir::Flag::strict;
      return builder.fn.op(id) == ir::Op::fneg ? formula_.build_for(builder, id) : ir::Value::none;
    }));
    sink.stage("lower_fneg", IrStage(module));
    return Done{};
  }

 private:
  ir::Formula formula_;
};

Verdict judge(const Target& target) {
  return check(load_test(source_path("corpus/witnesses/fneg64-keeps-nan.amber")).or_throw(), target);
}

TEST(PlantedFneg, IsBlamedOnTheLowering) {
  Plants plants;
  plants.add(Bug::fneg64_keeps_nan);
  const Verdict verdict = judge(*make_target("self", plants).or_throw());
  EXPECT_EQ(verdict.kind, FindingKind::wrong_result) << verdict.message;
  EXPECT_EQ(verdict.blame, "lower_doubles");
  EXPECT_EQ(judge(*make_target("self").or_throw()).judgement, Judgement::pass);
}

TEST(PlantedFneg, AWorkingNanTestIsReported) {
  const Verdict verdict = judge(NegationLowering("ult(0xFFE00000, ishl(high, 1))"));
  EXPECT_EQ(verdict.kind, FindingKind::wrong_result) << verdict.message;
  EXPECT_EQ(verdict.blame, "lower_fneg");
}

// Read as a float, 0xFFE00000 is a NaN, so the comparison is never true and the lowering is right after all.
TEST(PlantedFneg, ANanTestThatComparesFloatsIsHarmless) {
  const Verdict verdict = judge(NegationLowering("flt(bitcast(0xFFE00000@32), bitcast(ishl(high, 1)))"));
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  EXPECT_EQ(verdict.stages, 1U);
}

}  // namespace
}  // namespace lockstep::testing
