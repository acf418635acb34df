// The OpenCL.std built-ins that libclc leaves to the compiler, each as an exact formula. So are all others with
// one right result that the generator calls, lest a verdict depend on the release of libclc.
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/ir/floats.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using namespace OpenCLLIB;
using ir::Builder;

// Every intermediate has a name, so that the instructions come in one order whichever compiler built us.
class IntegerFormulas {
 public:
  IntegerFormulas(Builder& builder, Type type, bool is_signed)
      : b_(builder), type_(type), bits_(type.bits), signed_(is_signed) {}

  Value min(Value x, Value y) { return b_.alu(signed_ ? Op::imin : Op::umin, x, y); }
  Value max(Value x, Value y) { return b_.alu(signed_ ? Op::imax : Op::umax, x, y); }
  Value high_product(Value x, Value y) { return b_.alu(signed_ ? Op::imul_high : Op::umul_high, x, y); }

  Value distance(Value x, Value y) {
    const Value larger = max(x, y);
    return b_.alu(Op::isub, larger, min(x, y));
  }

  // x + y is 2 (x & y) + (x ^ y), and also 2 (x | y) - (x ^ y).
  Value mean(Value x, Value y, bool round_up) {
    const Value half = b_.alu_imm(signed_ ? Op::ishr : Op::ushr, b_.alu(Op::ixor, x, y), 1);
    return b_.alu(round_up ? Op::isub : Op::iadd, b_.alu(round_up ? Op::ior : Op::iand, x, y), half);
  }

  Value saturating_sum(Value x, Value y, Op op) {
    if (!signed_) return b_.alu(op, x, min(y, op == Op::iadd ? b_.alu(Op::inot, x) : x));
    const Value sum = b_.alu(op, x, y);
    const Value turned = b_.alu(Op::ixor, x, sum);
    const Value overflow = b_.alu(Op::iand, turned, b_.alu(Op::ixor, y, op == Op::iadd ? sum : x));
    const Value limit = limit_with_sign_of(x);
    return b_.select(b_.alu_imm(Op::ilt, overflow, 0), limit, sum);
  }

  // In twice the width, as a high and a low half.
  Value saturating_mad(Value x, Value y, Value z) {
    const Value product = b_.alu(Op::imul, x, y), low = b_.alu(Op::iadd, product, z);
    Value high = high_product(x, y);
    high = b_.alu(Op::iadd, high, b_.alu(Op::uadd_carry, product, z));
    if (signed_) high = b_.alu(Op::iadd, high, sign_of(z));
    const Value fits = signed_ ? b_.alu(Op::ieq, high, sign_of(low)) : b_.alu_imm(Op::ieq, high, 0);
    return b_.select(fits, low, signed_ ? limit_with_sign_of(high) : b_.constant(type_, low_mask(bits_)));
  }

  Value product24(Value x, Value y) {
    for (Value* factor : {&x, &y})
      *factor = b_.alu_imm(signed_ ? Op::ishr : Op::ushr, b_.alu_imm(Op::ishl, *factor, 8), 8);
    return b_.alu(Op::imul, x, y);
  }

  // The IR's shifts take their count modulo the width.
  Value rotate(Value x, Value count) {
    count = b_.convert(Op::u2u, ir::u32, count);
    const Value left = b_.alu(Op::ishl, x, count);
    return b_.alu(Op::ior, left, b_.alu(Op::ushr, x, b_.alu(Op::ineg, count)));
  }

  Value join_halves(Value high, Value low) {
    const Value shifted = b_.alu_imm(Op::ishl, b_.convert(Op::u2u, type_, high), bits_ / 2);
    return b_.alu(Op::ior, shifted, b_.convert(Op::u2u, type_, low));
  }

  // Both searches give -1 for 0.
  Value zeros(Value x, bool leading) {
    const Value found = b_.alu(leading ? Op::ufind_msb : Op::find_lsb, x);
    const Value count = leading ? b_.alu(Op::isub, b_.word(bits_ - 1), found) : b_.alu_imm(Op::umin, found, bits_);
    return b_.convert(Op::u2u, type_, count);
  }

 private:
  Value sign_of(Value x) { return b_.alu_imm(Op::ishr, x, bits_ - 1); }
  Value limit_with_sign_of(Value x) { return b_.alu_imm(Op::ixor, sign_of(x), low_mask(bits_ - 1)); }

  Builder& b_;
  Type type_;
  unsigned bits_;
  bool signed_;
};

bool is_signed_form(uint32_t code) {
  for (const Entrypoints one :
       {SAbs_diff, SAdd_sat, SSub_sat, SHadd, SRhadd, SClamp, SMad_hi, SMad_sat, SMad24, SMul24}) {
    if (code == one) return true;
  }
  return false;
}

Value copy_sign(Builder& b, Value magnitude, Value sign) {
  const unsigned bits = b.fn.type(sign).bits;
  const Value low = b.alu_imm(Op::iand, as_bits(b, magnitude), low_mask(bits - 1));
  return b.bitcast(b.fn.type(sign), b.alu(Op::ior, low, b.alu_imm(Op::iand, as_bits(b, sign), sign_bit(bits))));
}

// Adding a half first would round 0.49999997 up.
Value round_away(Builder& b, Value x) {
  const Type type = b.fn.type(x);
  const Value whole = b.alu(Op::ftrunc, x), rest = b.alu(Op::fabs, b.alu(Op::fsub, x, whole));
  const Value away = b.alu(Op::fadd, whole, copy_sign(b, b.number(type, 1), x));
  return b.select(b.alu(Op::fge, rest, b.number(type, 0.5)), away, whole);
}

// libclc 21 gives -0.0 for a negative NaN, where OpenCL says 0.0.
Value unit_sign(Builder& b, Value x) {
  const Type type = b.fn.type(x);
  const Value zero = b.constant(type, 0), one = copy_sign(b, b.number(type, 1), x);
  const Value otherwise = b.select(b.alu(Op::feq, x, zero), x, one);
  return b.select(b.alu(Op::fisnan, x), zero, otherwise);
}

Value step_at(Builder& b, Value edge, Value x) {
  const Type type = b.fn.type(x);
  const Value zero = b.constant(type, 0), one = b.number(type, 1);
  return b.select(b.alu(Op::flt, x, edge), zero, one);
}

Value by_magnitude(Builder& b, Value x, Value y, bool larger) {
  Value a = b.alu(Op::fabs, x), c = b.alu(Op::fabs, y);
  if (larger) std::swap(a, c);
  const Value tie = b.alu(larger ? Op::fmax : Op::fmin, x, y);
  const Value otherwise = b.select(b.alu(Op::flt, c, a), y, tie);
  return b.select(b.alu(Op::flt, a, c), x, otherwise);
}

// Floats of one sign are ordered as their bits.
Value next_after(Builder& b, Value x, Value y) {
  const Type type = b.fn.type(x);
  const Value bits = as_bits(b, x), negative = b.alu_imm(Op::ilt, bits, 0);
  const Value grows = b.alu(Op::ine, b.alu(Op::flt, x, y), negative);
  const Value larger = b.alu_imm(Op::iadd, bits, 1), smaller = b.alu_imm(Op::isub, bits, 1);
  Value result = b.bitcast(type, b.select(grows, larger, smaller));
  const Value tiny = copy_sign(b, b.constant(type, 1), y);
  result = b.select(b.alu_imm(Op::feq, x, 0), tiny, result);
  result = b.select(b.alu(Op::feq, x, y), y, result);
  result = b.select(b.alu(Op::fisnan, y), y, result);
  return b.select(b.alu(Op::fisnan, x), x, result);
}

// Of the first three components; a fourth is 0.
Value cross_product(Builder& b, Value x, Value y) {
  const Type type = b.fn.type(x);
  if (type.components < 3) reject("a cross product needs three components");
  const Value product = b.emit(Op::fcross, type.vector(3), {b.read(x, 3), b.read(y, 3)});
  if (type.components == 3) return product;
  const Src parts(product);
  return b.vec(std::array<Src, 4>{parts.channel(0), parts.channel(1), parts.channel(2), b.constant(type.scalar(), 0)});
}

struct Operands {
  explicit Operands(const std::vector<Value>& all) : x(all[0]), y(all.size() > 1 ? all[1] : x), z(all.back()) {}
  Value x, y, z;
};

}  // namespace

Value build_opencl_integer(Builder& b, uint32_t code, Type result, const std::vector<Value>& arguments) {
  const auto [x, y, z] = Operands(arguments);
  IntegerFormulas formulas(b, result, is_signed_form(code));
  switch (code) {
    case SAbs_diff:
    case UAbs_diff: return formulas.distance(x, y);
    case SAdd_sat:
    case UAdd_sat: return formulas.saturating_sum(x, y, Op::iadd);
    case SSub_sat:
    case USub_sat: return formulas.saturating_sum(x, y, Op::isub);
    case SHadd:
    case UHadd: return formulas.mean(x, y, false);
    case SRhadd:
    case URhadd: return formulas.mean(x, y, true);
    case SClamp:
    case UClamp: return formulas.min(formulas.max(x, y), z);
    case SMad_hi:
    case UMad_hi: return b.alu(Op::iadd, formulas.high_product(x, y), z);
    case SMad_sat:
    case UMad_sat: return formulas.saturating_mad(x, y, z);
    case SMul24:
    case UMul24: return formulas.product24(x, y);
    case SMad24:
    case UMad24: return b.alu(Op::iadd, formulas.product24(x, y), z);
    case S_Upsample:
    case U_Upsample: return formulas.join_halves(x, y);
    case Rotate: return formulas.rotate(x, y);
    case Clz:
    case Ctz: return formulas.zeros(x, code == Clz);
    default: return Value::none;
  }
}

Value build_opencl_float(Builder& b, uint32_t code, Type result, const std::vector<Value>& arguments) {
  const auto [x, y, z] = Operands(arguments);
  if (!result.is_float()) return Value::none;
  if (code == Nan) {
    const uint64_t quiet = uint64_t{1} << (ir::fraction_bits(result.bits) - 1);
    return b.bitcast(result, b.alu_imm(Op::ior, x, ir::infinity_bits(result.bits) | quiet));
  }
  if (!b.fn.type(x).is_float()) reject("the built-in needs floats");
  switch (code) {
    case Copysign: return copy_sign(b, x, y);
    case Round: return round_away(b, x);
    case Sign: return unit_sign(b, x);
    case Step: return step_at(b, x, y);
    case Maxmag:
    case Minmag: return by_magnitude(b, x, y, code == Maxmag);
    case Nextafter: return next_after(b, x, y);
    case FClamp: return b.alu(Op::fmin, b.alu(Op::fmax, x, y), z);
    case Cross: return cross_product(b, x, y);
    case Fdim: {
      const Value difference = b.alu(Op::fsub, x, y), zero = b.constant(result, 0);
      return b.select(b.alu(Op::fge, y, x), zero, difference);
    }
    default: return Value::none;
  }
}

}  // namespace lockstep::spirv::reading
