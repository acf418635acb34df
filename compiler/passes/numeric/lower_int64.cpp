// Replaces operations on 64-bit integers with operations on their halves: those that Gen9 lacks always, and the rest
// if the int64 switch is on. Division becomes a loop, and so waits for the late run.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

std::string halves(unsigned /*bits*/) {
  // A 32-bit shift takes its count modulo 32. What crosses between the halves moves in two steps, since one shift by
  // 32 - b would be no shift at all for b = 0.
  return R"(al = unpack64_lo(a); ah = unpack64_hi(a); bl = unpack64_lo(b); bh = unpack64_hi(b);
            cl = unpack64_lo(c); ch = unpack64_hi(c);
            near = ieq(iand(b, 32), 0);
            shifted_right = ior(ushr(al, b), ishl(ishl(ah, 1), inot(b)));)";
}

// clang-format off
constexpr Lowering missing_at_64_bits[] = {
    {Op::imul, 64, "pack64(imul(al, bl), iadd(iadd(umul_high(al, bl), imul(al, bh)), imul(ah, bl)))"},
    // No sum overflows: a product of halves leaves room for two more halves.
    {Op::umul_high, 64, R"(first = iadd(pack64(imul(al, bh), umul_high(al, bh)), pack64(umul_high(al, bl), 0));
                           second = iadd(pack64(imul(ah, bl), umul_high(ah, bl)), pack64(unpack64_lo(first), 0));
                           top = pack64(imul(ah, bh), umul_high(ah, bh));
                           iadd(iadd(top, pack64(unpack64_hi(first), 0)), pack64(unpack64_hi(second), 0)))"},
    {Op::imul_high, 64, "isub(isub(umul_high(a, b), select(ilt(ah, 0), b, 0)), select(ilt(bh, 0), a, 0))"},
    {Op::uadd_carry, 64, "b2i(ult(iadd(a, b), a))"},
    {Op::usub_borrow, 64, "b2i(ult(a, b))"},

    {Op::idiv, 64, "q = udiv(iabs(a), iabs(b)); select(ilt(ixor(ah, bh), 0), ineg(q), q)"},
    {Op::irem, 64, "r = umod(iabs(a), iabs(b)); select(ilt(ah, 0), ineg(r), r)"},
    {Op::imod, 64, "r = irem(a, b); select(iand(ine(r, 0), ilt(ixor(ah, bh), 0)), iadd(r, b), r)"},

    {Op::bit_reverse, 64, "pack64(bit_reverse(ah), bit_reverse(al))"},
    {Op::bit_count, 64, "iadd(bit_count(al), bit_count(ah))"},
    // Adding 32 instead would turn "none", which is -1, into 31.
    {Op::find_lsb, 64, "umin(find_lsb(al), ior(find_lsb(ah), 32))"},
    {Op::ufind_msb, 64, "imax(ufind_msb(al), ior(ufind_msb(ah), 32))"},
    {Op::ifind_msb, 64, "imax(ufind_msb(ixor(al, ishr(ah, 31))), ior(ifind_msb(ah), 32))"},
};

constexpr Lowering native[] = {
    {Op::select, 64, "pack64(select(a, bl, cl), select(a, bh, ch))"},
    {Op::iadd, 64, "pack64(iadd(al, bl), iadd(iadd(ah, bh), uadd_carry(al, bl)))"},
    {Op::isub, 64, "pack64(isub(al, bl), isub(isub(ah, bh), usub_borrow(al, bl)))"},
    {Op::ineg, 64, "isub(0, a)"},
    {Op::iabs, 64, "select(ilt(ah, 0), ineg(a), a)"},
    {Op::imin, 64, "select(ilt(a, b), a, b)"},
    {Op::imax, 64, "select(ilt(a, b), b, a)"},
    {Op::umin, 64, "select(ult(a, b), a, b)"},
    {Op::umax, 64, "select(ult(a, b), b, a)"},
    {Op::iand, 64, "pack64(iand(al, bl), iand(ah, bh))"},
    {Op::ior, 64, "pack64(ior(al, bl), ior(ah, bh))"},
    {Op::ixor, 64, "pack64(ixor(al, bl), ixor(ah, bh))"},
    {Op::inot, 64, "pack64(inot(al), inot(ah))"},

    {Op::ishl, 64, R"(low = ishl(al, b); high = ior(ishl(ah, b), ushr(ushr(al, 1), inot(b)));
                      pack64(select(near, low, 0), select(near, high, low)))"},
    {Op::ushr, 64, "high = ushr(ah, b); pack64(select(near, shifted_right, high), select(near, high, 0))"},
    {Op::ishr, 64, "high = ishr(ah, b); pack64(select(near, shifted_right, high), select(near, high, ishr(ah, 31)))"},

    {Op::ieq, 64, "iand(ieq(al, bl), ieq(ah, bh))"},
    {Op::ine, 64, "ior(ine(al, bl), ine(ah, bh))"},
    {Op::ilt, 64, "select(ieq(ah, bh), ult(al, bl), ilt(ah, bh))"},
    {Op::ige, 64, "select(ieq(ah, bh), uge(al, bl), ige(ah, bh))"},
    {Op::ult, 64, "select(ieq(ah, bh), ult(al, bl), ult(ah, bh))"},
    {Op::uge, 64, "select(ieq(ah, bh), uge(al, bl), uge(ah, bh))"},
};
// clang-format on

const Formula* integer_to_float(Op op, const Instr& instr) {
  // The top 32 bits, with the lowest set if any below them is: more than enough to round a 32-bit float correctly.
  static const Formula unsigned_to_float(R"(
      n = iadd(ufind_msb(unpack64_hi(a)), 1); top = ushr(a, n);
      fmul(u2f(ior(unpack64_lo(top), b2i(ine(ishl(top, n), a)))), bitcast(ishl(iadd(n, 127), 23))))");
  static const Formula signed_to_float(R"(
      n = imax(isub(ifind_msb(a), 30), 0); top = ishr(a, n);
      fmul(i2f(ior(unpack64_lo(top), b2i(ine(ishl(top, n), a)))), bitcast(ishl(iadd(n, 127), 23))))");
  static const Formula unsigned_to_double("ffma(u2f(unpack64_hi(a)), 0x1p32, u2f(unpack64_lo(a)))");
  static const Formula signed_to_double("ffma(i2f(unpack64_hi(a)), 0x1p32, u2f(unpack64_lo(a)))");

  if (instr.type.bits == 32) return op == Op::u2f ? &unsigned_to_float : &signed_to_float;
  // An ffma can round only as the float controls say.
  if (instr.type.bits != 64 || instr.mode != 0) return nullptr;
  return op == Op::u2f ? &unsigned_to_double : &signed_to_double;
}

const Formula* conversion(const Function& fn, Value id) {
  static const Formula from_bool("pack64(b2i(a), 0)"), truncated("u2u(unpack64_lo(a))");
  static const Formula zero_extended("pack64(u2u(a), 0)"), sign_extended("low = i2i@32(a); pack64(low, ishr(low, 31))");
  static const Formula to_unsigned(R"(x = f2f@64(a); high = f2u@32(fmul(x, 0x1p-32));
                                      pack64(f2u(ffma(u2f(high), -0x1p32, x)), high))");
  static const Formula to_signed(R"(size = f2u@64(fabs(a));
                                    select(flt(a, 0), ineg(umin(size, smin)), umin(size, smax)))");

  const Op op = fn.op(id);
  if (op < Op::b2i || op > Op::f2u) return nullptr;
  const bool from_wide = source_type(fn, id) == u64, to_wide = fn.type(id).scalar() == u64;
  if (from_wide == to_wide) return nullptr;
  switch (op) {
    case Op::b2i: return &from_bool;
    case Op::u2u: return to_wide ? &zero_extended : &truncated;
    case Op::i2i: return to_wide ? &sign_extended : &truncated;
    case Op::f2u: return &to_unsigned;
    case Op::f2i: return &to_signed;
    default: return integer_to_float(op, fn[id]);
  }
}

// Lowerings as planted bugs have them.
Value lowered_wrongly(Builder& builder, Value id) {
  static constexpr Lowering rows[] = {
      {Op::imod, 64, "r = umod(iabs(a), iabs(b)); select(ilt(ixor(ah, bh), 0), ineg(r), r)"},
      {Op::find_lsb, 64, "umin(find_lsb(al), iadd(find_lsb(ah), 32))"},
      {Op::u2f, 64, R"(n = imax(isub(ufind_msb(a), 24), 0); up = iadd(a, isub(ishl(1@64, n), 1));
                       top = unpack64_lo(ushr(select(ult(up, a), -1, up), n));
                       fmul(u2f(top), bitcast(ishl(iadd(n, 127), 23))))"},
      {Op::i2f, 64, "size = u2f@32(iabs(a)); select(ilt(a, 0), fneg(size), size)"},
      {Op::ishl, 64, R"(low = ishl(al, b); high = ior(ishl(ah, b), ushr(ushr(al, 1), inot(b))); small = ult(b, 32);
                        pack64(select(small, low, 0), select(small, high, low)))"},
      {Op::ushr, 64, R"(high = ushr(ah, b); small = ult(b, 32);
                        pack64(select(small, shifted_right, high), select(small, high, 0)))"},
      {Op::ishr, 64, R"(high = ishr(ah, b); small = ult(b, 32);
                        pack64(select(small, shifted_right, high), select(small, high, ishr(ah, 31))))"},
      {Op::umul_high, 64, R"(lows = iadd(pack64(imul(al, bl), 0), pack64(imul(ah, bh), 0));
                             second = iadd(lows, pack64(umul_high(al, bl), 0));
                             sum = iadd(second, pack64(umul_high(ah, bh), 0));
                             third = iadd(sum, pack64(unpack64_hi(second), 0));
                             pack64(unpack64_lo(third), iadd(unpack64_lo(sum), unpack64_hi(third))))"},
      {Op::imul_high, 64, R"(lows = iadd(pack64(imul(al, bl), 0), pack64(imul(ah, bh), 0));
                             second = iadd(lows, pack64(umul_high(al, bl), 0));
                             sum = iadd(second, pack64(umul_high(ah, bh), 0));
                             third = iadd(sum, pack64(iadd(unpack64_hi(second), ushr(iand(ah, bh), 31)), 0));
                             pack64(unpack64_lo(third), iadd(unpack64_lo(sum), unpack64_hi(third))))"},
  };
  static const LoweringTable table(rows, halves);
  return table.lower(builder, id);
}

Value lowered(Builder& builder, Value id, bool everything) {
  static const LoweringTable missing_table(missing_at_64_bits, halves), native_table(native, halves);
  const Function& fn = builder.fn;
  const Formula* formula = missing_table.find(fn, id);
  if (!formula && everything) {
    const bool selects_other = fn.op(id) == Op::select && !fn.type(id).is_int();
    formula = selects_other ? nullptr : native_table.find(fn, id);
    if (!formula) formula = conversion(fn, id);
  }
  return formula ? lower_with(*formula, builder, id) : Value::none;
}

// Long division, one bit a turn, starting where the divisor's highest bit meets the dividend's.
Value divide(const PassContext& ctx, Builder& b, Op op, Value dividend, Value divisor) {
  const Value top = b.alu(Op::ufind_msb, dividend);
  const Value shift = b.alu_imm(Op::imax, b.alu(Op::isub, top, b.alu(Op::ufind_msb, divisor)), 0);
  const Value aligned = b.alu(Op::ishl, divisor, shift);

  const Node loop = b.begin_loop();
  const Block entry = b.fn[loop].before, header = b.cursor.block, latch = last_block(b.fn, loop);
  const auto carried = [&](Value first) { return b.phi(header, b.fn.type(first), {Src(first, entry)}); };
  const auto carry = [&](Value phi, Value next) {
    add_src(b.fn, phi, Src(next, latch));
    return next;
  };
  const Value left = carried(shift), step = carried(aligned), rest = carried(dividend);

  const Value fits = b.alu(ctx.planted(Bug::udiv_signed_compare) ? Op::ige : Op::uge, rest, step);
  Value result = carry(rest, b.select(fits, b.alu(Op::isub, rest, step), rest));
  if (op == Op::udiv) {
    const Value quotient = carried(b.constant(u64, 0)), doubled = b.alu_imm(Op::ishl, quotient, 1);
    result = carry(quotient, b.alu(Op::ior, doubled, b.convert(Op::b2i, u64, fits)));
  }
  carry(step, b.alu_imm(Op::ushr, step, 1));
  carry(left, b.alu_imm(Op::isub, left, 1));
  b.jump_if(b.alu_imm(Op::ieq, left, 0), Op::jump_break);
  b.end(loop);
  return result;
}

}  // namespace

bool lower_int64(Function& fn, const PassContext& ctx) {
  if (!ctx.options.lowers(Lower::int64)) return false;
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    if (fn.op(id) == Op::find_lsb && ctx.planted(Bug::find_lsb64_zero)) return lowered_wrongly(builder, id);
    if (ctx.planted(Bug::i64_to_float_rounds_up) && (fn.op(id) == Op::i2f || fn.op(id) == Op::u2f) &&
        source_type(fn, id) == u64 && fn.type(id).bits == 32) {
      return lowered_wrongly(builder, id);
    }
    const bool shifts = fn.op(id) >= Op::ishl && fn.op(id) <= Op::ushr;
    if (shifts && ctx.planted(Bug::shift64_count_unmasked)) return lowered_wrongly(builder, id);
    const bool is_high_product = fn.op(id) == Op::umul_high || fn.op(id) == Op::imul_high;
    if (is_high_product && ctx.planted(Bug::mul_high64_same_index)) return lowered_wrongly(builder, id);
    const bool truncates = (fn.op(id) == Op::f2i || fn.op(id) == Op::f2u) && fn.type(id).bits == 64;
    if (truncates && source_type(fn, id).bits == 16 && ctx.planted(Bug::half_to_int64)) {
      return builder.constant(fn.type(id), 0);  // The quotient by infinity is 0, and the remainder a NaN.
    }
    // Whole, a division by a constant can still become a multiplication.
    return is_integer_division(fn.op(id)) ? Value::none : lowered(builder, id, true);
  });
}

bool lower_int64_late(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const Op op = fn.op(id);
    if (op == Op::imod && ctx.planted(Bug::imod64_sign)) return lowered_wrongly(builder, id);
    if ((op != Op::udiv && op != Op::umod) || fn.type(id).bits != 64) {
      return lowered(builder, id, ctx.options.lowers(Lower::int64));
    }
    return by_component(builder, fn.type(id).components, [&](unsigned i) {
      const Value dividend = builder.read(fn.src(id, 0).channel(i), 1);
      return divide(ctx, builder, op, dividend, builder.read(fn.src(id, 1).channel(i), 1));
    });
  });
}

}  // namespace lockstep::passes
