// The integer dot products.
#include <bit>

#include "compiler/ir/macros_parts.h"

namespace lockstep::ir {
namespace {

// The components of a vector, or the bytes of a word, at the width of the result.
std::vector<Value> widened_factors(Builder& b, Value factor, bool is_signed, Type to) {
  const bool is_packed = b.fn.type(factor).components == 1;
  const unsigned count = is_packed ? 4 : b.fn.type(factor).components;
  std::vector<Value> factors;
  for (unsigned i = 0; i < count; ++i) {
    const Value part =
        is_packed ? b.alu(is_signed ? Op::ibfe : Op::ubfe, factor, b.word(8 * i), b.word(8)) : b.component(factor, i);
    factors.push_back(b.convert(is_signed ? Op::i2i : Op::u2u, to, part));
  }
  return factors;
}

// Whether a product overflows, or a sum of them in some order. The positive and the negative ones are added apart.
Value may_overflow(Builder& b, Op op, const std::vector<Value>& left, const std::vector<Value>& right) {
  const Type type = b.fn.type(left[0]);
  Value overflows = b.boolean(false), positive = b.constant(type, 0), negative = positive;
  const auto note = [&](Value condition) { overflows = b.alu(Op::ior, overflows, condition); };
  for (size_t i = 0; i < left.size(); ++i) {
    const Value product = b.alu(Op::imul, left[i], right[i]);
    if (op == Op::udot_sat) {
      note(b.alu_imm(Op::ine, b.alu(Op::umul_high, left[i], right[i]), 0));
      positive = b.alu(Op::iadd, positive, product);
      note(b.alu(Op::ult, positive, product));
      continue;
    }
    if (op == Op::sudot_sat) note(b.alu_imm(Op::ilt, right[i], 0));
    const Value sign = b.alu_imm(Op::ishr, product, type.bits - 1U);
    note(b.alu(Op::ine, b.alu(Op::imul_high, left[i], right[i]), sign));
    positive = b.alu(Op::iadd, positive, b.alu_imm(Op::imax, product, 0));
    note(b.alu_imm(Op::ilt, positive, 0));
    const Value before = negative;
    negative = b.alu(Op::iadd, negative, b.alu_imm(Op::imin, product, 0));
    note(b.alu(Op::ilt, before, negative));
  }
  return overflows;
}

}  // namespace

Value expand_integer_dot(Builder& b, Value id) {
  static const Formula add_unsigned("t = iadd(a, b); select(ult(t, a), -1, t)");
  static const Formula add_signed(R"(t = iadd(a, b);
      limit = select(ilt(a, 0), smin, smax);
      select(ilt(iand(ixor(t, a), ixor(t, b)), 0), limit, t))");
  const Op op = b.fn.op(id);
  const Type type = b.fn.type(id), factor = b.fn.type(b.fn.operand(id, 0));
  const bool is_unsigned = op == Op::udot || op == Op::udot_sat, is_signed = op == Op::sdot || op == Op::sdot_sat;
  const std::vector<Value> left = widened_factors(b, b.fn.operand(id, 0), !is_unsigned, type);
  const std::vector<Value> right = widened_factors(b, b.fn.operand(id, 1), is_signed, type);
  Value dot = b.alu(Op::imul, left[0], right[0]);
  for (size_t i = 1; i < left.size(); ++i) dot = b.alu(Op::iadd, dot, b.alu(Op::imul, left[i], right[i]));
  if (op < Op::sdot_sat) return dot;

  const std::array terms{whole(b.fn, dot), whole(b.fn, b.fn.operand(id, 2))};
  const Value sum = (is_unsigned ? add_unsigned : add_signed).build(b, terms, type);
  const size_t factor_bits = factor.components == 1 ? 8 : factor.bits;
  if (2 * factor_bits + std::bit_width(left.size()) <= type.bits) return sum;
  const Value overflows = may_overflow(b, op, left, right);
  return b.select(overflows, b.fn.undef(type), sum);
}

}  // namespace lockstep::ir
