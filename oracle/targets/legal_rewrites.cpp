// A compiler that is never wrong but takes every liberty that Vulkan gives, at random. A finding against it is a false
// alarm, so a campaign on it tests the oracle.
#include "compiler/ir/builder.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "oracle/subgroups.h"
#include "oracle/targets/built_in.h"
#include "oracle/targets/stages.h"
#include "support/random.h"

namespace lockstep {
namespace {

using namespace ir;

// Each liberty looks at one instruction, and returns what it built in its place or none.
class Liberties {
 public:
  Liberties(Module& module, Function& fn, Random& random) : b_(module, fn), fn_(fn), random_(random) {}

  bool take(Value (Liberties::*liberty)()) {
    Replacements replacements;
    for (const Value id : instrs_safe(fn_)) {
      if (!is_alu(fn_.op(id)) || fn_[id].has(Flag::saturate) || !random_.percent(60)) continue;
      replacements.apply(fn_, id);
      id_ = id;
      instr_ = fn_[id];
      b_.replace_at(id);
      if (const Value made = (this->*liberty)(); made != Value::none) replacements.add(id, made);
    }
    return replacements.apply(fn_);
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
    if (instr_.op == Op::fsqrt) return b_.alu(Op::frcp, b_.alu(Op::frsq, b_.read_src(id_, 0)));
    if (instr_.op != Op::fdiv || instr_.has(Flag::exact)) return Value::none;
    const Value a = b_.read_src(id_, 0);
    return b_.alu(Op::fmul, a, b_.alu(Op::frcp, b_.read_src(id_, 1)));
  }

  // Our interpreter's result is within half an ulp, and each of these may err by two.
  Value approximate() {
    const Op op = instr_.op;
    if (op != Op::fdiv && op != Op::frsq && op != Op::fexp2 && op != Op::flog2 && op != Op::fatan) return Value::none;
    const Value result = again();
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

struct Liberty {
  std::string_view name;
  Value (Liberties::*apply)();
};

// Those that look at an operand come first, because the later ones wrap results in selects.
constexpr Liberty liberties[] = {
    {"commute", &Liberties::commute},
    {"reciprocals", &Liberties::use_reciprocals},
    {"distribute", &Liberties::distribute},
    {"reassociate", &Liberties::reassociate},
    {"move_across_comparisons", &Liberties::move_across_comparison},
    {"fuse_or_split", &Liberties::fuse_or_split},
    {"approximate", &Liberties::approximate},
    {"flush", &Liberties::flush},
    {"other_nans", &Liberties::other_nans},
    {"other_zeros", &Liberties::other_zeros},
    {"other_integers", &Liberties::other_integers},
};

class LegalRewritesTarget final : public Target {
 public:
  std::string description() const override { return "legal-rewrites"; }
  Rules rules() const override { return Rules::vulkan; }
  TargetLimits limits() const override { return {.needs_spirv = true}; }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      // From the SPIR-V, since that is what promises anything to a Vulkan compiler.
      sink.entering("read_spirv");
      Module module = program.spirv.words.empty() ? program.module : *spirv::read(program.spirv, program.entry);
      module.subgroup_size = pinned_subgroup_size(program.module, settings);
      for (const FunctionId id : module.functions.ids()) expand_macros(module, module.functions[id]);
      Random random(settings.garbage_seed);
      bool wanted = sink.stage("read_spirv", IrStage(module));
      for (const Liberty& liberty : liberties) {
        bool changed = false;
        for (const FunctionId id : module.functions.ids()) {
          changed |= wanted && Liberties(module, module.functions[id], random).take(liberty.apply);
        }
        if (changed) wanted = sink.stage(liberty.name, IrStage(module));
      }
      for (FloatControls& controls : module.float_controls) {
        if (controls.rounding == Rounding::unspecified) {
          controls.rounding = random.pick({Rounding::toward_zero, Rounding::up, Rounding::down});
        }
      }
      if (wanted) sink.stage("other_rounding", IrStage(module));
      return Done{};
    });
  }
};

}  // namespace

Result<std::unique_ptr<Target>> make_legal_rewrites_target(const TargetOptions& options) {
  if (!options.argument.empty() || !options.tool.empty()) {
    return Error{ErrorKind::bad_input, "the target 'legal-rewrites' takes no argument and no --tool"};
  }
  return std::unique_ptr<Target>(std::make_unique<LegalRewritesTarget>());
}

}  // namespace lockstep
