// Replaces integer division and remainder by a constant with a multiplication and shifts, after Granlund and
// Montgomery, "Division by invariant integers using multiplication" (1994).
#include "compiler/ir/formula.h"
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::passes {

using namespace ir;

namespace {

__extension__ using Wide = unsigned __int128;

// In each formula a is the dividend, b the multiplier and c a shift.
Value build(Builder& b, const Formula& formula, Operand dividend, Wide multiplier, unsigned shift) {
  const Type type = dividend.type.scalar();
  const Value factor = b.fn.constant(type, static_cast<uint64_t>(multiplier) & low_mask(type.bits));
  const Operand arguments[] = {dividend, whole(b.fn, factor), whole(b.fn, b.word(shift))};
  return formula.build(b, arguments, dividend.type, {.fold = true});
}

unsigned floor_log2(uint64_t value) { return 63 - std::countl_zero(value); }

Value unsigned_quotient(Builder& b, Operand dividend, uint64_t divisor) {
  static const Formula shifted("ushr(a, c)"), multiplied("ushr(umul_high(a, b), c)");
  // The multiplier has one more bit than fits, and adding a to the product directly could overflow.
  static const Formula wide("t = umul_high(a, b); ushr(iadd(ushr(isub(a, t), 1), t), c)");

  const unsigned bits = dividend.type.bits, shift = floor_log2(divisor);
  if (std::has_single_bit(divisor)) return build(b, shifted, dividend, 0, shift);
  const Wide scale = Wide{1} << (bits + shift), multiplier = scale / divisor + 1;
  if (multiplier * divisor - scale <= Wide{1} << shift) return build(b, multiplied, dividend, multiplier, shift);
  return build(b, wide, dividend, (((Wide{2} << shift) - divisor) << bits) / divisor + 1, shift);
}

Value signed_quotient(const PassContext& ctx, Builder& b, Operand dividend, uint64_t divisor) {
  // Shifting a itself would round down: -1 / 2 is 0.
  static const Formula shifted("q = ushr(iabs(a), c); select(ilt(a, 0), ineg(q), q)");
  static const Formula negated_twice("q = ishr(a, c); select(ilt(a, 0), ineg(q), q)");
  static const Formula multiplied("isub(ishr(iadd(imul_high(a, b), a), c), ishr(a, isub(bits(a), 1)))");

  const unsigned bits = dividend.type.bits;
  const bool negative = (divisor & sign_bit(bits)) != 0;
  const uint64_t size = negative ? (0 - divisor) & low_mask(bits) : divisor;
  const unsigned shift = floor_log2(size);
  const Value quotient =
      std::has_single_bit(size)
          ? build(b, ctx.planted(Bug::idiv_pow2_negative) ? negated_twice : shifted, dividend, 0, shift)
          : build(b, multiplied, dividend, (Wide{1} << (bits + shift)) / size + 1, shift);
  return negative ? b.alu(Op::ineg, quotient) : quotient;
}

// Zero unless every component has the same one.
uint64_t constant_divisor(const Function& fn, Value id) {
  const std::optional<uint64_t> divisor = constant_component(fn, fn.src(id, 1));
  for (unsigned c = 1; c < fn.type(id).components; ++c) {
    if (constant_component(fn, fn.src(id, 1), c) != divisor) return 0;
  }
  return divisor.value_or(0);
}

Value multiplied_instead(const PassContext& ctx, Builder& b, Value id) {
  static const Formula remainder("isub(a, imul(c, b))");
  static const Formula modulo(
      "r = isub(a, imul(c, b)); select(select(ilt(b, 0), ilt(0, r), ilt(r, 0)), iadd(r, b), r)");

  const Op op = b.fn.op(id);
  const uint64_t divisor = is_integer_division(op) ? constant_divisor(b.fn, id) : 0;
  if (divisor == 0) return Value::none;
  const Operand dividend = operand_of(b.fn, id, 0);
  if (op == Op::umod && std::has_single_bit(divisor)) return b.alu_imm(Op::iand, b.read_src(id, 0), divisor - 1);

  const bool is_unsigned = op == Op::udiv || op == Op::umod;
  const Value quotient =
      is_unsigned ? unsigned_quotient(b, dividend, divisor) : signed_quotient(ctx, b, dividend, divisor);
  if (op == Op::udiv || op == Op::idiv) return quotient;
  const Operand arguments[] = {dividend, operand_of(b.fn, id, 1), whole(b.fn, quotient)};
  return (op == Op::imod ? modulo : remainder).build(b, arguments, dividend.type, {.fold = true});
}

}  // namespace

bool opt_divide_by_constant(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn,
                        [&](Builder& builder, Value id) { return multiplied_instead(ctx, builder, id); });
}

}  // namespace lockstep::passes
