// Folder and interpreter share the opcode table, so each of its rows is pinned here to values worked by hand.
#include "compiler/ir/evaluate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "compiler/ir/floats.h"

namespace lockstep::ir {
namespace {

struct Row {
  Op op;
  uint8_t source_bits, result_bits;
  std::array<uint64_t, 4> operands;
  uint64_t result;
};

uint64_t f(double value) { return from_double(value, 32); }
constexpr uint64_t nan32 = 0x7FC00001, minus_one = 0xFFFFFFFF;

// clang-format off
const std::vector<Row> rows{
    {Op::mov, 64, 64, {1ULL << 40}, 1ULL << 40},       {Op::select, 16, 16, {0, 5, 6}, 6},
    {Op::iadd, 8, 8, {200, 100}, 44},                  {Op::isub, 16, 16, {1, 2}, 0xFFFF},
    {Op::imul, 16, 16, {0xFFFF, 0xFFFF}, 1},           {Op::ineg, 8, 8, {1}, 0xFF},
    {Op::iabs, 8, 8, {0x80}, 0x80},                    {Op::iabs, 32, 32, {0xFFFFFFFB}, 5},
    {Op::isign, 64, 64, {1ULL << 63}, ~0ULL},          {Op::imin, 8, 8, {0xFF, 1}, 0xFF},
    {Op::imax, 8, 8, {0xFF, 1}, 1},                    {Op::umin, 8, 8, {0xFF, 1}, 1},
    {Op::umax, 8, 8, {0xFF, 1}, 0xFF},                 {Op::udiv, 8, 8, {0xF9, 2}, 124},
    {Op::umod, 8, 8, {0xF9, 10}, 9},                   {Op::idiv, 8, 8, {0xF9, 2}, 0xFD},
    {Op::idiv, 64, 64, {1ULL << 63, ~0ULL}, 1ULL << 63}, {Op::irem, 8, 8, {0xF9, 3}, 0xFF},
    {Op::imod, 8, 8, {0xF9, 3}, 2},                    {Op::imod, 8, 8, {7, 0xFD}, 0xFE},
    {Op::imod, 8, 8, {8, 0xF8}, 0},                    {Op::umul_high, 64, 64, {~0ULL, ~0ULL}, ~0ULL - 1},
    {Op::imul_high, 32, 32, {minus_one, 2}, minus_one}, {Op::uadd_carry, 8, 8, {255, 1}, 1},
    {Op::uadd_carry, 32, 32, {minus_one, 0}, 0},       {Op::usub_borrow, 32, 32, {1, 2}, 1},
    {Op::iand, 32, 32, {12, 10}, 8},                   {Op::ior, 32, 32, {12, 10}, 14},
    {Op::ixor, 32, 32, {12, 10}, 6},                   {Op::inot, 1, 1, {0}, 1},
    {Op::ishl, 8, 8, {0x81, 9}, 2},                    {Op::ishr, 16, 16, {0x8000, 15}, 0xFFFF},
    {Op::ushr, 64, 64, {1ULL << 63, 127}, 1},          {Op::ubfe, 32, 32, {0xABCD, 4, 8}, 0xBC},
    {Op::ubfe, 32, 32, {minus_one, 0, 32}, minus_one}, {Op::ibfe, 32, 32, {0xABCD, 4, 8}, 0xFFFFFFBC},
    {Op::ibfe, 32, 32, {minus_one, 32, 0}, 0},         {Op::bfi, 32, 32, {0xABCD, 0x112, 4, 8}, 0xA12D},
    {Op::bfi, 32, 32, {1, 2, 0, 32}, 2},               {Op::bit_reverse, 16, 16, {0x1234}, 0x2C48},
    {Op::bit_count, 64, 32, {~0ULL}, 64},              {Op::find_lsb, 32, 32, {0}, minus_one},
    {Op::find_lsb, 64, 32, {3ULL << 40}, 40},          {Op::ufind_msb, 32, 32, {1}, 0},
    {Op::ufind_msb, 8, 32, {0}, minus_one},            {Op::ifind_msb, 8, 32, {0xF0}, 3},
    {Op::ifind_msb, 32, 32, {minus_one}, minus_one},   {Op::ieq, 64, 1, {1ULL << 32, 0}, 0},
    {Op::ine, 1, 1, {1, 0}, 1},                        {Op::ilt, 8, 1, {0x80, 0}, 1},
    {Op::ige, 8, 1, {3, 3}, 1},                        {Op::ult, 8, 1, {0x80, 0}, 0},
    {Op::uge, 8, 1, {0x80, 1}, 1},                     {Op::pack64, 32, 64, {1, 2}, 0x200000001},
    {Op::unpack64_lo, 64, 32, {0x200000001}, 1},       {Op::unpack64_hi, 64, 32, {0x200000001}, 2},
    {Op::fneg, 32, 32, {0x7F800001}, 0xFF800001},      {Op::fabs, 16, 16, {0xFC01}, 0x7C01},
    {Op::fadd, 32, 32, {f(16777216), f(1)}, f(16777216)}, {Op::fsub, 32, 32, {f(1), f(3)}, f(-2)},
    {Op::fmul, 16, 16, {0x4000, 0x7BFF}, 0x7C00},      {Op::ffma, 32, 32, {f(4097), f(4097), f(-16785408)}, f(1)},
    {Op::ffloor, 32, 32, {f(-0.5)}, f(-1)},            {Op::fceil, 32, 32, {f(-0.5)}, 0x80000000},
    {Op::ftrunc, 32, 32, {f(-1.75)}, f(-1)},           {Op::fround_even, 32, 32, {f(2.5)}, f(2)},
    {Op::ffract, 32, 32, {f(-1.75)}, f(0.25)},         {Op::fsat, 32, 32, {nan32}, 0},
    {Op::fsat, 32, 32, {f(3)}, f(1)},                  {Op::fsign, 32, 32, {f(-3)}, f(-1)},
    {Op::fmin, 32, 32, {nan32, f(2)}, f(2)},           {Op::fmin, 32, 32, {f(3), f(2)}, f(2)},
    {Op::fmax, 32, 32, {f(2), nan32}, f(2)},           {Op::fmax, 32, 32, {f(2), f(3)}, f(3)},
    {Op::fldexp, 16, 16, {0x3C00, 0xFFFFFFE8}, 1},     {Op::frexp_sig, 32, 32, {f(-12)}, f(-0.75)},
    {Op::frexp_exp, 32, 32, {f(0.125)}, 0xFFFFFFFE},   {Op::fquantize16, 32, 32, {f(2049)}, f(2048)},
    {Op::fquantize16, 32, 32, {f(1e-5)}, 0},           {Op::fdiv, 32, 32, {f(3), f(4)}, f(0.75)},
    {Op::frcp, 32, 32, {f(-4)}, f(-0.25)},             {Op::fsqrt, 32, 32, {f(9)}, f(3)},
    {Op::frsq, 32, 32, {f(4)}, f(0.5)},                {Op::fmod, 32, 32, {f(-7), f(3)}, f(2)},
    {Op::frem, 32, 32, {f(-7), f(3)}, f(-1)},          {Op::fexp2, 32, 32, {f(-3)}, f(0.125)},
    {Op::flog2, 32, 32, {f(8)}, f(3)},                 {Op::fexp, 32, 32, {f(1)}, 0x402DF854},
    {Op::flog, 32, 32, {f(2)}, 0x3F317218},            {Op::fpow, 32, 32, {f(3), f(2)}, f(9)},
    {Op::fsin, 32, 32, {f(1)}, 0x3F576AA4},            {Op::fcos, 32, 32, {f(1)}, 0x3F0A5140},
    {Op::fatan, 32, 32, {f(1)}, 0x3F490FDB},           {Op::fatan2, 32, 32, {0, f(-1)}, 0x40490FDB},
    {Op::feq, 32, 1, {0, 0x80000000}, 1},              {Op::fneu, 32, 1, {nan32, nan32}, 1},
    {Op::flt, 32, 1, {f(-1), f(1)}, 1},                {Op::fge, 32, 1, {nan32, f(1)}, 0},
    {Op::fisnan, 16, 1, {0x7C01}, 1},                  {Op::fisinf, 32, 1, {0xFF800000}, 1},
    {Op::b2i, 1, 64, {1}, 1},                          {Op::b2f, 1, 16, {1}, 0x3C00},
    {Op::i2i, 8, 64, {0x80}, ~0ULL << 7},              {Op::u2u, 32, 8, {0x1FF}, 0xFF},
    {Op::i2f, 8, 32, {0xFE}, f(-2)},                   {Op::u2f, 32, 32, {minus_one}, f(4294967296)},
    {Op::f2f, 64, 16, {0x40EE6A0000000001}, 0x7B9B},   {Op::f2i, 32, 8, {f(-300)}, 0x80},
    {Op::f2i, 32, 32, {f(-1.5)}, minus_one},           {Op::f2u, 32, 32, {f(-3)}, 0},
    {Op::f2u, 32, 16, {f(70000)}, 0xFFFF},             {Op::f2u, 32, 32, {nan32}, 0},
};
// clang-format on

TEST(Evaluate, EveryOperationMatchesValuesWorkedByHand) {
  std::set<Op> pinned;
  for (const Row& row : rows) {
    EXPECT_EQ(evaluate({row.op, row.source_bits, row.result_bits}, row.operands), row.result) << name_of(row.op);
    pinned.insert(row.op);
  }
  for (auto op = Op::mov; is_alu(op); op = static_cast<Op>(static_cast<unsigned>(op) + 1)) {
    EXPECT_TRUE(pinned.contains(op)) << name_of(op);
  }
}

TEST(Evaluate, FollowsFloatControls) {
  Module module;
  module.controls(32) = {Rounding::toward_zero, Denormals::flush};
  EXPECT_EQ(evaluate(alu_form(module, Op::fadd, 32, 32), {f(16777216), f(3)}), f(16777218));
  EXPECT_EQ(evaluate(alu_form(module, Op::fmul, 32, 32), {0x80800000, f(0.5)}), 0x80000000);
  EXPECT_EQ(evaluate(alu_form(module, Op::fneg, 32, 32), {1}), 0x80000001);
}

TEST(Floats, EveryHalfSurvivesADouble) {
  for (uint32_t half = 0; half <= 0xFFFF; ++half) {
    if (is_nan(half, 16)) continue;
    ASSERT_EQ(from_double(to_double(half, 16), 16), half);
  }
}

}  // namespace
}  // namespace lockstep::ir
