// Replaces operations on doubles with those that Gen9 has for them: add, multiply, fused multiply-add, comparisons
// and conversions. Division and the roots refine a 32-bit estimate by Newton's method, on the significand alone so
// that nothing overflows; they end within one ULP. The transcendental functions have 32-bit precision, as Vulkan
// allows.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

std::string prelude(unsigned bits) {
  // root and half_inverse approach the square root of x and half its reciprocal (Goldschmidt).
  return float_parts(bits) + R"(
      raw = bitcast(a); low = unpack64_lo(raw); high = unpack64_hi(raw);
      positive = iand(a_regular, flt(0, a));

      x = select(ieq(iand(a_exponent, 1), 0), a_significand, fadd(a_significand, a_significand));
      seed = f2f@64(frsq(f2f@32(x)));
      root0 = fmul(x, seed); half_inverse0 = fmul(seed, 0.5);
      error0 = ffma(fneg(half_inverse0), root0, 0.5);
      root1 = ffma(root0, error0, root0); half_inverse1 = ffma(half_inverse0, error0, half_inverse0);
      error1 = ffma(fneg(half_inverse1), root1, 0.5);
      root = ffma(root1, error1, root1); half_inverse = ffma(half_inverse1, error1, half_inverse1);
      half_exponent = ishr(a_exponent, 1);
  )";
}

// The quotient is correctly rounded if the reciprocal y is (Markstein). Newton's method misses only that of a
// significand of all ones, which lies just beyond a tie.
// Where an operand is zero, infinite or NaN, the first estimate of the reciprocal already gives the answer.
const std::string& division() {
  static const std::string text = std::string(R"(
      divisor = select(b_regular, b_significand, b);
      minus = fneg(divisor);
      y0 = f2f@64(frcp(f2f@32(divisor)));
      y1 = ffma(y0, ffma(minus, y0, 1), y0);
      all_ones = feq(fabs(divisor), 0x1.fffffffffffffp-1);
      y = select(all_ones, fmul(divisor, 0x1.0000000000002p0), ffma(y1, ffma(minus, y1, 1), y1));
      q = fmul(a_significand, y);
      significand = ffma(ffma(minus, q, a_significand), y, q);
      exponent = isub(a_exponent, b_exponent);)")
                                      .append(scale_significand)
                                      .append("select(iand(a_regular, b_regular), scaled, fmul(a, y0))");
  return text;
}

const LoweringTable& table() {
  // clang-format off
  static const Lowering rows[] = {
      {Op::fneg, 64, "bitcast(pack64(low, ixor(high, 0x80000000)))"},
      {Op::fabs, 64, "bitcast(pack64(low, iand(high, 0x7fffffff)))"},

      // A NaN or an infinity has no fraction to clear. Below 1 only the sign is left.
      {Op::ftrunc, 64, R"(fraction = isub(1075, iand(ushr(high, 20), 0x7ff));
                          keep = select(ilt(52, fraction), smin, ishl(-1, imax(fraction, 0)));
                          bitcast(iand(raw, keep)))"},
      {Op::ffloor, 64, "t = ftrunc(a); select(flt(a, t), fsub(t, 1), t)"},
      {Op::fceil, 64, "t = ftrunc(a); select(flt(t, a), fadd(t, 1), t)"},
      {Op::ffract, 64, "fsub(a, ffloor(a))"},
      // Adding and subtracting 2^52 would be shorter, but fails when rounding toward zero.
      {Op::fround_even, 64, R"(t = ftrunc(a); rest = fabs(fsub(a, t)); half = fmul(t, 0.5);
                               away = select(feq(rest, 0.5), fneu(half, ftrunc(half)), flt(0.5, rest));
                               select(away, fadd(t, select(flt(a, 0), -1, 1)), t))"},
      {Op::fmod, 64, "fsub(a, fmul(b, ffloor(fdiv(a, b))))"},

      {Op::fdiv, 64, division()},
      {Op::frcp, 64, "fdiv(1, a)"},
      {Op::fsqrt, 64, R"(refined = ffma(ffma(fneg(root), root, x), half_inverse, root);
                         power = bitcast(pack64(0, ishl(iadd(half_exponent, bias), 20)));
                         select(positive, fmul(refined, power), select(flt(a, 0), nan, fadd(a, a))))"},
      // The product's own rounding error goes into the residual.
      {Op::frsq, 64, R"(y = fadd(half_inverse, half_inverse); product = fmul(x, y); minus = fneg(half_inverse);
                        residual = ffma(ffma(x, y, fneg(product)), minus, ffma(product, minus, 0.5));
                        power = bitcast(pack64(0, ishl(isub(bias, half_exponent), 20)));
                        special = select(flt(a, 0), nan, f2f(frsq(f2f@32(a))));
                        select(positive, fmul(ffma(y, residual, y), power), special))"},

      {Op::fexp2, 64, R"(t = fmin(fmax(a, -1100), 1100); n = f2i@32(t); lower = ishr(n, 1);
                         part = f2f@64(fexp2(f2f@32(fsub(t, i2f(n)))));
                         first = bitcast(pack64(0, ishl(iadd(lower, bias), 20)));
                         second = bitcast(pack64(0, ishl(iadd(isub(n, lower), bias), 20)));
                         select(feq(a, a), fmul(fmul(part, first), second), a))"},
      {Op::flog2, 64, R"(part = f2f@64(flog2(f2f@32(select(a_regular, a_significand, a))));
                         fadd(part, i2f(a_exponent)))"},
      {Op::fpow, 64, "fexp2(fmul(b, flog2(a)))"},
      {Op::fsin, 64, "f2f(fsin(f2f@32(a)))"},
      {Op::fcos, 64, "f2f(fcos(f2f@32(a)))"},
  };
  // clang-format on
  static const LoweringTable parsed(rows, prelude);
  return parsed;
}

bool switched_on(const CompileOptions& options, Op op) {
  static constexpr std::pair<Op, Lower> switches[] = {
      {Op::frcp, Lower::drcp},   {Op::fdiv, Lower::drcp},     {Op::fsqrt, Lower::dsqrt},
      {Op::frsq, Lower::drsq},   {Op::ftrunc, Lower::dtrunc}, {Op::ffloor, Lower::dfloor},
      {Op::fceil, Lower::dceil}, {Op::ffract, Lower::dfract}, {Op::fround_even, Lower::dround_even},
      {Op::fmod, Lower::dmod},   {Op::fabs, Lower::dabs},     {Op::fneg, Lower::dneg}};
  for (const auto& [switched, lower] : switches) {
    if (switched == op) return options.lowers(lower);
  }
  return false;
}

Value unless_nan(Builder& builder, Value id, Value result) {
  static const Formula formula("select(fneu(a, a), a, b)");
  const Operand arguments[] = {operand_of(builder.fn, id, 0), whole(builder.fn, result)};
  return formula.build(builder, arguments, builder.fn.type(id));
}

}  // namespace

bool lower_doubles(Function& fn, const PassContext& ctx) {
  const LoweringTable& doubles = table();
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    if (!doubles.find(fn, id) || !switched_on(ctx.options, fn.op(id))) return Value::none;
    const Value result = doubles.lower(builder, id);
    if (fn.op(id) == Op::fneg && ctx.planted(Bug::fneg64_keeps_nan)) return unless_nan(builder, id, result);
    return result;
  });
}

bool lower_doubles_late(Function& fn, const PassContext& ctx) {
  const LoweringTable& doubles = table();
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const bool native = fn.op(id) == Op::fneg || fn.op(id) == Op::fabs;
    return native ? Value::none : doubles.lower(builder, id);
  });
}

}  // namespace lockstep::passes
