// Does in 32 bits what Gen9 cannot do on 8- and 16-bit integers and on halves, and takes conversions that it lacks
// through a 32-bit type. Bit fields and the operations of `lower_alu` must be gone.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// clang-format off
constexpr Lowering widened[] = {
    {Op::udiv, small_widths, "u2u(udiv(u2u@32(a), u2u@32(b)))"},
    {Op::umod, small_widths, "u2u(umod(u2u@32(a), u2u@32(b)))"},
    {Op::idiv, small_widths, "u2u(idiv(i2i@32(a), i2i@32(b)))"},
    {Op::irem, small_widths, "u2u(irem(i2i@32(a), i2i@32(b)))"},
    {Op::umul_high, small_widths, "u2u(ushr(imul(u2u@32(a), u2u@32(b)), bits(a)))"},
    {Op::imul_high, small_widths, "u2u(ishr(imul(i2i@32(a), i2i@32(b)), bits(a)))"},
    {Op::uadd_carry, small_widths, "b2i(ult(iadd(a, b), a))"},
    {Op::usub_borrow, small_widths, "b2i(ult(a, b))"},
    {Op::bit_reverse, small_widths, "u2u(ushr(bit_reverse(u2u@32(a)), isub(32, bits(a))))"},
    {Op::bit_count, small_widths, "bit_count(u2u@32(a))"},
    {Op::find_lsb, small_widths, "find_lsb(u2u@32(a))"},
    {Op::ufind_msb, small_widths, "ufind_msb(u2u@32(a))"},
    {Op::ifind_msb, small_widths, "ifind_msb(i2i@32(a))"},
    {Op::i2f, small_widths, "i2f(i2i@32(a))"},
    {Op::u2f, small_widths, "u2f(u2u@32(a))"},

    // These are exact in 32 bits, so the result is rounded once.
    {Op::ffloor, 16, "f2f(ffloor(f2f@32(a)))"},
    {Op::fceil, 16, "f2f(fceil(f2f@32(a)))"},
    {Op::ftrunc, 16, "f2f(ftrunc(f2f@32(a)))"},
    {Op::fround_even, 16, "f2f(fround_even(f2f@32(a)))"},
    {Op::ffract, 16, "f2f(ffract(f2f@32(a)))"},
    // Rounding these toward zero could add a whole ULP to their error.
    {Op::fdiv, 16, "f2f.rte(fdiv(f2f@32(a), f2f@32(b)))"},
    {Op::fpow, 16, "f2f.rte(fpow(f2f@32(a), f2f@32(b)))"},
    {Op::frcp, 16, "f2f.rte(frcp(f2f@32(a)))"},
    {Op::fsqrt, 16, "f2f.rte(fsqrt(f2f@32(a)))"},
    {Op::frsq, 16, "f2f.rte(frsq(f2f@32(a)))"},
    {Op::fexp2, 16, "f2f.rte(fexp2(f2f@32(a)))"},
    {Op::flog2, 16, "f2f.rte(flog2(f2f@32(a)))"},
    {Op::fsin, 16, "f2f.rte(fsin(f2f@32(a)))"},
    {Op::fcos, 16, "f2f.rte(fcos(f2f@32(a)))"},
    {Op::f2i, 16, "f2i(f2f@32(a))"},
    {Op::f2u, 16, "f2u(f2f@32(a))"},
};
// clang-format on

// For the conversions whose lowering depends on the result's width.
const Formula* two_step_conversion(Op op, unsigned from, unsigned to) {
  // An integer that a 32-bit float cannot hold overflows a half, however it is rounded.
  static const Formula signed_to_half("f2f(i2f@32(a))"), unsigned_to_half("f2f(u2f@32(a))");
  static const Formula half_to_double("f2f(f2f@32(a))");
  // The first step rounds to odd. Rounding it to nearest would turn a value just above a tie between halves into
  // the tie itself.
  static const Formula double_to_half("t = f2f.rtz@32(a); f2f(bitcast(ior(bitcast(t), b2i(fneu(f2f(t), a)))))");
  static const Formula to_i8("u2u(imin(imax(f2i@32(a), -128), 127))"), to_u8("u2u(umin(f2u@32(a), 255))");
  static const Formula to_i16("u2u(imin(imax(f2i@32(a), -32768), 32767))"), to_u16("u2u(umin(f2u@32(a), 65535))");

  switch (op) {
    case Op::i2f: return to == 16 ? &signed_to_half : nullptr;
    case Op::u2f: return to == 16 ? &unsigned_to_half : nullptr;
    case Op::f2f: return from == 16 && to == 64 ? &half_to_double : from == 64 && to == 16 ? &double_to_half : nullptr;
    case Op::f2i: return to == 8 ? &to_i8 : to == 16 ? &to_i16 : nullptr;
    case Op::f2u: return to == 8 ? &to_u8 : to == 16 ? &to_u16 : nullptr;
    default: return nullptr;
  }
}

// For `Bug::small_mul_high`: widened like any other operation.
Value widened_whole(Builder& builder, Value id) {
  static constexpr Lowering rows[] = {
      {Op::umul_high, small_widths, "u2u(umul_high(u2u@32(a), u2u@32(b)))"},
      {Op::imul_high, small_widths, "u2u(imul_high(i2i@32(a), i2i@32(b)))"},
  };
  static const LoweringTable table(rows);
  return table.lower(builder, id);
}

}  // namespace

bool lower_small_sizes(Function& fn, const PassContext& ctx) {
  static const LoweringTable table(widened);
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const Op op = fn.op(id);
    if (ctx.planted(Bug::small_mul_high) && (op == Op::umul_high || op == Op::imul_high))
      return widened_whole(builder, id);
    const bool converts = op >= Op::i2f && op <= Op::f2u;
    const Formula* steps = converts ? two_step_conversion(op, source_type(fn, id).bits, fn.type(id).bits) : nullptr;
    return steps ? lower_with(*steps, builder, id) : table.lower(builder, id);
  });
}

}  // namespace lockstep::passes
