#include "oracle/targets/liberties.h"

#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"

namespace lockstep {
namespace {

using namespace ir;

// Each liberty looks at one instruction, and returns what it built in its place or none.
class Rewriter {
 public:
  Rewriter(Module& module, Function& fn, Random& random) : b_(module, fn), fn_(fn), random_(random) {}

  bool take(Value (Rewriter::*liberty)()) {
    Replacements replacements;
    for (const Value id : instrs_safe(fn_)) {
      if (info(fn_.op(id)).family == Family::other || fn_[id].has(Flag::saturate) || !random_.percent(60)) continue;
      replacements.apply(fn_, id);
      id_ = id;
      instr_ = fn_[id];
      b_.replace_at(id);
      if (const Value made = (this->*liberty)(); made != Value::none) replacements.add(id, made);
    }
    return replacements.apply(fn_);
  }

  // Other forms of the formulas from which these inherit their accuracy.
  Value other_formulas() {
    static const Formula mix("fadd(a, fmul(fsub(b, a), c))");
    static const Formula smoothstep(
        "t = fsat(fdiv(fsub(c, a), fsub(b, a))); s = fmul(t, t); fsub(fmul(3, s), fmul(fmul(2, t), s))");
    static const Formula reflect("fsub(a, fmul(fdot(b, a), fadd(b, b)))");
    static const Formula sinh("fsub(fmul(fexp(a), 0.5), fmul(fexp(fneg(a)), 0.5))");
    switch (instr_.op) {
      case Op::fmix: return mix.build_for(b_, id_);
      case Op::fsmoothstep: return smoothstep.build_for(b_, id_);
      case Op::freflect: return reflect.build_for(b_, id_);
      case Op::fsinh: return sinh.build_for(b_, id_);
      default: return Value::none;
    }
  }

  // The quotient of an exact multiple may come out just below a whole number, and the remainder then be the divisor.
  // The same error is legal on the other side.
  Value mirror_error() {
    static const Formula modulo("t = fmod(a, b); select(feq(t, 0), fneg(b), t)");
    return instr_.op == Op::fmod ? modulo.build_for(b_, id_) : Value::none;
  }

  Value other_ties() {
    static const Formula inward("select(feq(ffract(fabs(a)), 0.5), ftrunc(a), fround_even(a))");
    return instr_.op == Op::fround_even && instr_.has(Flag::partial) ? inward.build_for(b_, id_) : Value::none;
  }

  Value commute() {
    if (!is_commutative(instr_.op)) return Value::none;
    const Value swapped = again();
    std::swap(fn_.srcs(swapped)[0], fn_.srcs(swapped)[1]);
    return swapped;
  }

  Value reassociate() {
    const Op op = instr_.op;
    const bool adds = op == Op::fadd || op == Op::fsub;
    const Value inner = adds             ? loose_operand({Op::fadd, Op::fsub})
                        : op == Op::fmul ? loose_operand({Op::fmul})
                                         : Value::none;
    if (inner == Value::none) return Value::none;
    const Value a = b_.read_src(inner, 0), b = b_.read_src(inner, 1), c = b_.read_src(id_, 1);
    if (random_.percent(50)) return b_.alu(fn_.op(inner), b_.alu(op, a, c), b);
    const Value signed_b = fn_.op(inner) == Op::fsub ? b_.alu(Op::fneg, b) : b;
    return b_.alu(adds ? Op::fadd : Op::fmul, a, b_.alu(op, signed_b, c));
  }

  Value distribute() {
    const Value inner = instr_.op == Op::fmul ? loose_operand({Op::fadd, Op::fsub}) : Value::none;
    if (inner == Value::none) return Value::none;
    const Value c = b_.read_src(id_, 1), first = b_.alu(Op::fmul, b_.read_src(inner, 0), c);
    return b_.alu(fn_.op(inner), first, b_.alu(Op::fmul, b_.read_src(inner, 1), c));
  }

  Value fuse_or_split() {
    const bool splits = instr_.op == Op::ffma;
    const Value product = splits ? id_ : instr_.op == Op::fadd ? loose_operand({Op::fmul}) : Value::none;
    if (product == Value::none) return Value::none;
    const Value a = b_.read_src(product, 0), b = b_.read_src(product, 1), c = b_.read_src(id_, splits ? 2 : 1);
    return splits ? b_.alu(Op::fadd, b_.alu(Op::fmul, a, b), c) : b_.alu(Op::ffma, a, b, c);
  }

  Value move_across_comparison() {
    const Value inner = instr_.op >= Op::feq && instr_.op <= Op::fge ? loose_operand({Op::fadd}) : Value::none;
    if (inner == Value::none) return Value::none;
    const Value a = b_.read_src(inner, 0), b = b_.read_src(inner, 1);
    return b_.alu(instr_.op, a, b_.alu(Op::fsub, b_.read_src(id_, 1), b));
  }

  Value use_reciprocals() {
    // The inverse root of 0 is an infinity that the shader did not have, and that a later rewrite may spoil.
    static const Formula root("select(feq(a, 0), a, frcp(frsq(a)))");
    if (instr_.op == Op::fsqrt) return root.build_for(b_, id_);
    if (instr_.op != Op::fdiv || instr_.has(Flag::exact)) return Value::none;
    const Value a = b_.read_src(id_, 0);
    return b_.alu(Op::fmul, a, b_.alu(Op::frcp, b_.read_src(id_, 1)));
  }

  // Our interpreter's result is within half an ulp. Sine and cosine have an absolute bound, and the others may err by
  // two ulps.
  Value approximate() {
    const Op op = instr_.op;
    if (!is_approximate(op) || op == Op::frcp || op == Op::fmod || op == Op::frem) return Value::none;
    const Value result = again();
    if (op == Op::fsin || op == Op::fcos) {
      const double error = instr_.type.bits == 16 ? 0x1p-8 : 0x1.fp-12;
      return b_.alu(Op::fadd, result, b_.number(instr_.type.scalar(), random_.percent(50) ? error : -error));
    }
    const Value nudged = b_.alu_imm(random_.percent(50) ? Op::iadd : Op::isub, bits_of(result), 1);
    const unsigned bits = instr_.type.bits;
    const Value keeps = b_.alu(Op::ior, magnitude_below(result, uint64_t{2} << fraction_bits(bits)),
                               b_.alu(Op::inot, magnitude_below(result, infinity_bits(bits) - 1)));
    return b_.select(keeps, result, b_.bitcast(instr_.type, nudged));
  }

  Value flush() {
    const bool computes = (instr_.op >= Op::fneg && instr_.op <= Op::fge) || instr_.op == Op::f2f;
    if (!computes) return Value::none;
    std::vector<Src> srcs;
    for (unsigned i = 0; i < instr_.num_srcs; ++i) srcs.emplace_back(flushed(b_.read_src(id_, i)));
    return flushed(b_.emit(instr_, srcs));
  }

  // Any NaN will do for a NaN, and without `preserve` anything will for a NaN or an infinity.
  Value other_nans() {
    if (!computes_float()) return Value::none;
    const unsigned bits = instr_.type.bits;
    const bool preserves = instr_.has(Flag::preserve);
    const Value result = again();
    const uint64_t other = random_.next() | (preserves ? infinity_bits(bits) | sign_bit(fraction_bits(bits)) : 0);
    const Value is_ordinary = magnitude_below(result, infinity_bits(bits) + preserves);
    return b_.select(is_ordinary, result, fn_.constant(instr_.type.scalar(), other));
  }

  Value other_zeros() {
    if (!computes_float() || instr_.has(Flag::preserve)) return Value::none;
    const Value result = again(), is_zero = magnitude_below(result, 1);
    return b_.select(is_zero, b_.alu(Op::fneg, result), result);
  }

  // Poison, where hardware masks a shift's count and gives a remainder the expected sign.
  Value other_integers() {
    const bool shifts = instr_.op >= Op::ishl && instr_.op <= Op::ushr && instr_.has(Flag::partial);
    if (!shifts && instr_.op != Op::irem && instr_.op != Op::imod) return Value::none;
    const Value a = b_.read_src(id_, 0), b = b_.read_src(id_, 1), result = again();
    const Value is_defined =
        shifts ? b_.alu_imm(Op::ult, b, instr_.type.bits) : b_.alu_imm(Op::ige, b_.alu(Op::ior, a, b), 0);
    return b_.select(is_defined, result, b_.alu(Op::inot, result));
  }

 private:
  Value again() { return b_.emit(instr_, fn_.srcs(id_)); }
  bool computes_float() const { return instr_.op >= Op::fneg && instr_.type.is_float(); }
  Value bits_of(Value value) { return b_.bitcast(int_type(fn_.type(value).bits, fn_.type(value).components), value); }

  Value magnitude_below(Value value, uint64_t bound) {
    return b_.alu_imm(Op::ult, b_.alu_imm(Op::iand, bits_of(value), low_mask(fn_.type(value).bits - 1U)), bound);
  }

  // The first operand, if it is one of these and neither it nor its user is exact.
  Value loose_operand(std::initializer_list<Op> ops) const {
    const Src src = fn_.src(id_, 0);
    const Instr& inner = fn_[src.value];
    const bool fits =
        std::find(ops.begin(), ops.end(), inner.op) != ops.end() && is_plain(fn_, src, instr_.type.components);
    return fits && !instr_.has(Flag::exact) && !inner.has(Flag::exact | Flag::saturate) ? src.value : Value::none;
  }

  Value flushed(Value value) {
    const Type type = fn_.type(value);
    if (!type.is_float() || b_.module.controls(type.bits).denormals == Denormals::preserve || random_.percent(40))
      return value;
    const Value zero = b_.bitcast(type, b_.alu_imm(Op::iand, bits_of(value), sign_bit(type.bits)));
    return b_.select(magnitude_below(value, uint64_t{1} << fraction_bits(type.bits)), zero, value);
  }

  Builder b_;
  Function& fn_;
  Random& random_;
  Value id_ = Value::none;
  Instr instr_;
};

template <Value (Rewriter::*Liberty)()>
bool everywhere(Module& module, Random& random) {
  bool changed = false;
  for (const FunctionId id : module.functions.ids())
    changed |= Rewriter(module, module.functions[id], random).take(Liberty);
  return changed;
}

// The later liberties then reach into the formulas.
bool choose_formulas(Module& module, Random& random) {
  const bool changed = everywhere<&Rewriter::other_formulas>(module, random);
  for (const FunctionId id : module.functions.ids()) expand_macros(module, module.functions[id]);
  return changed;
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

// Those that look at an operand come first, because the later ones wrap results in selects.
constexpr Liberty table[] = {
    {"other_formulas", choose_formulas},
    {"commute", everywhere<&Rewriter::commute>},
    {"reciprocals", everywhere<&Rewriter::use_reciprocals>},
    {"distribute", everywhere<&Rewriter::distribute>},
    {"reassociate", everywhere<&Rewriter::reassociate>},
    {"move_across_comparisons", everywhere<&Rewriter::move_across_comparison>},
    {"fuse_or_split", everywhere<&Rewriter::fuse_or_split>},
    {"other_ties", everywhere<&Rewriter::other_ties>},
    {"mirror_error", everywhere<&Rewriter::mirror_error>},
    {"approximate", everywhere<&Rewriter::approximate>},
    {"flush", everywhere<&Rewriter::flush>},
    {"other_nans", everywhere<&Rewriter::other_nans>},
    {"other_zeros", everywhere<&Rewriter::other_zeros>},
    {"other_integers", everywhere<&Rewriter::other_integers>},
    {"stay_apart", stay_apart},
    {"other_rounding", other_rounding},
};

}  // namespace

std::span<const Liberty> liberties() { return table; }

}  // namespace lockstep
