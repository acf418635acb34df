// ALU operations on integers and booleans.
#include <algorithm>

#include "compiler/eu/select/selector.h"

namespace lockstep::eu {
namespace {

using ir::Op;

struct Operation {
  Selector& s;
  const Emitter& out;
  ir::Value id;
  Operand dst, a, b;

  void wrapping(Opcode op, const Operand& x, const Operand& y = {}) const { out.emit(op, as_signed(dst), x, y); }
};

// The hardware masks a count to 5 bits even when it shifts bytes or words.
void shift(const Operation& o, Opcode op, const Operand& value) {
  const unsigned mask = size_of(value) == 1 && o.s.plants.planted(Bug::byte_shift_unmasked) ? 31 : bits_of(value) - 1;
  Operand count = size_of(value) < 4 ? part_of(o.b, Type::uw, 0) : o.b;
  if (is_immediate(count)) {
    count.bits &= mask;
  } else if (size_of(value) < 4) {
    count = o.out.compute(Opcode::and_, count, constant_like(count, mask));
  }
  o.out.emit(op, retyped(o.dst, value.type), value, count);
}

// The math unit's result for the most negative number divided by -1 is not documented.
void divide_signed(const Operation& o, MathFunction function) {
  const Operand dst = as_signed(o.dst), a = as_signed(o.a), b = as_signed(o.b), minus_one = constant_like(b, ~0U);
  o.out.math(function, dst, a, b);
  if (o.s.fn[o.id].has(ir::Flag::partial) || (is_immediate(b) && b != minus_one)) return;
  o.out.test(Condition::eq, b, minus_one);
  predicated(o.out.mov(dst, function == MathFunction::iqot ? negated(a) : constant_like(a, 0)));
}

void multiply_high(const Operation& o, Type factor, Type product) {
  const Operand whole = o.out.temporary(product);
  o.out.emit(Opcode::mul, whole, retyped(o.a, factor), retyped(o.b, factor));
  o.out.copy(o.dst, part_of(whole, Type::ud, 1));
}

// The accumulator has eight channels.
void carry(const Operation& o, Opcode op) {
  for (unsigned first = 0; first < o.out.width(); first += 8) {
    const Emitter eight = o.out.group(std::min(o.out.width(), 8U), first);
    eight.emit(op, {}, eight.share_of(o.a), eight.share_of(o.b)).writes_accumulator = true;
    eight.mov(eight.share_of(o.dst), source(File::accumulator, 0, Type::ud, 0, strided(1)));
  }
}

// The bit-field instructions take a width modulo 32, so a field of all 32 bits would be empty.
void keep_full_field(const Operation& o, const Operand& width, const Operand& whole) {
  if (is_immediate(width) && width.bits < 32) return;
  o.out.test(Condition::ge, width, word(32));
  predicated(o.out.copy(o.dst, whole));
}

void extract_field(const Operation& o, Type type) {
  const Operand width = o.s.read(o.id, 2);
  o.out.emit(Opcode::bfe, retyped(o.dst, type), retyped(width, type), retyped(o.b, type), retyped(o.a, type));
  keep_full_field(o, width, o.a);
}

void insert_field(const Operation& o) {
  const Operand offset = o.s.read(o.id, 2), width = o.s.read(o.id, 3);
  o.out.emit(Opcode::bfi2, o.dst, o.out.compute(Opcode::bfi1, width, offset), o.b, o.a);
  keep_full_field(o, width, o.b);
}

void highest_bit(const Operation& o, const Operand& value) {
  o.wrapping(Opcode::add, negated(as_signed(o.out.compute(Opcode::lzd, value))), immediate(Type::d, 31));
}

void resize(const Operation& o, Operand from) {
  if (size_of(o.dst) <= size_of(from)) {
    o.out.copy(o.dst, part_of(from, o.dst.type, 0));
    return;
  }
  if (size_of(from) == 1 && size_of(o.dst) == 8) from = o.out.converted(Type::d, from);  // No move does both steps.
  o.out.mov(as_signed(o.dst), from);
}

void boolean_to_integer(const Operation& o) {
  if (size_of(o.dst) == 8) return o.wrapping(Opcode::mov, negated(as_signed(o.a)));
  o.out.emit(Opcode::and_, o.dst, part_of(o.a, o.dst.type, 0), constant_like(o.dst, 1));
}

bool select_any_width(const Operation& o, Op op) {
  const Emitter& out = o.out;
  const Operand sa = as_signed(o.a), sb = as_signed(o.b);
  switch (op) {
    case Op::select:
      out.test(Condition::ne, sa, constant_like(sa, 0));
      out.select(o.dst, o.b, o.s.read(o.id, 2));
      break;
    case Op::iadd: o.wrapping(Opcode::add, sa, sb); break;
    case Op::isub: o.wrapping(Opcode::add, sa, negated(sb)); break;
    case Op::imul:
      if (size_of(o.a) == 8) return false;
      o.wrapping(Opcode::mul, sa, sb);
      break;
    case Op::ineg: o.wrapping(Opcode::mov, negated(sa)); break;
    case Op::iabs: o.wrapping(Opcode::mov, absolute(sa)); break;
    case Op::imin: out.choose(Condition::lt, as_signed(o.dst), sa, sb); break;
    case Op::imax: out.choose(Condition::ge, as_signed(o.dst), sa, sb); break;
    case Op::umin: out.choose(Condition::lt, o.dst, o.a, o.b); break;
    case Op::umax: out.choose(Condition::ge, o.dst, o.a, o.b); break;
    case Op::iand: o.wrapping(Opcode::and_, sa, sb); break;
    case Op::ior: o.wrapping(Opcode::or_, sa, sb); break;
    case Op::ixor: o.wrapping(Opcode::xor_, sa, sb); break;
    case Op::inot: o.wrapping(Opcode::not_, sa); break;
    case Op::ishl: shift(o, Opcode::shl, o.a); break;
    case Op::ishr: shift(o, Opcode::asr, sa); break;
    case Op::ushr: shift(o, Opcode::shr, o.a); break;
    case Op::ieq: out.compare(Condition::eq, o.dst, sa, sb); break;
    case Op::ine: out.compare(Condition::ne, o.dst, sa, sb); break;
    case Op::ilt: out.compare(Condition::lt, o.dst, sa, sb); break;
    case Op::ige: out.compare(Condition::ge, o.dst, sa, sb); break;
    case Op::ult: out.compare(Condition::lt, o.dst, o.a, o.b); break;
    case Op::uge: out.compare(Condition::ge, o.dst, o.a, o.b); break;
    case Op::b2i: boolean_to_integer(o); break;
    case Op::i2i: resize(o, sa); break;
    case Op::u2u:
    case Op::unpack64_lo: resize(o, o.a); break;
    case Op::unpack64_hi: out.copy(o.dst, part_of(o.a, Type::ud, 1)); break;
    default: return false;
  }
  return true;
}

bool select_dword(const Operation& o, Op op) {
  const Emitter& out = o.out;
  switch (op) {
    case Op::udiv: out.math(MathFunction::iqot, o.dst, o.a, o.b); break;
    case Op::umod: out.math(MathFunction::irem, o.dst, o.a, o.b); break;
    case Op::idiv: divide_signed(o, MathFunction::iqot); break;
    case Op::irem: divide_signed(o, MathFunction::irem); break;
    case Op::umul_high: multiply_high(o, Type::ud, Type::uq); break;
    case Op::imul_high: multiply_high(o, Type::d, Type::q); break;
    case Op::uadd_carry: carry(o, Opcode::addc); break;
    case Op::usub_borrow: carry(o, Opcode::subb); break;
    case Op::ubfe: extract_field(o, Type::ud); break;
    case Op::ibfe: extract_field(o, Type::d); break;
    case Op::bfi: insert_field(o); break;
    case Op::bit_reverse: out.emit(Opcode::bfrev, o.dst, o.a); break;
    case Op::bit_count: out.emit(Opcode::cbit, o.dst, o.a); break;
    case Op::find_lsb: out.emit(Opcode::fbl, o.dst, o.a); break;
    case Op::ufind_msb: highest_bit(o, o.a); break;
    case Op::ifind_msb:
      highest_bit(o, out.compute(Opcode::xor_, o.a, as_unsigned(out.compute(Opcode::asr, as_signed(o.a), word(31)))));
      break;
    case Op::pack64:
      out.copy(part_of(o.dst, Type::ud, 0), o.a);
      out.copy(part_of(o.dst, Type::ud, 1), o.b);
      break;
    default: return false;
  }
  return true;
}

}  // namespace

void select_integer(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const Operation o{s, s.out, id, s.result(id), s.read(id, 0), instr.num_srcs > 1 ? s.read(id, 1) : Operand{}};
  if (instr.op >= Op::ieq && instr.op <= Op::uge && size_of(o.a) == 2 &&
      s.plants.planted(Bug::compare_16_bit_boolean)) {
    const Operand boolean = s.out.temporary(Type::ud);
    select_any_width({s, s.out, id, boolean, o.a, o.b}, instr.op);
    s.out.emit(Opcode::and_, as_unsigned(o.dst), boolean, word(0xFFFF));
    return;
  }
  if (select_any_width(o, instr.op) || (size_of(o.a) == 4 && select_dword(o, instr.op))) return;
  s.refuse(id);
}

}  // namespace lockstep::eu
