// Every rule is proved or enumerated; and the models, the lemmas and the prover itself are held to account.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdio>

#include "compiler/ir/floats.h"
#include "compiler/passes/algebra/proof/proof_testing.h"
#include "compiler/passes/algebra/proof/smt_model_testing.h"
#include "compiler/passes/algebra/proof/solver_testing.h"
#include "compiler/passes/algebra/rule_model_testing.h"
#include "compiler/passes/samples_testing.h"

namespace lockstep::testing {
namespace {

using namespace ir;
using passes::Fp;
using passes::ParsedRule;
using passes::rule;

constexpr int shards = 24;
using EachRule = ::testing::TestWithParam<int>;

TEST_P(EachRule, IsProvedOrEnumerated) {
  for (const auto& [parsed, set] : rules_of_shard(GetParam(), shards)) {
    const Proof proof = prove(*parsed);
    const std::string line =
        fmt::format("{} rule {}: {}", proof.has_floats ? "float" : "integer", name_of(proof.shown), parsed->rule.name);
    std::puts(line.c_str());
    EXPECT_LT(proof.shown, Shown::refuted) << line << ": " << proof.problem;
  }
}

INSTANTIATE_TEST_SUITE_P(Proof, EachRule, ::testing::Range(0, shards));

TEST(Proof, WrongRulesAreRefuted) {
  const passes::Rule wrong[] = {
      rule("one_value_in_2_to_the_64", "ieq(imul(a@64, 3), 0x123456789)", "false"),
      rule("negates_smallest_divisor", "ineg(idiv(a, #b))", "idiv(a, ineg(b))"),
      rule("signed_shift", "idiv(a@32, #b)", "ishr(a, find_lsb(b))").when("ieq(bit_count(b), 1)"),
      rule("adds_unreduced_counts", "ishl(ishl(a, #b), #c)", "ishl(a, iadd(b, c))"),
      rule("adds_a_division_by_zero", "imul(a@8, 0)", "isub(udiv(a, a), 1)"),
      rule("loses_minus_zero", "fadd(a, 0.0)", "a").inexact(Fp::denormals),
      rule("loses_flushing", "fmul(a, 1.0)", "a"),
      rule("loses_nans", "inot(flt(a, b))", "fge(a, b)"),
      rule("only_wrong_for_doubles", "t = f2f@32(a); f2f@64(t)", "f2f(a)").inexact(Fp::denormals),
      rule("rounds_a_large_integer", "f2u@32(u2f@32(a@32))", "a").when("ult(a, 0x1000002)"),
      rule("absolute_into_dot", "fabs(fdot(a, b))", "fdot(fabs(a), fabs(b))").inexact(Fp::anything),
      rule("wrong_for_one_half", "fcos(fneg(a))", "select(feq(a, 1234), 2, fcos(a))"),
  };
  for (const passes::Rule& one : wrong) {
    const Proof proof = prove(ParsedRule(one));
    EXPECT_EQ(name_of(proof.shown), "refuted") << one.name;
    EXPECT_NE(proof.problem, "") << one.name;
  }
}

TEST(Proof, ARuleWithNeitherModelNorHalvesIsNotAccepted) {
  EXPECT_EQ(prove(ParsedRule(rule("right", "fcos(fneg(a@64))", "fcos(a)"))).shown, Shown::neither);
}

// SMT-LIB defines bvudiv and bvurem as div and mod of the natural numbers that the operands stand for.
TEST(Proof, TheAbstractEncodingAssumesOnlyWhatIsTrue) {
  Solver solver;
  solver.run(smt_prelude());
  const auto expect_valid = [&](const std::string& declarations, const std::string& claim) {
    EXPECT_EQ(solver.check(declarations + "(assert (not " + claim + "))", "default", 10'000'000), Answer::unsatisfiable)
        << claim;
  };
  expect_valid(
      "(declare-const a Int) (declare-const b Int) (declare-const q Int) (declare-const r Int)"
      "(assert (and (>= a 0) (= a (+ (* q b) r)) (<= 0 r) (< r b)))",
      division_lemma("<", "-", "0", "1"));
  expect_valid(
      "(declare-const a V8) (declare-const b V8) (define-fun q () V8 (bvudiv a b)) (define-fun r () V8 (bvurem a b))",
      division_lemma("bvult", "bvsub", "zero8", "one8"));
  for (unsigned width : {8, 16, 32, 64}) {
    std::string each_count = "(and";
    for (unsigned k = 0; k < width; ++k) {
      each_count += fmt::format(" (= (shift_left{0} a (_ bv{1} {0})) (shift_as_product{0} a (_ bv{1} {0})))", width, k);
    }
    expect_valid(fmt::format("(declare-const a V{})", width), each_count + ")");
  }
}

// Whether the model of one operation gives for these operands what `legal_result`, and so the opcode table, does.
bool agrees(Solver& solver, Encoding encoding, const AluForm& form, Flags flags, const Typing& types,
            const std::array<Legal, 4>& operands) {
  const auto truth = [](bool value) { return value ? "true" : "false"; };
  SmtScript script(encoding);
  std::array<Symbol, 4> sources;
  for (size_t i = 0; i + 1 < types.size(); ++i) {
    sources[i] = script.literal(types[i], operands[i].bits);
    sources[i].either_zero = truth(operands[i].either_zero);
  }
  const Conditions conditions{truth(flags & Flag::preserve), truth(form.flush_sources), truth(form.flush_result),
                              form.rounding == Rounding::toward_zero ? "RTZ" : "RNE"};
  const Symbol got = script.apply(form, conditions, types.back(), sources);
  const Legal wanted = legal_result(form, flags, operands);
  std::string claim = got.undefined;
  if (!wanted.undefined) {
    claim = fmt::format("(and (not {}) (= {} {}) (= {} {}) (or {} (= {} {})))", got.undefined, got.any_nan,
                        truth(wanted.any_nan), got.either_zero, truth(wanted.either_zero), truth(wanted.any_nan),
                        got.value, script.literal(types.back(), wanted.bits).value);
  }
  return solver.run("(push)" + script.text() + "(simplify " + claim + ") (pop)") == "true\n";
}

// `types` are those of the sources and then the result's.
void check_model(Solver& solver, Op op, const Typing& types) {
  static const std::vector<Module> modules = modules_with_each_float_control();
  const unsigned source_bits = types[op == Op::select].bits;
  Random random(index_of(op));
  for (int round = 0; round < 40; ++round) {
    const bool is_real =
        (round < 10 || !has_model(op, Encoding::exact)) && has_model(op, Encoding::real) && types[0].is_float();
    std::array<Legal, 4> operands;
    for (size_t i = 0; i + 1 < types.size(); ++i) {
      const bool is_field = op >= Op::ubfe && op <= Op::bfi && i + 3 >= types.size() && random.percent(80);
      operands[i].bits = is_real    ? from_double(random.pick({-4.0, -0.5, 1.0, 2.0, 8.0}), source_bits)
                         : is_field ? random.below(source_bits / 2 + 2)
                                    : sample(types[i], random);
      if (i > 0 && types[i] == types[0] && random.percent(10)) operands[i] = operands[0];
      operands[i].either_zero =
          types[i].is_float() && to_double(operands[i].bits, types[i].bits) == 0 && random.percent(30);
    }
    const AluForm form = alu_form(random.pick(modules), op, source_bits, types.back().bits);
    const Flags flags = is_real || random.percent(70) ? Flag::strict : 0;
    const Encoding encoding = is_real                       ? Encoding::real
                              : op == Op::ishl && round % 2 ? Encoding::abstract
                                                            : Encoding::exact;
    ASSERT_TRUE(agrees(solver, encoding, form, flags, types, operands))
        << fmt::format("{} from {} to {} bits of {:#x}, {:#x}, {:#x}, {:#x} in round {}", name_of(op), source_bits,
                       form.result_bits, operands[0].bits, operands[1].bits, operands[2].bits, operands[3].bits, round);
  }
}

using EachModel = ::testing::TestWithParam<int>;

TEST_P(EachModel, AgreesWithTheOpcodeTable) {
  Solver solver;
  solver.run(smt_prelude());
  for (auto op = Op::mov; is_alu(op); op = static_cast<Op>(index_of(op) + 1)) {
    if ((!has_model(op, Encoding::exact) && !has_model(op, Encoding::real)) || static_cast<int>(op) % 4 != GetParam())
      continue;
    const std::string_view sources = std::string_view("a, b, c, d").substr(0, 3 * info(op).sources - 2);
    const std::vector<Typing> typings = typings_of(Formula::pattern(fmt::format("{}({})", name_of(op), sources)));
    EXPECT_FALSE(typings.empty()) << name_of(op);
    for (const Typing& types : typings) check_model(solver, op, types);
  }
}

INSTANTIATE_TEST_SUITE_P(Proof, EachModel, ::testing::Range(0, 4));

}  // namespace
}  // namespace lockstep::testing
