// Replaces the ALU operations that Gen9 lacks, other than those that the passes on doubles, on small sizes and on
// 64-bit integers take. It may make work for any of the three.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr unsigned floats = 16 | 32 | 64;

// clang-format off
// A shift takes its count modulo the width, so an empty field and a full one need care.
constexpr Lowering bit_fields[] = {
    {Op::ubfe, every_width, "spare = isub(bits(a), c); select(ieq(c, 0), 0, ushr(ishl(a, isub(spare, b)), spare))"},
    {Op::ibfe, every_width, "spare = isub(bits(a), c); select(ieq(c, 0), 0, ishr(ishl(a, isub(spare, b)), spare))"},
    {Op::bfi, every_width, R"(mask = select(ieq(d, bits(a)), -1, ishl(isub(ishl(1, d), 1), c));
                              ixor(a, iand(ixor(a, ishl(b, c)), mask)))"},
};

constexpr Lowering missing[] = {
    {Op::isign, every_width, "imax(imin(a, 1), -1)"},
    {Op::imod, 8 | 16 | 32, "r = irem(a, b); select(iand(ine(r, 0), ilt(ixor(r, b), 0)), iadd(r, b), r)"},
    {Op::fsign, floats, "select(flt(0, a), 1, select(flt(a, 0), -1, 0))"},
    {Op::fisnan, floats, "fneu(a, a)"},
    {Op::fisinf, floats, "feq(fabs(a), inf)"},
    {Op::fquantize16, floats, R"(half = f2f.rte@16(a);
                                 select(flt(fabs(half), 0x1p-14), bitcast(iand(bitcast(a), smin)), f2f(half)))"},
    {Op::fmod, 16 | 32, "fsub(a, fmul(b, ffloor(fdiv(a, b))))"},
    {Op::frem, floats, "fsub(a, fmul(b, ftrunc(fdiv(a, b))))"},

    // The logarithm of e in two parts: with one, rounding toward zero can exceed the bound of 3 + 2|a| ULP.
    {Op::fexp, 32, "fexp2(ffma(a, 0x1.715476p0, fmul(a, 0x1.4ae0c0p-26)))"},
    {Op::fexp, 64, "fexp2(fmul(a, 1.4426950408889634))"},
    {Op::flog, 32 | 64, "fmul(flog2(a), 0.6931471805599453)"},
    {Op::fexp, 16, "f2f.rte(fexp(f2f@32(a)))"},
    {Op::flog, 16, "f2f.rte(flog(f2f@32(a)))"},

    {Op::fatan, floats, "fatan2(a, 1)"},
    {Op::fatan2, 16, "f2f.rte(fatan2(f2f@32(a), f2f@32(b)))"},
    // The angle in the first octant, by Abramowitz and Stegun's polynomial 4.4.49, and then reflected. A division is
    // accurate only for a divisor of moderate size.
    {Op::fatan2, 32 | 64, R"(
        y = fabs(a); x = fabs(b);
        large = fmax(x, y); small = fmin(x, y);
        scale = select(flt(large, 1), 0x1p30, select(flt(large, 0x1p100), 1, 0x1p-30));
        t = select(feq(x, y), b2f(fneu(x, 0)), fdiv(fmul(small, scale), fmul(large, scale)));
        s = fmul(t, t);
        high = ffma(ffma(ffma(0.0028662257, s, -0.0161657367), s, 0.0429096138), s, -0.0752896400);
        series = ffma(ffma(ffma(ffma(high, s, 0.1065626393), s, -0.1420889944), s, 0.1999355085), s, -0.3333314528);
        octant = ffma(fmul(series, s), t, t);
        quadrant = select(flt(x, y), fsub(1.5707963267948966, octant), octant);
        angle = select(ilt(bitcast(b), 0), fsub(3.141592653589793, quadrant), quadrant);
        select(ior(fneu(a, a), fneu(b, b)), nan, select(ilt(bitcast(a), 0), fneg(angle), angle)))"},
};
// clang-format on

const LoweringTable& exponent_table() {
  // The sum of the exponents must not wrap.
  static const std::string ldexp =
      std::string("significand = a_significand; exponent = iadd(a_exponent, imin(imax(b, -4096), 4096));")
          .append(scale_significand)
          .append("select(a_finite, scaled, a)");
  static const Lowering rows[] = {
      {Op::frexp_sig, floats, "a_significand"},
      {Op::frexp_exp, floats, "select(a_zero, 0, a_exponent)"},
      {Op::fldexp, floats, ldexp},
  };
  static const LoweringTable table(rows, float_parts);
  return table;
}

// For `Bug::ldexp_of_zero`.
Value with_zero_scaled(Builder& builder, Value id, Value result) {
  static const Formula formula("select(iand(feq(a, 0), ilt(0, b)), bitcast(ior(bitcast(a), ishl(b, 23))), c)");
  const Function& fn = builder.fn;
  const Operand arguments[] = {operand_of(fn, id, 0), operand_of(fn, id, 1), whole(fn, result)};
  return formula.build(builder, arguments, fn.type(id));
}

}  // namespace

bool lower_alu(Function& fn, const PassContext& ctx) {
  static const LoweringTable fields(bit_fields), others(missing);
  const LoweringTable& exponents = exponent_table();
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    if (fields.find(fn, id)) {
      const bool native = fn.type(id).bits == 32 && !ctx.options.lowers(Lower::bitfield);
      if (native) return Value::none;
      if (fn.op(id) == Op::bfi && ctx.planted(Bug::bfi_full_width)) {
        static const Formula mask_wraps("ixor(a, iand(ixor(a, ishl(b, c)), ishl(isub(ishl(1, d), 1), c)))");
        return lower_with(mask_wraps, builder, id);
      }
      return fields.lower(builder, id);
    }
    if (fn.op(id) == Op::fquantize16 && ctx.planted(Bug::quantize_keeps_denormal)) {
      static const Formula there_and_back("f2f(f2f.rte@16(a))");
      return lower_with(there_and_back, builder, id);
    }
    const Value result = (exponents.find(fn, id) ? exponents : others).lower(builder, id);
    const bool scales_float = result != Value::none && fn.op(id) == Op::fldexp && fn.type(id).bits == 32;
    return scales_float && ctx.planted(Bug::ldexp_of_zero) ? with_zero_scaled(builder, id, result) : result;
  });
}

}  // namespace lockstep::passes
