// Lowers one instruction of every operation at every width, and runs it against `ir::evaluate`.
#include <gtest/gtest.h>

#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/signature.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/pipeline.h"
#include "compiler/passes/samples_testing.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::testing {
namespace {

using namespace ir;
using Operands = std::array<uint64_t, 4>;

constexpr uint32_t lanes = 512;
constexpr uint32_t all_switches = CompileOptions().lowerings;

struct Case {
  Op op;
  Type source, result;
  Rounding rounding = Rounding::unspecified;
  std::optional<uint64_t> divisor;  // A constant second source.

  Type type_of(unsigned i) const {
    const TypeClass of = alu_signature(op).source(i);
    return is_generic(of) ? source : fixed_type(of);
  }
};

// Each lane reads four 64-bit operands, and writes its result over the first.
Value build(Module& module, const Case& test) {
  module.workgroup_size = {lanes, 1, 1};
  module.resources.emplace_back();
  Builder b(module, module.main());
  const Value base = b.alu_imm(Op::imul, b.system_value(Op::local_index), sizeof(Operands));
  std::vector<Src> srcs;
  for (int i = 0; i < info(test.op).sources; ++i) {
    const Type type = test.type_of(i);
    const Instr load{.op = Op::load_at, .type = type.is_bool() ? u32 : type, .space = Space::storage};
    const Value value = b.emit(load, {b.alu_imm(Op::iadd, base, 8ULL * i)});
    srcs.emplace_back(type.is_bool() ? b.alu_imm(Op::ine, value, 0) : value);
  }
  if (test.divisor) srcs[1] = b.constant(test.source, *test.divisor);
  b.flags = Flag::strict;
  const Value id = b.emit({.op = test.op, .type = test.result, .mode = static_cast<uint8_t>(test.rounding)}, srcs);
  b.emit({.op = Op::store_at, .space = Space::storage},
         {base, test.result.is_bool() ? b.convert(Op::b2i, u32, id) : id});
  return id;
}

Operands draw(const Case& test, Random& random) {
  Operands operands{};
  const int count = info(test.op).sources;
  for (int i = 0; i < count; ++i) operands[i] = sample(test.type_of(i), random);
  if (test.op >= Op::ubfe && test.op <= Op::bfi) {
    operands[count - 1] = random.pick<uint32_t>({0, test.source.bits, random.below(test.source.bits)});
    operands[count - 2] = random.between(0, test.source.bits - static_cast<uint32_t>(operands[count - 1]));
  }
  if (test.op == Op::fldexp && random.percent(70)) {
    const auto reach = static_cast<uint32_t>(max_exponent(test.source.bits));
    operands[1] = random.below(size_t{4} * reach) - 2 * reach;
  }
  if (test.divisor) operands[1] = *test.divisor;
  return operands;
}

// How far from `wanted` a result may be; infinite where nothing is promised.
double tolerance(const Case& test, const Operands& operands, double wanted) {
  const unsigned bits = test.source.bits, precision = test.op > Op::frem ? std::min(bits, 32U) : bits;
  const double a = to_double(operands[0], bits), b = to_double(operands[1], bits);
  const int exponent = std::max(std::ilogb(wanted), min_exponent(precision));
  const double ulp = std::isfinite(wanted) ? std::ldexp(1, exponent - fraction_bits(precision)) : 0;
  switch (test.op) {
    case Op::fdiv:
    case Op::frcp:
    case Op::fsqrt: return bits == 64 && exponent > min_exponent(64) ? 0 : ulp;
    case Op::frsq: return 2 * ulp;
    case Op::fmod:
    case Op::frem: {
      const double quotient = std::abs(a / b), epsilon = std::ldexp(4, -fraction_bits(bits));
      const bool decided = std::abs(quotient - std::round(quotient)) > epsilon * std::max(quotient, 1.0);
      return decided && std::abs(b) < 1000 ? epsilon * (std::abs(a) + std::abs(b)) + ulp : HUGE_VAL;
    }
    case Op::fexp:
    case Op::fexp2: return ulp == 0 ? 0 : (bits == 16 ? 1 : 3) * ulp + 2 * std::abs(a) * ulp;
    case Op::flog:
    case Op::flog2: return std::max(3 * ulp, 0x1p-21);
    case Op::fpow: return a > 0 && std::abs(b) < 16 && std::abs(std::log2(a)) < 16 ? 64 * ulp : HUGE_VAL;
    case Op::fsin:
    case Op::fcos: return std::abs(a) < 3.15 ? std::max(ulp, 0x1p-20) : HUGE_VAL;
    case Op::fatan:
    case Op::fatan2: return (bits == 16 ? 1 : 8) * ulp;
    default: return test.op == Op::fsign && std::isnan(a) ? HUGE_VAL : 0;
  }
}

bool is_legal(const Module& module, const Case& test, const AluForm& form, const Operands& operands, uint64_t actual) {
  const uint64_t expected = evaluate(form, operands);
  if (actual == expected || (is_integer_division(test.op) && operands[1] == 0)) return true;
  if ((test.op == Op::frexp_sig || test.op == Op::frexp_exp) && !is_finite(operands[0], test.source.bits)) return true;
  if (!test.result.is_float() || test.op <= Op::fabs) return false;

  const unsigned bits = test.result.bits;
  const double wanted = to_double(expected, bits), got = to_double(actual, bits);
  if (std::isnan(wanted) && std::isnan(got)) return true;
  if (!test.source.is_float()) return false;
  double allowed = tolerance(test, operands, wanted);
  if (is_approximate(test.op) && module.controls(bits) != FloatControls()) {
    // Either end of the format may be reached from beyond it.
    const double huge = std::ldexp(1, max_exponent(bits));
    if (wanted > huge ? got > huge : wanted < -huge && got < -huge) return true;
    const double ulp = std::ldexp(std::abs(wanted), -fraction_bits(bits));
    allowed += 2 * ulp + std::ldexp(1, min_exponent(test.op > Op::frem ? std::min(bits, 32U) : bits));
  }
  return std::isinf(allowed) || (allowed > 0 && std::abs(got - wanted) <= allowed);
}

// The back end's side of the contract, for an ALU instruction.
bool is_selected(const Function& fn, Value id) {
  const Op op = fn.op(id);
  const unsigned from = fn.type(fn.operand(id, 0)).bits, to = fn.type(id).bits;
  const auto among = [&](Op first, Op last) { return op >= first && op <= last; };
  if (op == Op::isign || op == Op::imod || op == Op::fsign || op == Op::fexp || op == Op::flog) return false;
  if (among(Op::fldexp, Op::fquantize16) || among(Op::fmod, Op::frem) || among(Op::fatan, Op::fatan2)) return false;
  if (among(Op::udiv, Op::usub_borrow) || among(Op::ubfe, Op::ifind_msb)) return from == 32;
  if (among(Op::ffloor, Op::ffract) || is_approximate(op)) return from == 32;
  if (op == Op::f2f) return from == 32 || to == 32;
  if (among(Op::i2f, Op::f2u)) return from >= 32 && to >= 32;
  return op == Op::imul ? from <= 32 : !among(Op::fisnan, Op::fisinf);
}

void check(Module module, const Case& test, uint32_t switches, Random& random) {
  static const std::vector<std::string> lowerings{
      "opt_divide_by_constant", "lower_alu",     "lower_doubles",     "lower_int64",
      "lower_doubles_late",     "lower_packing", "lower_small_sizes", "lower_int64_late"};
  const Value id = build(module, test);
  const AluForm form = alu_form(module, module.main(), id);
  const std::string what = print(module, module.main(), id) + " of " + print(module, test.source);
  passes::Observer observer;
  passes::run_passes(module, lowerings, {.lowerings = switches}, {}, observer);
  ASSERT_EQ(validate(module).value_or(Violation()).message, "") << what;
  for (Value left : instrs(module.main())) {
    if (!is_alu(module.main().op(left))) continue;
    ASSERT_TRUE(is_selected(module.main(), left)) << what << " leaves " << print(module, module.main(), left);
    ASSERT_FALSE(test.divisor && is_integer_division(module.main().op(left))) << what;
  }

  std::vector<Operands> inputs(lanes);
  for (Operands& operands : inputs) operands = draw(test, random);
  Bytes bytes(lanes * sizeof(Operands));
  std::memcpy(bytes.data(), inputs.data(), bytes.size());
  Memory memory({bytes}, RacePolicy::ignore);
  ASSERT_EQ(interpreter::run(module, {.bindings = {{}}}, memory).message, "") << what;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const Operands& in = inputs[lane];
    const uint64_t actual = read_bytes(&memory.buffer(0)[lane * sizeof(Operands)], test.result.component_bytes());
    ASSERT_TRUE(is_legal(module, test, form, in, actual))
        << what << std::hex << ": " << in[0] << ", " << in[1] << " gives " << actual << ", not " << evaluate(form, in);
  }
}

std::vector<Case> every_form() {
  std::vector<Case> cases;
  for (Op op = Op::select; is_alu(op); op = static_cast<Op>(index_of(op) + 1)) {
    const AluSignature signature = alu_signature(op);
    for (Type source : types_in(signature.source(op == Op::select ? 1 : 0))) {
      for (Type result : is_generic(signature.result()) ? std::vector{source} : types_in(signature.result())) {
        if (op < Op::b2i || source != result) cases.push_back({op, source, result});
      }
    }
  }
  return cases;
}

using EveryOperation = ::testing::TestWithParam<int>;

TEST_P(EveryOperation, IsLoweredAndComputesTheSame) {
  const Module module = modules_with_each_float_control()[GetParam()];
  Random random(GetParam());
  for (const Case& test : every_form()) {
    if (GetParam() != 0 && !test.source.is_float() && !test.result.is_float()) continue;
    for (uint32_t switches : {0U, all_switches}) check(module, test, switches, random);
  }
}

INSTANTIATE_TEST_SUITE_P(FloatControls, EveryOperation, ::testing::Range(0, 4));

TEST(Conversions, RoundOnceInEveryMode) {
  const Module module = modules_with_each_float_control()[0];
  Random random(1);
  for (Case test : every_form()) {
    if (test.op < Op::i2f || test.op > Op::f2f) continue;
    for (Rounding rounding : {Rounding::nearest_even, Rounding::toward_zero, Rounding::up, Rounding::down}) {
      test.rounding = rounding;
      check(module, test, all_switches, random);
    }
  }
}

// Its steps compare with infinity, whatever the operand is.
TEST(Lowering, PassesNoFastMathPromiseOnToItsSteps) {
  Module module = parse(R"(mode fast_math_flags
      resource binding=1
      entry @main {
        %x = load_at.f32 storage[0] 0
        %y = fldexp.f32 exact preserve ninf %x, 3
        store_at storage[0] 0, %y
      })",
                        "test.ir")
                      .or_throw();
  passes::Observer observer;
  passes::run_passes(module, std::array{std::string("lower_alu")}, {}, {}, observer);
  const std::string text = print(module);
  EXPECT_NE(text.find(", inf"), std::string::npos) << text;
  EXPECT_EQ(text.find("ninf"), std::string::npos) << text;
}

TEST(DivisionByConstants, NeedsNoDivisionAndComputesTheSame) {
  const Module module = modules_with_each_float_control()[0];
  Random random(1);
  for (Op op : {Op::udiv, Op::umod, Op::idiv, Op::irem, Op::imod}) {
    for (Type type : types_in(TypeClass::integer)) {
      std::vector<uint64_t> divisors{1, 3, 7, 10, low_mask(type.bits), sign_bit(type.bits), low_mask(type.bits) - 6};
      while (divisors.size() < 24) divisors.push_back(std::max<uint64_t>(sample(type, random), 2));
      for (uint64_t divisor : divisors) check(module, {op, type, type, Rounding::unspecified, divisor}, 0, random);
    }
  }
}

}  // namespace
}  // namespace lockstep::testing
