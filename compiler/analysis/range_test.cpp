// Range analysis is sound for every operation, and as sharp as the rules need.
#include "compiler/analysis/range.h"

#include <gtest/gtest.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/signature.h"
#include "compiler/passes/samples_testing.h"

namespace lockstep::analysis {
namespace {

using namespace ir;

// A range that holds `bits`, and up to three other values.
Range around(Type type, uint64_t bits, Random& random) {
  if (random.percent(10)) return Range::any(type);
  Range range = Range::exactly(type, bits);
  for (unsigned others = random.below(4); others > 0; --others) {
    range = range.joined(Range::exactly(type, testing::sample(type, random)));
  }
  return range;
}

void check_transfer(const Module& module, Op op, Type source, Type result, Random& random) {
  const AluSignature signature = alu_signature(op);
  const AluForm form = alu_form(module, op, source.bits, result.bits);
  for (int i = 0; i < 150; ++i) {
    std::array<uint64_t, 4> bits{};
    std::vector<Range> ranges;
    for (size_t n = 0; n < signature.arity(); ++n) {
      const Type type = is_generic(signature.source(n)) ? source : fixed_type(signature.source(n));
      bits[n] = testing::sample(type, random);
      ranges.push_back(around(type, bits[n], random));
    }
    const uint64_t value = evaluate(form, bits);
    const Range range = transfer(form, result, ranges);
    ASSERT_TRUE(range.contains(value)) << name_of(op) << std::hex << " of " << bits[0] << ", " << bits[1];
    if (result.bits < 16 || (result.is_float() && is_nan(value, result.bits))) continue;
    const Type other = result.is_float() ? int_type(result.bits) : float_type(result.bits);
    ASSERT_TRUE(range.reinterpreted(other).contains(value)) << "a bitcast of " << name_of(op);
  }
}

TEST(Range, HoldsEveryResult) {
  Random random(1);
  for (const Module& module : testing::modules_with_each_float_control()) {
    for (Op op = Op::mov; is_alu(op); op = static_cast<Op>(index_of(op) + 1)) {
      const AluSignature signature = alu_signature(op);
      for (Type source : testing::types_in(signature.source(op == Op::select ? 1 : 0))) {
        for (Type result :
             is_generic(signature.result()) ? std::vector{source} : testing::types_in(signature.result())) {
          check_transfer(module, op, source, result, random);
        }
      }
    }
  }
}

// Of a boolean formula in an unknown integer a and an unknown float b.
std::optional<uint64_t> decide(std::string_view text, Flags flags = Flag::strict) {
  Module module = testing::modules_with_each_float_control()[0];
  module.workgroup_size = {64, 1, 1};
  Function& fn = module.main();
  Builder builder(module, fn);
  builder.flags = flags;
  const Operand arguments[] = {whole(fn, fn.add_param(u32)), whole(fn, fn.add_param(f32))};
  return Ranges(module, fn).of(Formula(text).build(builder, arguments, b1), 0).constant();
}

TEST(Range, DecidesComparisons) {
  EXPECT_EQ(decide("ult(iadd(iand(a, 15), local_index()), 79)"), 1U);
  EXPECT_EQ(decide("ult(iadd(iand(a, 15), local_index()), 78)"), std::nullopt);
  EXPECT_EQ(decide("ieq(imul(a, 4), 6)"), 0U);
  EXPECT_EQ(decide("ige(imax(ishr(a, 28), -3), -3)"), 1U);
  EXPECT_EQ(decide("fge(fadd(fsat(b), u2f(a)), 0)"), 1U);
  EXPECT_EQ(decide("ige(bitcast(fabs(b)), 0)"), 1U);
}

TEST(Range, CountsNansZerosAndUnderflow) {
  EXPECT_EQ(decide("fge(fabs(b), 0)"), std::nullopt);
  EXPECT_EQ(decide("t = fadd(fsat(b), 1e-30); flt(0, t)"), 1U);
  EXPECT_EQ(decide("t = fadd(fsat(b), 1e-30); flt(0, fmul(t, t))"), std::nullopt);
  EXPECT_EQ(decide("ige(bitcast(u2f@32(a)), 0)"), 1U);
  EXPECT_EQ(decide("ige(bitcast(u2f@32(a)), 0)", 0), std::nullopt);
  EXPECT_EQ(decide("fge(bitcast(ushr(a, 1)), 0)"), std::nullopt);
}

}  // namespace
}  // namespace lockstep::analysis
