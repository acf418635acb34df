// Instructions with float sources. The operation rounds to a working type, the widest among the sources (f if hf and f
// are mixed anywhere), and that result is converted to the destination's type.
//
// Public sources leave these open, so they are a model, and hardware may differ:
// - `math` gives the host's double-precision result, rounded to nearest whatever cr0 says. Hardware is less accurate.
// - math.invm and math.rsqtm give an estimate of 23 bits, which the madms refine as fused operations. For special
//   values and exponents beyond 30 (250 for df), they give the correctly rounded result and the early-out flag.
// - A computed NaN is the positive quiet one with no payload. Modifiers change only a NaN's sign bit.
// - Of opposite zeros, sel.lt takes src1 and sel.ge takes src0. Saturating -0 gives +0.
// - Where cr0 says to flush denormals, sources are flushed, and results after rounding. mov, sel, csel, mixed f and hf
//   operations and hf math keep them.
// - frc is x - floor(x), rounded, so a tiny negative number gives 1.
// - mac is fused. In lrp, 1 - src0 and its product are rounded, and the rest is fused.
// - A flag together with saturation tests the clamped result.
//
// Outside code is also tried under two other models. In them `math` is one ulp lower or higher, pow ignores the sign of
// its base, math.invm and math.rsqtm give the final result at once, frc stays below 1, and frc, saturation, minimum and
// maximum give the other zero.
#include <cmath>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/conditions.h"

namespace lockstep::simulator {
namespace {

using eu::Opcode;
using eu::Type;

Type element_type(const eu::Operand& operand) { return operand.type == Type::vf ? Type::f : operand.type; }

double math_function(eu::MathFunction function, double a, double b) {
  switch (function) {
    case eu::MathFunction::inv: return 1 / a;
    case eu::MathFunction::log: return std::log2(a);
    case eu::MathFunction::exp: return std::exp2(a);
    case eu::MathFunction::sqt: return std::sqrt(a);
    case eu::MathFunction::rsqt: return 1 / std::sqrt(a);
    case eu::MathFunction::sin: return std::sin(a);
    case eu::MathFunction::cos: return std::cos(a);
    case eu::MathFunction::fdiv: return a / b;
    case eu::MathFunction::pow: return std::pow(a, b);
    default: LOCKSTEP_UNREACHABLE("the function takes no floats");
  }
}

class FloatUnit {
 public:
  explicit FloatUnit(Operation& operation)
      : operation_(operation), inst_(operation.inst), rounding_(rounding_of(operation.control)) {
    working_ = element_type(inst_.src[0]);
    bool mixed = false;
    const auto include = [&](Type type) {
      mixed |= type != working_ && (type == Type::hf || working_ == Type::hf);
      if (size_of(type) > size_of(working_)) working_ = type;
    };
    for (unsigned k = 1; k < source_count(inst_); ++k) include(element_type(inst_.src[k]));
    if (inst_.op != Opcode::cmp && (inst_.dst.type == Type::f || inst_.dst.type == Type::hf)) include(inst_.dst.type);

    const bool only_moves =
        inst_.op == Opcode::mov || inst_.op == Opcode::smov || inst_.op == Opcode::sel || inst_.op == Opcode::csel;
    const bool keeps = only_moves || mixed || (inst_.op == Opcode::math && working_ == Type::hf);
    flushes_ = !keeps && (operation.control & keep_denormals_bit(working_)) == 0;
  }

  void run() {
    for (unsigned k = 0; k < source_count(inst_); ++k) prepare_source(inst_.src[k], operation_.sources[k]);
    for (const unsigned i : SetBits{operation_.enabled}) {
      bool flag = false;
      if (inst_.op == Opcode::cmp) {
        flag = holds(inst_.condition, number(0, i), number(1, i));
        operation_.results[i] = flag ? ~uint64_t{0} : 0;
      } else if (starts_macro(inst_.function)) {
        flag = start_macro(i);
      } else if (is_float(inst_.dst.type)) {
        flag = finish_float(evaluate(i), operation_.results[i]);
      } else {
        flag = finish_integer(evaluate(i), operation_.results[i]);
      }
      operation_.flags |= uint32_t{flag} << i;
      if (inst_.writes_accumulator) operation_.accumulator_of(i) = operation_.results[i];
    }
  }

 private:
  bool is_other_model() const { return operation_.model != Model::usual; }
  uint64_t convert(uint64_t bits, Type from, Type to) const {
    return from == to ? bits : round_to(real_from_bits(bits, from), to, rounding_);
  }
  uint64_t flushed(uint64_t bits) const { return flushes_ ? flush_denormal(bits, working_) : bits; }
  uint64_t rounded(const Real& value) const { return flushed(round_to(value, working_, rounding_)); }
  uint64_t nearest(double value) const {
    return flushed(round_to(real_from_double(value), working_, Rounding::nearest_even));
  }
  Real real(uint64_t bits) const { return real_from_bits(bits, working_); }
  Real real(unsigned source, unsigned channel) const { return real(operation_.sources[source][channel]); }
  double number(unsigned source, unsigned channel) const {
    return double_from_bits(operation_.sources[source][channel], working_);
  }
  uint64_t multiply_add(const Real& a, const Real& b, const Real& c) const {
    return rounded(sum(product(a, b), c, rounding_));
  }

  // Modifiers change the sign bit alone, of a NaN too.
  void prepare_source(const eu::Operand& operand, ChannelBits& values) const {
    const uint64_t sign = sign_bit(8 * size_of(operand.type));
    const uint64_t keep = operand.abs ? ~sign : ~uint64_t{0}, flip = operand.negate ? sign : 0;
    for (const unsigned i : SetBits{operation_.enabled}) {
      values[i] = flushed(convert((values[i] & keep) ^ flip, element_type(operand), working_));
    }
  }

  bool selects_first(unsigned i) const {
    if (inst_.op == Opcode::csel) return holds(inst_.condition, number(2, i), 0.0);
    if (inst_.condition == eu::Condition::none) return (operation_.predicate >> i & 1) != 0;
    const double a = number(0, i), b = number(1, i);
    // Only the minimum and the maximum pass over a NaN. Intel's compiler folds any other comparison into a sel.
    if (inst_.condition != eu::Condition::lt && inst_.condition != eu::Condition::ge)
      return holds(inst_.condition, a, b);
    if (a == 0 && b == 0 && is_other_model()) return !holds(inst_.condition, a, b);
    return !std::isnan(a) && (std::isnan(b) || holds(inst_.condition, a, b));
  }

  uint64_t fraction(unsigned i) const {
    const uint64_t bits = rounded(sum(real(0, i), real_from_double(-std::floor(number(0, i))), rounding_));
    if (!is_other_model()) return bits;
    return number(0, i) == 0 ? operation_.sources[0][i] : double_from_bits(bits, working_) == 1 ? bits - 1 : bits;
  }

  // The other models err by one ulp, and take the power of the base's magnitude.
  uint64_t math(unsigned i) const {
    const bool drops_sign = is_other_model() && inst_.function == eu::MathFunction::pow;
    const double a = drops_sign ? std::fabs(number(0, i)) : number(0, i);
    const uint64_t bits = nearest(math_function(inst_.function, a, source_count(inst_) > 1 ? number(1, i) : 0));
    const double value = double_from_bits(bits, working_);
    if (!is_other_model() || value == 0 || !std::isfinite(value)) return bits;
    return operation_.model == Model::lower ? bits - 1 : bits + 1;
  }

  uint64_t interpolate(unsigned i) const {
    const uint64_t rest = multiply_add(real_from_integer(-1), real(0, i), real_from_integer(1));
    return multiply_add(real(0, i), real(1, i), real(rounded(product(real(rest), real(2, i)))));
  }

  uint64_t evaluate(unsigned i) const {
    switch (inst_.op) {
      case Opcode::mov:
      case Opcode::smov: return operation_.sources[0][i];
      case Opcode::sel:
      case Opcode::csel: return operation_.sources[selects_first(i) ? 0 : 1][i];
      case Opcode::add: return rounded(sum(real(0, i), real(1, i), rounding_));
      case Opcode::mul: return rounded(product(real(0, i), real(1, i)));
      case Opcode::mad:
      case Opcode::madm: return multiply_add(real(1, i), real(2, i), real(0, i));
      case Opcode::mac: return multiply_add(real(0, i), real(1, i), real(flushed(operation_.accumulator_of(i))));
      case Opcode::lrp: return interpolate(i);
      case Opcode::frc: return fraction(i);
      case Opcode::rndu: return nearest(std::ceil(number(0, i)));
      case Opcode::rndd: return nearest(std::floor(number(0, i)));
      case Opcode::rnde: return nearest(std::nearbyint(number(0, i)));
      case Opcode::rndz: return nearest(std::trunc(number(0, i)));
      case Opcode::math: return math(i);
      default: LOCKSTEP_UNREACHABLE("the opcode takes no floats");
    }
  }

  // Hardware refines its estimate with extra bits of exponent. We have none, so operands that would need them get the
  // final result at once, as special values do; the flag then makes the code skip the refinement. In the other
  // models all operands do.
  bool start_macro(unsigned i) const {
    constexpr int estimate_bits = 22;
    const bool divides = inst_.function == eu::MathFunction::invm;
    const double a = number(0, i), b = divides ? number(1, i) : a, limit = working_ == Type::df ? 0x1p250 : 0x1p30;
    const auto is_moderate = [&](double x) { return std::fabs(x) < limit && std::fabs(x) > 1 / limit; };
    if (is_other_model() || !is_moderate(a) || !is_moderate(b) || (!divides && a < 0)) {
      operation_.results[i] = nearest(divides ? a / b : std::sqrt(a));
      return true;
    }
    int exponent = 0;
    const double significand = std::frexp(1 / (divides ? b : std::sqrt(a)), &exponent);
    operation_.results[i] =
        nearest(std::ldexp(std::nearbyint(std::ldexp(significand, estimate_bits + 1)), exponent - estimate_bits - 1));
    return false;
  }

  // These two return whether the conditional modifier holds.
  bool finish_float(uint64_t bits, uint64_t& result) const {
    result = convert(bits, working_, inst_.dst.type);
    const bool keeps_zero = is_other_model() && double_from_bits(result, inst_.dst.type) == 0;
    if (inst_.saturate && !keeps_zero) result = saturate_float(result, inst_.dst.type);
    return writes_flag(inst_) && holds(inst_.condition, double_from_bits(result, inst_.dst.type), 0.0);
  }

  bool finish_integer(uint64_t bits, uint64_t& result) const {
    const double value = double_from_bits(bits, working_);
    constexpr double beyond_every_type = 0x1p65;
    const double bounded = std::isnan(value) ? 0 : std::fmax(-beyond_every_type, std::fmin(value, beyond_every_type));
    const Wide integer = IntegerRange(inst_.dst.type).clamp(static_cast<Wide>(bounded));
    result = static_cast<uint64_t>(integer);
    return holds(inst_.condition, integer, Wide{0});
  }

  Operation& operation_;
  const eu::Inst& inst_;
  Rounding rounding_;
  Type working_;
  bool flushes_;
};

}  // namespace

void compute_floats(Operation& operation) { FloatUnit(operation).run(); }

}  // namespace lockstep::simulator
