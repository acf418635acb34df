// The liberties that only Vulkan gives.
#include <numbers>

#include "compiler/ir/floats.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "oracle/targets/legal_rewrites/liberties.h"

namespace lockstep::liberty {
namespace {

using namespace ir;

// The constant may be rounded to either side.
Value times_other_neighbour(const Site& site, double factor) {
  const Type scalar = site.instr.type.scalar();
  const uint64_t nearest = from_double(factor, scalar.bits);
  const uint64_t other = to_double(nearest, scalar.bits) < factor ? nearest + 1 : nearest - 1;
  return site.b.alu(Op::fmul, site.source(0), site.fn.constant(scalar, other));
}

// Other forms of the formulas from which these inherit their accuracy, and other results for those that have none.
Value other_formula(const Site& site) {
  static const Formula mix("fadd(a, fmul(fsub(b, a), c))");
  static const Formula smoothstep(
      "t = fsat(fdiv(fsub(c, a), fsub(b, a))); s = fmul(t, t); fsub(fmul(3, s), fmul(fmul(2, t), s))");
  static const Formula reflect("fsub(a, fmul(fdot(b, a), fadd(b, b)))");
  static const Formula sinh("fsub(fmul(fexp(a), 0.5), fmul(fexp(fneg(a)), 0.5))");
  static const Formula step("select(fge(b, a), 1, 0)");
  static const Formula pack_half("t = u2u@32(bitcast(f2f.rtz@16(a))); ior(t.x, ishl(t.y, 16))");
  Builder& b = site.b;
  b.flags = 0;
  switch (site.instr.op) {
    case Op::fmix: return site.build(mix);
    case Op::fsmoothstep: return site.build(smoothstep);
    case Op::freflect: return site.build(reflect);
    case Op::fsinh: return site.build(sinh);
    case Op::fstep: return site.build(step);
    case Op::pack_half2x16: return site.build(pack_half);
    case Op::fradians: return times_other_neighbour(site, std::numbers::pi / 180);
    case Op::fdegrees: return times_other_neighbour(site, 180 / std::numbers::pi);
    case Op::determinant: return b.alu(Op::fmul, site.again(), site.fn.constant(site.instr.type, 0));
    case Op::matrix_inverse: return b.emit(Op::transpose, site.instr.type, {site.again()});
    default: return Value::none;
  }
}

// The later liberties then reach into the formulas.
bool choose_formulas(Module& module, Random& random) {
  const bool changed = rewrite_some(module, random, other_formula);
  for (const FunctionId id : module.functions.ids()) expand_macros(module, module.functions[id]);
  return changed;
}

// Its formula leaves the root of 0 undefined.
Value other_root(const Site& site) {
  static const Formula root("select(feq(a, 0), 1, frcp(frsq(a)))");
  return site.instr.op == Op::fsqrt ? site.build(root) : Value::none;
}

Value skip_narrowing(const Site& site) {
  const Value inner = site.instr.op == Op::f2f ? site.loose_operand(FastMath::contract, {Op::f2f}) : Value::none;
  if (inner == Value::none || site.fn[inner].mode != 0) return Value::none;
  const unsigned narrow = site.fn.type(inner).bits;
  if (site.b.module.controls(narrow).rounding != Rounding::unspecified) return Value::none;
  const Value wide = site.b.read_src(inner, 0);
  return site.fn.type(wide) == site.instr.type && narrow < site.instr.type.bits ? wide : Value::none;
}

Value other_ties(const Site& site) {
  static const Formula inward("select(feq(ffract(fabs(a)), 0.5), ftrunc(a), fround_even(a))");
  return site.instr.op == Op::fround_even && site.instr.has(Flag::partial) ? site.build(inward) : Value::none;
}

// A formula's error is legal on the other side too. The quotient of an exact multiple may come out just below a whole
// number, and the remainder then be the divisor; and a product that is rounded on its own may cancel.
Value mirror_error(const Site& site) {
  static const Formula modulo("t = fmod(a, b); select(feq(t, 0), fneg(b), t)");
  static const Formula fused(R"(t = ffma(a, b, c); e = fsub(t, fadd(fmul(a, b), c));
                                select(flt(fabs(t), fmul(fabs(e), 128)), fadd(t, fmul(e, 0.5)), t))");
  if (site.instr.op == Op::fmod) return site.build(modulo);
  return site.instr.op == Op::ffma && site.instr.has(Flag::exact) ? site.build(fused) : Value::none;
}

Value with_single_precision(const Site& site, Value value) {
  const Type type = site.fn.type(value);
  if (type.scalar() != f64) return value;
  const Value cut = site.b.alu_imm(Op::iand, site.bits_of(value), ~low_mask(fraction_bits(64) - fraction_bits(32)));
  const Value is_finite = site.magnitude_below(value, infinity_bits(64));
  return site.b.select(is_finite, site.b.bitcast(type, cut), value);
}

Value coarse_doubles(const Site& site) {
  const Op op = site.instr.op;
  const bool rounds = (op >= Op::fadd && op <= Op::ffract) || op == Op::i2f || op == Op::u2f ||
                      (op == Op::f2f && site.instr.type.bits == 16);
  if (!rounds || site.b.module.controls(64).rounding != Rounding::unspecified) return Value::none;
  if (site.instr.type.bits != 64 && site.fn.type(site.fn.operand(site.id, 0)).scalar() != f64) return Value::none;
  std::vector<Src> srcs;
  for (unsigned i = 0; i < site.instr.num_srcs; ++i) srcs.emplace_back(with_single_precision(site, site.source(i)));
  return with_single_precision(site, site.b.emit(site.instr, srcs));
}

// Our interpreter's result is within half an ulp. Sine and cosine have an absolute bound, and the others may err by two
// ulps, except for the exponentials of halves.
Value approximate(const Site& site) {
  const Op op = site.instr.op;
  const Type type = site.instr.type;
  if (!is_approximate(op) || op == Op::frcp || op == Op::fmod || op == Op::frem) return Value::none;
  if (type.bits == 16 && (op == Op::fexp || op == Op::fexp2 || op == Op::fpow)) return Value::none;
  const Value result = site.again();
  const int side = site.random.percent(50) ? 1 : -1;
  if (op != Op::fsin && op != Op::fcos) return site.nudged(result, side);
  return site.b.alu(Op::fadd, result, site.b.number(type.scalar(), side * (type.bits == 16 ? 0x1p-8 : 0x1.fp-12)));
}

bool other_rounding(Module& module, Random& random) {
  for (FloatControls& controls : module.float_controls) {
    if (controls.rounding != Rounding::unspecified) continue;
    controls.rounding = random.pick({Rounding::toward_zero, Rounding::up, Rounding::down});
  }
  return true;
}

// Sets `apart` in the lanes that skip a merge block while others of their subgroup are elsewhere, and clears it at the
// next merge block.
void note_partings(Builder& b, Variable apart) {
  for (const Block block : blocks(b.fn)) {
    b.cursor = after_phis(b.fn, block);
    const bool starts = &b.fn == &b.module.main() && block == first_block(b.fn);
    if (starts || b.fn[block].before != Node::none) b.store(b.deref_var(apart), b.boolean(false));
    const Op last = b.fn.op(b.fn[block].last);
    if (last != Op::jump_continue && last != Op::jump_return) continue;
    b.cursor = before_terminator(b.fn, block);
    const Value present = b.component(b.emit(Op::ballot, int_type(32, 4), {b.boolean(true)}), 0);
    const Value is_partial = b.alu_imm(Op::ine, present, low_mask(b.module.subgroup_size));
    b.store(b.deref_var(apart), is_partial);
  }
}

// A subgroup whose lanes have parted runs them one at a time until it must rejoin them.
bool stay_apart(Module& module, Random& /*random*/) {
  if (module.has(Mode::maximal_reconvergence)) return false;
  if (module.subgroup_size == 0 || module.invocations() % module.subgroup_size != 0) return false;
  const Variable apart = module.variables.add({.name = "apart", .type = b1, .space = Space::private_});
  for (const FunctionId function : module.functions.ids()) {
    Builder b(module, module.functions[function]);
    Replacements replacements;
    for (const Value id : instrs_safe(b.fn)) {
      const Op op = b.fn.op(id);
      if (!is_subgroup_operation(op) || op == Op::ballot || op == Op::shuffle || op == Op::exclusive_scan) continue;
      replacements.apply(b.fn, id);
      b.replace_at(id);
      const Value alone = op == Op::elect ? b.boolean(true) : b.fn.operand(id, 0);
      const Value together = b.emit(b.fn[id], b.fn.srcs(id));
      replacements.add(id, b.select(b.emit(Op::vote_any, b1, {b.load(b.deref_var(apart))}), alone, together));
    }
    replacements.apply(b.fn);
    note_partings(b, apart);
  }
  return true;
}

constexpr Liberty vulkan_table[] = {
    {"other_formulas", choose_formulas},
    {"commute", everywhere<commute>},
    {"cancel", everywhere<cancel>},
    {"skip_narrowing", everywhere<skip_narrowing>},
    {"other_roots", everywhere<other_root>},
    {"reciprocals", everywhere<use_reciprocal>},
    {"distribute", everywhere<distribute>},
    {"reassociate", everywhere<reassociate>},
    {"move_across_comparisons", everywhere<move_across_comparison>},
    {"fuse_or_split", everywhere<fuse_or_split>},
    {"other_ties", everywhere<other_ties>},
    {"coarse_doubles", everywhere<coarse_doubles>},
    {"mirror_error", everywhere<mirror_error>},
    {"approximate", everywhere<approximate>},
    {"flush", everywhere<flush>},
    {"other_nans", everywhere<other_nans>},
    {"other_zeros", everywhere<other_zeros>},
    {"other_integers", everywhere<other_integers>},
    {"stay_apart", stay_apart},
    {"other_rounding", other_rounding},
};

}  // namespace

std::span<const Liberty> of_vulkan() { return vulkan_table; }

}  // namespace lockstep::liberty
