#include "compiler/ir/builder.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/ir/restrictions.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;

// The replacement of one instruction. Each method that returns none has built nothing.
class Rewrite {
 public:
  Rewrite(ir::Builder& builder, Value id) : b_(builder), fn_(builder.fn), id_(id), instr_(fn_[id]) {}

  Value build() {
    const bool total = !instr_.has(Flag::partial);
    const Op op = instr_.op;
    if (ir::is_guarded_unless_partial(op)) return total ? with_guards() : Value::none;
    if (op >= Op::ubfe && op <= Op::ifind_msb) return bit_operation();
    switch (op) {
      case Op::fldexp: return total && !in_kernel() ? scaling() : Value::none;
      case Op::frcp: return reciprocal();
      case Op::pack64: return pack();
      case Op::unpack64_lo: return low(source(0));
      case Op::unpack64_hi: return high(source(0));
      case Op::fdot: return instr_.mode == 1 ? product() : Value::none;
      case Op::all:
      case Op::any: return instr_.mode == 1 ? source(0) : Value::none;
      default: return Value::none;
    }
  }

 private:
  bool in_kernel() const { return b_.module.language == ir::Language::opencl; }
  Value source(unsigned i) {
    b_.replace_at(id_);
    return b_.read_src(id_, i);
  }
  Value partial(Op op, Value a, Value b) { return b_.flagged(b_.alu(op, a, b), Flag::partial); }
  Value shifted(Op op, Value a, uint64_t count) { return b_.flagged(b_.alu_imm(op, a, count), Flag::partial); }
  Value low(Value wide) { return b_.convert(Op::u2u, ir::u32, wide); }
  Value high(Value wide) { return low(shifted(Op::ushr, wide, 32)); }
  Value join(Value lower, Value upper) {
    const Value top = shifted(Op::ishl, b_.convert(Op::u2u, ir::u64, upper), 32);
    return b_.alu(Op::ior, b_.convert(Op::u2u, ir::u64, lower), top);
  }

  bool second_source_is_within(uint64_t least, uint64_t most) const {
    for (unsigned i = 0; i < instr_.type.components; ++i) {
      const std::optional<uint64_t> bits = ir::constant_component(fn_, fn_.src(id_, 1), i);
      if (!bits || *bits < least || *bits > most) return false;
    }
    return true;
  }

  bool count_is_masked() const {
    const Value count = fn_.operand(id_, 1);
    if (fn_.op(count) != Op::iand) return false;
    for (unsigned i = 0; i < fn_.type(count).components; ++i) {
      if (ir::constant_component(fn_, fn_.src(count, 1), i).value_or(UINT32_MAX) >= instr_.type.bits) return false;
    }
    return true;
  }

  Value with_guards() {
    if (ir::is_integer_division(instr_.op)) return division();
    if (instr_.op == Op::f2i || instr_.op == Op::f2u) return in_kernel() ? Value::none : saturating_conversion();
    return shift();
  }

  Value shift() {
    if (second_source_is_within(0, instr_.type.bits - 1U) || count_is_masked()) return Value::none;
    const Value a = source(0);
    return partial(instr_.op, a, b_.alu_imm(Op::iand, source(1), instr_.type.bits - 1U));
  }

  // Dividing by 1 instead gives the wrapped quotient and the remainder of the most negative number by -1.
  Value division() {
    const Type scalar = instr_.type.scalar();
    const bool is_signed = instr_.op >= Op::idiv;
    const Value a = source(0);
    Value b = source(1);
    if (!second_source_is_within(1, low_mask(scalar.bits) - is_signed)) {
      Value bad = b_.alu_imm(Op::ieq, b, 0);
      if (is_signed) {
        const Value lowest = b_.alu_imm(Op::ieq, a, sign_bit(scalar.bits));
        bad = b_.alu(Op::ior, bad, b_.alu(Op::iand, lowest, b_.alu_imm(Op::ieq, b, low_mask(scalar.bits))));
      }
      b = b_.select(bad, b_.constant(scalar, 1), b);
    }
    if (instr_.op < Op::irem) return partial(instr_.op, a, b);
    // Vulkan leaves OpSRem and OpSMod of negative numbers undefined.
    const Value remainder = b_.alu(Op::isub, a, b_.alu(Op::imul, partial(Op::idiv, a, b), b));
    if (instr_.op == Op::irem) return remainder;
    const Value signs_differ = b_.alu_imm(Op::ilt, b_.alu(Op::ixor, remainder, b), 0);
    const Value adjust = b_.alu(Op::iand, signs_differ, b_.alu_imm(Op::ine, remainder, 0));
    return b_.select(adjust, b_.alu(Op::iadd, remainder, b), remainder);
  }

  Value saturating_conversion() {
    const Value a = source(0);
    const Type from = fn_.type(a).scalar(), to = instr_.type.scalar();
    const bool is_signed = instr_.op == Op::f2i;
    const double limit = static_cast<double>(sign_bit(to.bits)) * (is_signed ? 1 : 2);
    b_.flags |= Flag::preserve;
    const Value above = b_.alu(Op::fge, a, b_.number(from, limit));
    const Value least = b_.number(from, is_signed ? -limit : 0);
    const Value below = b_.alu(Op::fge, least, a), over_least = b_.alu(Op::flt, least, a);
    const Value inside = b_.alu(Op::iand, over_least, b_.alu(Op::inot, above));
    const Value safe = b_.select(inside, a, b_.constant(from, 0));
    Value result = b_.flagged(b_.convert(instr_.op, to, safe), Flag::partial);
    if (is_signed) result = b_.select(below, b_.constant(to, sign_bit(to.bits)), result);
    return b_.select(above, b_.constant(to, low_mask(to.bits - is_signed)), result);
  }

  // Three factors span any exponent that matters. With the farthest from 1 last, only the last product rounds, unless
  // the result is zero anyway.
  Value scaling() {
    Value result = source(0), rest = source(1);
    const unsigned bits = instr_.type.bits;
    std::array<Value, 3> steps{};
    for (Value& step : steps) {
      step = b_.alu_imm(Op::imax, rest, static_cast<uint32_t>(ir::min_exponent(bits)));
      step = b_.alu_imm(Op::imin, step, static_cast<uint32_t>(ir::max_exponent(bits)));
      rest = b_.alu(Op::isub, rest, step);
    }
    const Value one = b_.number(instr_.type, 1);
    for (size_t i = steps.size(); i-- > 0;) result = b_.alu(Op::fmul, result, partial(Op::fldexp, one, steps[i]));
    return b_.flagged(result, instr_.flags & Flag::saturate);
  }

  Value reciprocal() {
    const Value a = source(0);
    return b_.flagged(b_.alu(Op::fdiv, b_.number(instr_.type.scalar(), 1), a), instr_.flags & Flag::saturate);
  }

  Value product() {
    const Value a = source(0);
    return b_.alu(Op::fmul, a, source(1));
  }

  Value pack() {
    const Value lower = source(0), upper = source(1);
    if (instr_.type.components > 1) return join(lower, upper);
    return b_.bitcast(ir::u64, b_.vec(std::vector{lower, upper}));
  }

  // Vulkan has these on 32 bits only, with one offset and one count for a whole vector.
  Value bit_operation() {
    const unsigned bits = fn_.type(fn_.operand(id_, 0)).bits;
    if (instr_.op <= Op::bfi)
      return bits == 32 && has_one_field() && !in_kernel() ? Value::none : field_by_shifts(bits);
    if (bits == 32 || in_kernel()) return Value::none;
    if (bits == 64) return wide_bit_operation();
    const Value result =
        b_.alu(instr_.op, b_.convert(instr_.op == Op::ifind_msb ? Op::i2i : Op::u2u, ir::u32, source(0)));
    if (instr_.op != Op::bit_reverse) return result;
    return b_.convert(Op::u2u, instr_.type.scalar(), shifted(Op::ushr, result, 32 - bits));
  }

  bool has_one_field() const {
    for (ir::Src src : fn_.srcs(id_).last(2)) {
      for (unsigned i = 1; i < instr_.type.components; ++i) {
        if (src.component(i) != src.component(0)) return false;
      }
    }
    return true;
  }

  // The select hides the shifts by the full width that an empty field makes.
  Value field_by_shifts(unsigned bits) {
    const Value a = source(0), offset = source(instr_.num_srcs - 2U), count = source(instr_.num_srcs - 1U);
    const Value empty = b_.alu_imm(Op::ieq, count, 0), unused = b_.alu(Op::isub, b_.word(bits), count);
    if (instr_.op != Op::bfi) {
      const Value on_top = partial(Op::ishl, a, b_.alu(Op::isub, unused, offset));
      const Value field = partial(instr_.op == Op::ubfe ? Op::ushr : Op::ishr, on_top, unused);
      return b_.select(empty, b_.constant(instr_.type.scalar(), 0), field);
    }
    const Value mask = partial(Op::ishl, partial(Op::ushr, b_.constant(instr_.type, low_mask(bits)), unused), offset);
    const Value difference = b_.alu(Op::ixor, a, partial(Op::ishl, source(1), offset));
    return b_.select(empty, a, b_.alu(Op::ixor, a, b_.alu(Op::iand, difference, mask)));
  }

  Value wide_bit_operation() {
    Value a = source(0);
    if (instr_.op == Op::ifind_msb) a = b_.alu(Op::ixor, a, shifted(Op::ishr, a, 63));
    const Op op = instr_.op == Op::ifind_msb ? Op::ufind_msb : instr_.op;
    const Value lower = b_.alu(op, low(a)), upper = b_.alu(op, high(a));
    if (op == Op::bit_reverse) return join(upper, lower);
    if (op == Op::bit_count) return b_.alu(Op::iadd, lower, upper);
    // An or adds 32 to a position and leaves "none", which is -1, alone.
    return b_.alu(op == Op::find_lsb ? Op::umin : Op::imax, lower, b_.alu_imm(Op::ior, upper, 32));
  }

  ir::Builder& b_;
  ir::Function& fn_;
  const Value id_;
  const ir::Instr instr_;
};

}  // namespace

bool replace_each(ir::Module& module, ir::Function& fn, Value (*build)(ir::Builder&, Value)) {
  ir::Builder builder(module, fn);
  ir::Replacements replacements;
  std::vector<Value> replaced;
  for (Value id : ir::instrs_safe(fn)) {
    const Value replacement = build(builder, id);
    if (replacement == Value::none) continue;
    replacements.add(id, replacement);
    replaced.push_back(id);
  }
  replacements.apply(fn);
  for (Value id : replaced) ir::remove(fn, id);
  return !replaced.empty();
}

void legalize_operations(ir::Module& module, ir::Function& fn) {
  replace_each(module, fn, [](ir::Builder& builder, Value id) {
    return ir::takes_swizzles(builder.fn.op(id)) ? Rewrite(builder, id).build() : Value::none;
  });
}

}  // namespace lockstep::spirv::writing
