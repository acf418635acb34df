// The interpreter's float arithmetic against MPFR, and its vector kernels against the scalar evaluator.
#include "interpreter/ir/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <mpfr.h>

#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/signature.h"
#include "support/random.h"

namespace lockstep::interpreter {
namespace {

using namespace ir;
using Operands = std::array<uint64_t, 4>;

uint64_t run_kernel(const AluForm& form, const Operands& operands, unsigned lane) {
  std::array<std::array<uint8_t, size_t{8} * lane_chunk>, 5> lanes{};
  const AluSignature signature = alu_signature(form.op);
  for (size_t i = 0; i < signature.arity(); ++i) {
    const size_t size =
        form.source_bits == 64 && signature.source(i) != TypeClass::int32 && signature.source(i) != TypeClass::boolean
            ? 8
            : 4;
    std::memcpy(&lanes[i][size * lane], &operands[i], size);
  }
  const std::array<const void*, 4> sources{lanes[0].data(), lanes[1].data(), lanes[2].data(), lanes[3].data()};
  const RoundingScope rounding(form.rounding);
  kernel_for(form)(lanes[4].data(), sources.data(), 0, lane_chunk);
  const unsigned size = form.result_bits == 64 ? 8 : 4;
  return read_bytes(&lanes[4][size_t{size} * lane], size);
}

// Half the draws are edges of the format. The rest have exponents close enough for sums to round and cancel.
uint64_t draw_float(Random& random, unsigned bits) {
  const uint64_t normal = uint64_t{1} << fraction_bits(bits), one = from_double(1, bits),
                 infinity = infinity_bits(bits);
  const uint64_t sign = random.below(2) * sign_bit(bits);
  if (random.percent(50)) {
    return sign | random.pick<uint64_t>({0, 1, 2, normal - 1, normal, normal + 1, one - normal, one - 1, one, one + 1,
                                         one + normal / 2, infinity - 1, infinity, infinity + 1, low_mask(bits - 1)});
  }
  return random.percent(30) ? random.next() & low_mask(bits)
                            : sign | (one - 12 * normal + random.next() % (24 * normal));
}

int compute(Op op, mpfr_t out, mpfr_t a, mpfr_t b, mpfr_t c, mpfr_rnd_t mode) {
  switch (op) {
    case Op::fadd: return mpfr_add(out, a, b, mode);
    case Op::fsub: return mpfr_sub(out, a, b, mode);
    case Op::fmul: return mpfr_mul(out, a, b, mode);
    case Op::ffma: return mpfr_fma(out, a, b, c, mode);
    case Op::fdiv: return mpfr_div(out, a, b, mode);
    case Op::fsqrt: return mpfr_sqrt(out, a, mode);
    case Op::ffloor: return mpfr_rint_floor(out, a, mode);
    case Op::fceil: return mpfr_rint_ceil(out, a, mode);
    case Op::ftrunc: return mpfr_rint_trunc(out, a, mode);
    case Op::fround_even: return mpfr_rint_roundeven(out, a, mode);
    default: return mpfr_set(out, a, mode);
  }
}

// The correctly rounded result, as a double.
double by_mpfr(const AluForm& form, const Operands& operands) {
  constexpr std::array modes{MPFR_RNDN, MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
  const mpfr_rnd_t mode = modes[static_cast<size_t>(form.rounding)];
  const unsigned bits = form.result_bits;
  mpfr_t in[3], out;
  for (size_t i = 0; i < 3; ++i) {
    mpfr_init2(in[i], 64);
    mpfr_set_ld(in[i],
                form.op == Op::i2f   ? static_cast<long double>(sign_extend(operands[i], form.source_bits))
                : form.op == Op::u2f ? static_cast<long double>(operands[i])
                                     : to_double(operands[i], form.source_bits),
                MPFR_RNDN);
  }
  mpfr_init2(out, fraction_bits(bits) + 1);
  const int direction = compute(form.op, out, in[0], in[1], in[2], mode);
  const mpfr_exp_t lowest = mpfr_get_emin(), highest = mpfr_get_emax();
  mpfr_set_emin(min_exponent(bits) - fraction_bits(bits) + 1);
  mpfr_set_emax(max_exponent(bits) + 1);
  mpfr_subnormalize(out, mpfr_check_range(out, direction, mode), mode);
  mpfr_set_emin(lowest);
  mpfr_set_emax(highest);
  const double result = mpfr_get_d(out, MPFR_RNDN);
  mpfr_clears(in[0], in[1], in[2], out, nullptr);
  return result;
}

void expect_correct_rounding(const AluForm& form) {
  Random random(static_cast<uint64_t>(form.op));
  for (unsigned i = 0; i < 3000; ++i) {
    Operands operands{};
    for (uint64_t& operand : operands) {
      if (alu_signature(form.op).source(0) == TypeClass::floating) {
        operand = draw_float(random, form.source_bits);
      } else {
        operand = random.next() & low_mask(form.source_bits);
        operand >>= random.below(form.source_bits);
      }
    }
    const double expected = by_mpfr(form, operands);
    const double actual = to_double(run_kernel(form, operands, i % lane_chunk), form.result_bits);
    if (std::isnan(expected) && std::isnan(actual)) continue;
    ASSERT_EQ(std::bit_cast<uint64_t>(actual), std::bit_cast<uint64_t>(expected))
        << name_of(form.op) << ' ' << +form.source_bits << "->" << +form.result_bits << " rounding "
        << static_cast<int>(form.rounding) << std::hex << ": " << operands[0] << ' ' << operands[1] << ' '
        << operands[2];
  }
}

constexpr std::array<uint8_t, 3> float_widths{16, 32, 64};
constexpr std::array roundings{Rounding::nearest_even, Rounding::toward_zero, Rounding::up, Rounding::down};

TEST(InterpreterFloats, ArithmeticMatchesMpfr) {
  for (const uint8_t bits : float_widths) {
    for (const Op op : {Op::fadd, Op::fsub, Op::fmul, Op::ffma}) {
      for (const Rounding rounding : roundings) expect_correct_rounding({op, bits, bits, rounding});
    }
    for (const Op op : {Op::fdiv, Op::fsqrt, Op::ffloor, Op::fceil, Op::ftrunc, Op::fround_even}) {
      expect_correct_rounding({op, bits, bits});
    }
  }
}

TEST(InterpreterFloats, ConversionsMatchMpfr) {
  for (const uint8_t to : float_widths) {
    for (const uint8_t from : float_widths) {
      for (const Rounding rounding : roundings) {
        for (const Op op : {Op::f2f, Op::i2f, Op::u2f}) expect_correct_rounding({op, from, to, rounding});
      }
    }
  }
}

TEST(Kernels, EveryInstructionSetGivesThePortableBits) {
  constexpr size_t lanes = size_t{5} * lane_chunk;
  Random random(2);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (auto op = Op::mov; is_alu(op); op = static_cast<Op>(static_cast<unsigned>(op) + 1)) {
      const AluSignature signature = alu_signature(op);
      const AluForm form{op, 32, static_cast<uint8_t>(signature.result() == TypeClass::boolean ? 1 : 32)};
      for (size_t round = 0; round < 200 && kernel_for(form) != portable_kernel_for(form); ++round) {
        std::array<std::array<uint32_t, lanes>, 5> values{};
        for (size_t i = 0; i < signature.arity(); ++i) {
          for (uint32_t& value : values[i]) {
            value = static_cast<uint32_t>(signature.source(i) == TypeClass::boolean ? random.below(2)
                                                                                    : draw_float(random, 32));
            if (round % 2 == 0 && signature.source(i) == TypeClass::floating && !is_finite(value, 32)) value = 0;
          }
        }
        const std::array<const void*, 4> sources{values[0].data(), values[1].data(), values[2].data()};
        const RoundingScope rounding(roundings[round / 2 % 4]);
        kernel_for(form)(values[3].data(), sources.data(), 0, lanes);
        portable_kernel_for(form)(values[4].data(), sources.data(), 0, lanes);
        ASSERT_EQ(values[3], values[4]) << name_of(op) << " with " << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Kernels, AgreeWithTheEvaluatorInEveryForm) {
  constexpr std::array<uint8_t, 5> widths{1, 8, 16, 32, 64};
  Random random(1);
  unsigned forms = 0;
  for (auto op = Op::mov; is_alu(op); op = static_cast<Op>(static_cast<unsigned>(op) + 1)) {
    const AluSignature signature = alu_signature(op);
    for (size_t pair = 0; pair < 25; ++pair) {
      const AluForm form{op, widths[pair / 5], widths[pair % 5]};
      if (!kernel_for(form)) continue;
      ++forms;
      for (unsigned lane = 0; lane < 4 * lane_chunk; ++lane) {
        Operands operands{};
        for (size_t i = 0; i < signature.arity(); ++i) {
          const TypeClass of = signature.source(i);
          unsigned bits = form.source_bits;
          if (of == TypeClass::boolean) bits = 1;
          if (of == TypeClass::int32) bits = 4;
          operands[i] = of == TypeClass::floating ? draw_float(random, bits) : random.next() & low_mask(bits);
        }
        const uint64_t actual = run_kernel(form, operands, lane % lane_chunk), expected = evaluate(form, operands);
        if (op > Op::fabs && form.result_bits >= 16 && is_nan(actual, form.result_bits) &&
            is_nan(expected, form.result_bits)) {
          continue;
        }
        ASSERT_EQ(actual, expected) << name_of(op) << ' ' << +form.source_bits;
      }
    }
  }
  EXPECT_GT(forms, 300U);
}

}  // namespace
}  // namespace lockstep::interpreter
