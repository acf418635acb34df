// Every ALU operation of the lowered form, at every stage, against `ir::evaluate` on edge values.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "compiler/eu/backend_testing.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"

namespace lockstep::eu::testing {
namespace {

using ir::Op;

struct Case {
  Op op;
  ir::Type source, result;
  ir::Rounding rounding = ir::Rounding::unspecified;
  bool saturate = false;
};

void add_cases(std::vector<Case>& cases, std::initializer_list<ir::Type> types, std::initializer_list<Op> ops) {
  for (ir::Type type : types) {
    for (Op op : ops) {
      const ir::Type fixed = ir::fixed_type(ir::alu_signature(op).result());
      cases.push_back({op, type, fixed.is_none() ? type : fixed});
    }
  }
}

std::vector<Case> integer_cases() {
  using enum Op;
  const auto integers = {ir::u8, ir::u16, ir::u32, ir::u64};
  std::vector<Case> cases;
  add_cases(cases, {ir::b1}, {mov, select, iand, ior, ixor, inot, ieq, ine});
  add_cases(cases, integers, {mov, select, iadd, isub, ineg, iabs, imin, imax, umin, umax, iand, ior, ixor, inot});
  add_cases(cases, integers, {ishl, ishr, ushr, ieq, ine, ilt, ige, ult, uge});
  add_cases(cases, {ir::u8, ir::u16, ir::u32}, {imul});
  add_cases(cases, {ir::u32}, {udiv, umod, idiv, irem, umul_high, imul_high, uadd_carry, usub_borrow, ubfe, ibfe, bfi});
  add_cases(cases, {ir::u32}, {bit_reverse, bit_count, find_lsb, ufind_msb, ifind_msb, pack64});
  add_cases(cases, {ir::u64}, {unpack64_lo, unpack64_hi});
  for (ir::Type to : integers) {
    cases.push_back({b2i, ir::b1, to});
    for (ir::Type from : integers) cases.insert(cases.end(), {{i2i, from, to}, {u2u, from, to}});
  }
  return cases;
}

std::vector<Case> float_cases() {
  using enum Op;
  const auto floats = {ir::f16, ir::f32, ir::f64};
  std::vector<Case> cases;
  add_cases(cases, floats, {mov, select, fneg, fabs, fadd, fsub, fmul, ffma, fsat, fmin, fmax, feq, fneu, flt, fge});
  add_cases(cases, {ir::f32}, {ffloor, fceil, ftrunc, fround_even, ffract, fdiv, frcp, fsqrt, frsq, fexp2, flog2});
  add_cases(cases, {ir::f32}, {fpow, fsin, fcos});
  for (ir::Type type : floats) {
    cases.push_back({b2f, ir::b1, type});
    for (Op op : {mov, select, fneg, fadd, ffma, fmin}) cases.push_back({op, type, type, {}, true});
  }
  return cases;
}

std::vector<Case> conversion_cases() {
  std::vector<Case> cases;
  for (unsigned mode = 0; mode <= static_cast<unsigned>(ir::Rounding::down); ++mode) {
    const auto rounding = static_cast<ir::Rounding>(mode);
    for (ir::Type other : {ir::f16, ir::f64}) {
      cases.insert(cases.end(), {{Op::f2f, ir::f32, other, rounding}, {Op::f2f, other, ir::f32, rounding}});
    }
    for (ir::Type integer : {ir::u32, ir::u64}) {
      for (ir::Type real : {ir::f32, ir::f64}) {
        cases.insert(cases.end(), {{Op::i2f, integer, real, rounding}, {Op::u2f, integer, real, rounding}});
        if (mode == 0) cases.insert(cases.end(), {{Op::f2i, real, integer}, {Op::f2u, real, integer}});
      }
    }
  }
  return cases;
}

uint64_t edge_value(Random& random, ir::Type type) {
  const unsigned bits = type.bits;
  const uint64_t sign = sign_bit(bits), noise = random.next();
  if (!type.is_float()) {
    return random.pick<uint64_t>({0, 1, 2, 31, 32, 40000, sign, sign - 1, ~0ULL, ~1ULL, noise, noise >> 40}) &
           low_mask(bits);
  }
  const uint64_t infinity = ir::infinity_bits(bits), one = ir::from_double(1, bits);
  const uint64_t least_normal = uint64_t{1} << ir::fraction_bits(bits);
  const uint64_t magnitude =
      random.pick<uint64_t>({0, 1, least_normal - 1, least_normal, one, one + 1, one - 1, ir::from_double(2.5, bits),
                             ir::from_double(0x1p31, bits), infinity - 1, infinity, infinity + 1, sign - 1, noise});
  return (magnitude ^ (random.percent(50) ? sign : 0)) & low_mask(bits);
}

// One module computes the operation on loaded operands, then with a constant for each operand in turn, then for all.
class OperationCheck {
 public:
  OperationCheck(const Case& tested, ir::FloatControls controls)
      : case_(tested),
        module_(parse_lowered("workgroup_size 61\nentry @main {}")),
        count_(ir::info(tested.op).sources) {
    module_.float_controls.fill(controls);
    Random random(static_cast<uint64_t>(tested.op) * 64 + tested.source.bits);
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      operands_[lane] = draw(random);
      for (unsigned i = 0; i < count_; ++i) write_bytes(&dispatch_.input[64 * lane + 8 * i], 8, operands_[lane][i]);
    }
    constants_ = draw(random);
    build();
  }

  std::string complaint(unsigned simd) const {
    return check_stages(module_, {.simd = simd}, dispatch_, [&](const Bytes& output) { return compare(output); })
        .complaint;
  }

 private:
  static constexpr uint32_t lanes = 61;
  using Operands = std::array<uint64_t, 4>;

  ir::Type operand_type(unsigned i) const {
    const ir::Type fixed = ir::fixed_type(ir::alu_signature(case_.op).source(i));
    return fixed.is_none() ? case_.source : fixed;
  }
  bool is_field() const { return case_.op >= Op::ubfe && case_.op <= Op::bfi; }
  bool is_constant(unsigned variant, unsigned i) const { return variant == i + 1 || variant == count_ + 1; }

  Operands draw(Random& random) const {
    Operands operands{};
    for (unsigned i = 0; i < count_; ++i) {
      operands[i] = ir::is_approximate(case_.op) ? ir::from_double(random.between(1, 300) / 100.0, 32)
                                                 : edge_value(random, operand_type(i));
    }
    if (is_field()) {
      operands[count_ - 2] = random.pick<uint64_t>({0, 0, 1, 16, 31});
      operands[count_ - 1] = random.pick<uint64_t>({0, 1, 16, 31, 32});
    }
    return operands;
  }

  void build() {
    ir::Builder b(module_, module_.main());
    const ir::Value start = b.alu_imm(Op::ishl, b.system_value(Op::local_index), 6);
    std::vector<ir::Src> loaded;
    for (unsigned i = 0; i < count_; ++i) {
      const ir::Type type = operand_type(i);
      const ir::Value value =
          b.emit({.op = Op::load_at, .type = type.is_bool() ? ir::u32 : type, .space = ir::Space::storage},
                 {b.alu_imm(Op::iadd, start, 8 * i)});
      loaded.emplace_back(type.is_bool() ? b.alu_imm(Op::ine, value, 0) : value);
    }
    for (unsigned variant = 0; variant <= count_ + 1; ++variant) {
      std::vector<ir::Src> sources = loaded;
      for (unsigned i = 0; i < count_; ++i) {
        if (is_constant(variant, i)) sources[i] = b.constant(operand_type(i), constants_[i]);
      }
      ir::Value result = b.emit({.op = case_.op,
                                 .flags = case_.saturate ? ir::Flag::saturate : ir::Flags{0},
                                 .type = case_.result,
                                 .mode = static_cast<uint8_t>(case_.rounding)},
                                sources);
      if (case_.result.is_bool()) result = b.convert(Op::b2i, ir::u32, result);
      b.emit({.op = Op::store_at, .space = ir::Space::storage, .imm = 1},
             {b.alu_imm(Op::iadd, start, 8 * variant), result});
    }
  }

  // The latitude that opcodes.h gives.
  bool is_legal(const Operands& operands, uint64_t expected, uint64_t actual) const {
    const Op op = case_.op;
    if (expected == actual || (ir::is_integer_division(op) && operands[1] == 0)) return true;
    if (is_field()) return operands[count_ - 2] + operands[count_ - 1] > 32;
    if (!case_.result.is_float() || (op <= Op::fabs && !case_.saturate)) return false;
    const double wanted = ir::to_double(expected, case_.result.bits), got = ir::to_double(actual, case_.result.bits);
    if (std::isnan(wanted)) return std::isnan(got);
    if (ir::is_approximate(op)) return std::abs(got - wanted) < 1e-3;
    if (op == Op::ffract && wanted > 0.9999999) return got > 0.9999999 && got <= 1;
    return wanted == got && (case_.saturate || op == Op::fsat || op == Op::fmin || op == Op::fmax);
  }

  std::string compare(const Bytes& output) const {
    ir::AluForm form = ir::alu_form(module_, case_.op, case_.source.bits, case_.result.bits);
    if (case_.rounding != ir::Rounding::unspecified) form.rounding = case_.rounding;
    form.saturate = case_.saturate;
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      for (unsigned variant = 0; variant <= count_ + 1; ++variant) {
        Operands operands = operands_[lane];
        for (unsigned i = 0; i < count_; ++i) operands[i] = is_constant(variant, i) ? constants_[i] : operands[i];
        const uint64_t expected = ir::evaluate(form, operands),
                       actual = read_bytes(&output[64 * lane + 8 * variant], 8);
        if (is_legal(operands, expected, actual)) continue;
        return fmt::format("variant {} on {:#x}, {:#x}, {:#x}, {:#x} gives {:#x}, not {:#x}", variant, operands[0],
                           operands[1], operands[2], operands[3], actual, expected);
      }
    }
    return "";
  }

  Case case_;
  ir::Module module_;
  unsigned count_;
  Dispatch dispatch_;
  std::array<Operands, lanes> operands_;
  Operands constants_;
};

class Operations : public ::testing::TestWithParam<unsigned> {
 protected:
  static void expect_all(const std::vector<Case>& cases, ir::FloatControls controls = {}) {
    for (const Case& each : cases) {
      EXPECT_EQ(OperationCheck(each, controls).complaint(GetParam()), "")
          << fmt::format("{} from {} to {} bits", ir::name_of(each.op), each.source.bits, each.result.bits);
    }
  }
};

TEST_P(Operations, Integers) { expect_all(integer_cases()); }
TEST_P(Operations, Floats) { expect_all(float_cases()); }
TEST_P(Operations, Conversions) { expect_all(conversion_cases()); }

TEST_P(Operations, FloatControls) {
  const ir::FloatControls controls{ir::Rounding::toward_zero, ir::Denormals::flush};
  expect_all(float_cases(), controls);
  expect_all(conversion_cases(), controls);
}

INSTANTIATE_TEST_SUITE_P(Simd, Operations, ::testing::Values(8U, 16U, 32U));

TEST(Selection, WhatIsNotLoweredIsUnsupportedByName) {
  Observer silent;
  const auto compiled = compile(parse_lowered("%a = load_at.f32 storage[0] 0\n%b = fatan %a"), {}, {}, silent);
  ASSERT_FALSE(compiled);
  EXPECT_EQ(compiled.error().kind, ErrorKind::unsupported);
  EXPECT_NE(compiled.error().message.find("fatan"), std::string::npos);
}

}  // namespace
}  // namespace lockstep::eu::testing
