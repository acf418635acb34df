// ALU operations on floats, and conversions to and from them. Each is one correctly rounded instruction; nothing is
// fused or reordered.
#include <algorithm>

#include "compiler/eu/select/selector.h"
#include "compiler/ir/floats.h"

namespace lockstep::eu {
namespace {

using ir::Op;

Operand one_like(const Operand& number) {
  const unsigned bits = bits_of(number);
  return immediate(number.type, static_cast<uint64_t>(ir::max_exponent(bits)) << ir::fraction_bits(bits));
}

struct SingleInstruction {
  Op op;
  Opcode opcode;
  MathFunction function = MathFunction::none;
};

constexpr std::array<SingleInstruction, 14> single_precision_only{{
    {Op::ffloor, Opcode::rndd},
    {Op::fceil, Opcode::rndu},
    {Op::ftrunc, Opcode::rndz},
    {Op::fround_even, Opcode::rnde},
    {Op::ffract, Opcode::frc},
    {Op::fdiv, Opcode::math, MathFunction::fdiv},
    {Op::frcp, Opcode::math, MathFunction::inv},
    {Op::fsqrt, Opcode::math, MathFunction::sqt},
    {Op::frsq, Opcode::math, MathFunction::rsqt},
    {Op::fexp2, Opcode::math, MathFunction::exp},
    {Op::flog2, Opcode::math, MathFunction::log},
    {Op::fpow, Opcode::math, MathFunction::pow},
    {Op::fsin, Opcode::math, MathFunction::sin},
    {Op::fcos, Opcode::math, MathFunction::cos},
}};

// Results that are a source's own bits.
bool select_bitwise(Selector& s, ir::Value id, const Operand& dst) {
  switch (s.fn.op(id)) {
    case Op::fneg: copy_with_sign(s.out, dst, s.read(id, 0), ir::Src::negate); break;
    case Op::fabs: copy_with_sign(s.out, dst, s.read(id, 0), ir::Src::abs); break;
    case Op::select: {
      const Operand a = s.read(id, 1), b = s.read(id, 2);
      s.out.test(Condition::ne, as_signed(s.read(id, 0)), immediate(Type::d, 0));
      s.out.select(dst, a, b);
      break;
    }
    case Op::b2f: {
      const Operand boolean = as_signed(s.read(id, 0));
      const Operand mask = size_of(dst) == 8 ? boolean : part_of(boolean, signed_type(size_of(dst)), 0);
      s.out.emit(Opcode::and_, as_signed(dst), mask, as_signed(one_like(dst)));
      break;
    }
    default: return false;
  }
  return true;
}

void convert_to_float(Selector& s, ir::Value id, const Operand& dst, const Operand& from) {
  s.round_for(bits_of(dst), static_cast<ir::Rounding>(s.fn[id].mode));
  if (!s.flushes(dst) || !is_float(from.type)) {
    s.out.mov(dst, from);
  } else {
    s.out.emit(Opcode::mul, dst, s.out.converted(dst.type, from), one_like(dst));
  }
}

// For `Bug::u2f_of_signed_part`.
bool extends_sign_of_part(const ir::Function& fn, ir::Value id) {
  if (fn.op(id) == Op::i2i) return fn.type(fn.operand(id, 0)).bits < 32;
  if (fn.op(id) != Op::ishr || fn.type(id).bits != 32) return false;
  const ir::Instr& count = fn[fn.operand(id, 1)];
  return count.op == Op::constant && (count.imm == 16 || count.imm == 24);
}

bool select_conversion(Selector& s, ir::Value id, const Operand& dst) {
  const Op op = s.fn.op(id);
  const Operand from = s.read_number(id, 0);
  const unsigned narrower = std::min(size_of(dst), size_of(from)), wider = std::max(size_of(dst), size_of(from));
  if (op == Op::f2f ? wider > 2 * narrower : narrower < 4) return false;
  switch (op) {
    case Op::i2f: convert_to_float(s, id, dst, as_signed(from)); break;
    case Op::u2f: {
      const bool keeps_sign =
          s.plants.planted(Bug::u2f_of_signed_part) && extends_sign_of_part(s.fn, s.fn.operand(id, 0));
      convert_to_float(s, id, dst, keeps_sign ? as_signed(from) : from);
      break;
    }
    case Op::f2f: convert_to_float(s, id, dst, flushed(s, s.out, from)); break;
    case Op::f2i: s.out.mov(as_signed(dst), from); break;
    default: {
      // What a negative number becomes as an unsigned integer is not documented.
      const bool may_be_negative = !s.fn[id].has(ir::Flag::partial);
      const Operand clamped = may_be_negative ? s.out.temporary(from.type) : from;
      if (may_be_negative) s.out.choose(Condition::ge, clamped, from, constant_like(from, 0));
      s.out.mov(dst, clamped);
    }
  }
  return true;
}

bool select_comparing(Selector& s, Op op, const Operand& dst, Operand a, Operand b) {
  a = flushed(s, s.out, a);
  b = flushed(s, s.out, b);
  switch (op) {
    case Op::fmin: s.out.choose(Condition::lt, dst, a, b); break;
    case Op::fmax: s.out.choose(Condition::ge, dst, a, b); break;
    case Op::feq: s.out.compare(Condition::eq, dst, a, b); break;
    case Op::fneu: s.out.compare(Condition::ne, dst, a, b); break;
    case Op::flt: s.out.compare(Condition::lt, dst, a, b); break;
    case Op::fge: s.out.compare(Condition::ge, dst, a, b); break;
    default: return false;
  }
  return true;
}

bool select_arithmetic(Selector& s, ir::Value id, const Operand& dst) {
  const Op op = s.fn.op(id);
  const Operand a = s.read_number(id, 0), b = s.fn[id].num_srcs > 1 ? s.read_number(id, 1) : Operand{};
  if (op == Op::fmin || op == Op::fmax || (op >= Op::feq && op <= Op::fge)) return select_comparing(s, op, dst, a, b);
  s.round_for(bits_of(a));
  switch (op) {
    case Op::fadd: s.out.emit(Opcode::add, dst, a, b); return true;
    case Op::fsub: s.out.emit(Opcode::add, dst, a, negated(b)); return true;
    case Op::fmul: s.out.emit(Opcode::mul, dst, a, b); return true;
    case Op::ffma: s.out.emit(Opcode::mad, dst, s.read_number(id, 2), a, b); return true;
    case Op::fsat: s.out.mov(dst, flushed(s, s.out, a)).saturate = true; return true;
    default: break;
  }
  for (const SingleInstruction& row : single_precision_only) {
    if (row.op != op || a.type != Type::f) continue;
    s.out.emit(row.opcode, dst, a, b).function = row.function;
    return true;
  }
  return false;
}

}  // namespace

// A source modifier's effect on a NaN is not documented, so this is integer logic.
void copy_with_sign(const Emitter& out, const Operand& dst, const Operand& from, uint32_t modifiers) {
  const Type type = size_of(dst) == 2 ? Type::uw : Type::ud;
  const unsigned top = size_of(dst) == 8 ? 1 : 0;
  if (top != 0) out.copy(part_of(dst, type, 0), part_of(from, type, 0));
  const uint64_t sign = sign_bit(8 * size_of(type));
  const Opcode op = modifiers == ir::Src::negate ? Opcode::xor_
                    : modifiers == ir::Src::abs  ? Opcode::and_
                                                 : Opcode::or_;
  out.emit(op, part_of(dst, type, top), part_of(from, type, top),
           immediate(type, op == Opcode::and_ ? sign - 1 : sign));
}

// Only arithmetic is sure to flush: moves, conversions, comparisons and `sel` may keep a denormal.
Operand flushed(Selector& s, const Emitter& out, const Operand& number) {
  if (!is_float(number.type) || !s.flushes(number)) return number;
  if (is_immediate(number)) return immediate(number.type, ir::flush_denormal(number.bits, bits_of(number)));
  return out.compute(Opcode::mul, number, one_like(number));
}

void select_float(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const bool saturates =
      instr.has(ir::Flag::saturate) && !(instr.op == Op::ffma && s.plants.planted(Bug::mad_drops_saturate));
  const Operand dst = saturates ? s.out.temporary(type_of(instr.type)) : s.result(id);
  const bool converts = instr.op >= Op::i2f && instr.op <= Op::f2u;
  if (!select_bitwise(s, id, dst) && !(converts ? select_conversion(s, id, dst) : select_arithmetic(s, id, dst))) {
    s.refuse(id);
  }
  if (saturates) s.out.mov(s.result(id), dst).saturate = true;
}

}  // namespace lockstep::eu
