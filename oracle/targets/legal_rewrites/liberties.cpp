#include "oracle/targets/legal_rewrites/liberties.h"

#include "compiler/ir/floats.h"
#include "compiler/ir/marks.h"
#include "compiler/ir/query.h"

namespace lockstep::liberty {

using namespace ir;

namespace {

bool computes_float(const Site& site) {
  return site.instr.op != Op::call && site.instr.op >= Op::fneg && site.instr.type.is_float();
}

// Whether it may lose these `FastMath::specials`. Vulkan's SignedZeroInfNanPreserve reaches only some core
// instructions.
bool may_lose(const Site& site, uint8_t specials) {
  const Op op = site.instr.op;
  const bool is_covered =
      op == Op::fneg || (op >= Op::fadd && op <= Op::fmul) || op == Op::fdiv || op == Op::f2f || op == Op::b2f;
  return site.allows(specials) || !(is_covered || site.is_kernel() || site.b.module.has(Mode::fast_math_flags));
}

Value flushed(const Site& site, Value value) {
  Builder& b = site.b;
  const Type type = site.fn.type(value);
  if (!type.is_float() || b.module.controls(type.bits).denormals == Denormals::preserve) return value;
  if ((site.is_kernel() && type.bits == 64) || site.random.percent(40)) return value;
  const Value zero = b.bitcast(type, b.alu_imm(Op::iand, site.bits_of(value), sign_bit(type.bits)));
  return b.select(site.magnitude_below(value, uint64_t{1} << fraction_bits(type.bits)), zero, value);
}

}  // namespace

Value commute(const Site& site) {
  if (!is_commutative(site.instr.op)) return Value::none;
  const Value swapped = site.again();
  std::swap(site.fn.srcs(swapped)[0], site.fn.srcs(swapped)[1]);
  return swapped;
}

// Identities of the real numbers, which also hold for a shader that keeps its infinities.
Value cancel(const Site& site) {
  const Op op = site.instr.op;
  if ((op != Op::fsub && op != Op::fmul && op != Op::fdiv) || !site.allows(FastMath::transform)) return Value::none;
  const Src last = site.fn.src(site.id, 1);
  const bool is_zero = site.fn.op(last.value) == Op::constant && site.fn[last.value].imm == 0;
  if (op == Op::fmul ? is_zero : op == Op::fsub && site.fn.src(site.id, 0) == last) {
    return site.b.constant(site.instr.type, 0);
  }
  const Value inner =
      op == Op::fmul ? Value::none : site.loose_operand(FastMath::transform, {op == Op::fsub ? Op::fadd : Op::fmul});
  for (unsigned i = 0; i < 2 && inner != Value::none; ++i) {
    if (site.fn.src(inner, i) == last) return site.b.read_src(inner, 1 - i);
  }
  return Value::none;
}

Value use_reciprocal(const Site& site) {
  static const Formula quotient("fmul(a, frcp(b))");
  return site.instr.op == Op::fdiv && site.allows(FastMath::reciprocal) ? site.build(quotient) : Value::none;
}

Value distribute(const Site& site) {
  Builder& b = site.b;
  const Value inner =
      site.instr.op == Op::fmul ? site.loose_operand(FastMath::transform, {Op::fadd, Op::fsub}) : Value::none;
  if (inner == Value::none) return Value::none;
  const Value factor = site.source(1), first = b.alu(Op::fmul, b.read_src(inner, 0), factor);
  return b.alu(site.fn.op(inner), first, b.alu(Op::fmul, b.read_src(inner, 1), factor));
}

Value reassociate(const Site& site) {
  Builder& b = site.b;
  const Op op = site.instr.op;
  const bool adds = op == Op::fadd || op == Op::fsub;
  const Value inner = adds             ? site.loose_operand(FastMath::reassociate, {Op::fadd, Op::fsub})
                      : op == Op::fmul ? site.loose_operand(FastMath::reassociate, {Op::fmul})
                                       : Value::none;
  if (inner == Value::none) return Value::none;
  const Value x = b.read_src(inner, 0), y = b.read_src(inner, 1), z = site.source(1);
  if (site.random.percent(50)) return b.alu(site.fn.op(inner), b.alu(op, x, z), y);
  const Value signed_y = site.fn.op(inner) == Op::fsub ? b.alu(Op::fneg, y) : y;
  return b.alu(adds ? Op::fadd : Op::fmul, x, b.alu(op, signed_y, z));
}

Value move_across_comparison(const Site& site) {
  Builder& b = site.b;
  const Op op = site.instr.op;
  const Value inner =
      op >= Op::feq && op <= Op::fge ? site.loose_operand(FastMath::transform, {Op::fadd}) : Value::none;
  if (inner == Value::none) return Value::none;
  const Value x = b.read_src(inner, 0), y = b.read_src(inner, 1);
  return b.alu(op, x, b.alu(Op::fsub, site.source(1), y));
}

// In a kernel only `mad` may be split, and not `fma`.
Value fuse_or_split(const Site& site) {
  Builder& b = site.b;
  const bool splits = site.instr.op == Op::ffma && (!site.is_kernel() || site.instr.has(Mark::in_formula));
  const Value product = splits                      ? site.id
                        : site.instr.op == Op::fadd ? site.loose_operand(FastMath::contract, {Op::fmul})
                                                    : Value::none;
  if (product == Value::none) return Value::none;
  const Value x = b.read_src(product, 0), y = b.read_src(product, 1), z = site.source(splits ? 2 : 1);
  return splits ? b.alu(Op::fadd, b.alu(Op::fmul, x, y), z) : b.alu(Op::ffma, x, y, z);
}

Value flush(const Site& site) {
  const Op op = site.instr.op;
  if ((op < Op::fneg || op > Op::fge) && op != Op::f2f) return Value::none;
  std::vector<Src> srcs;
  for (unsigned i = 0; i < site.instr.num_srcs; ++i) srcs.emplace_back(flushed(site, site.source(i)));
  return flushed(site, site.b.emit(site.instr, srcs));
}

// Any NaN will do for a NaN, and where they need not be kept anything will for a NaN or an infinity.
Value other_nans(const Site& site) {
  if (!computes_float(site)) return Value::none;
  const unsigned bits = site.instr.type.bits;
  const Value result = site.again();
  const uint64_t anything = site.random.next();
  const uint64_t for_nan =
      anything | (may_lose(site, FastMath::no_nans) ? 0 : infinity_bits(bits) | sign_bit(fraction_bits(bits)));
  const Type scalar = site.instr.type.scalar();
  const Value is_finite = site.magnitude_below(result, infinity_bits(bits));
  const Value is_number = site.magnitude_below(result, infinity_bits(bits) + 1);
  const Value number = may_lose(site, FastMath::no_infinities)
                           ? site.b.select(is_finite, result, site.fn.constant(scalar, anything))
                           : result;
  return site.b.select(is_number, number, site.fn.constant(scalar, for_nan));
}

Value other_zeros(const Site& site) {
  if (!computes_float(site) || !may_lose(site, FastMath::no_signed_zeros)) return Value::none;
  const Value result = site.again(), is_zero = site.magnitude_below(result, 1);
  return site.b.select(is_zero, site.b.alu(Op::fneg, result), result);
}

// Poison, where hardware masks a shift's count and gives a remainder the expected sign.
Value other_integers(const Site& site) {
  Builder& b = site.b;
  const Op op = site.instr.op;
  const bool shifts = op >= Op::ishl && op <= Op::ushr && site.instr.has(Flag::partial);
  if (!shifts && (site.is_kernel() || (op != Op::irem && op != Op::imod))) return Value::none;
  const Value x = site.source(0), y = site.source(1), result = site.again();
  const Value is_defined =
      shifts ? b.alu_imm(Op::ult, y, site.instr.type.bits) : b.alu_imm(Op::ige, b.alu(Op::ior, x, y), 0);
  return b.select(is_defined, result, b.alu(Op::inot, result));
}

}  // namespace lockstep::liberty
