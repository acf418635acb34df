#include <fmt/format.h>

#include "compiler/ir/formula.h"
#include "compiler/ir/walk.h"
#include "compiler/tgsi/writer.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

void require_expressible(Type type) {
  if (type.bits == 8 || type.bits == 16) cannot_express(fmt::format("{}-bit numbers", type.bits));
}

const Formula* formula_for(const Function& fn, Value id) {
  static const Formula float_difference("fadd(a, fneg(b))"), difference("iadd(a, ineg(b))");
  static const Formula carry("select(ult(iadd(a, b), a), 1, 0)"), borrow("select(ult(a, b), 1, 0)");
  static const Formula zero_or_one("select(a, 1, 0)"), low_word("unpack64_lo(a)"), clamped("fmin(fmax(a, 0), 1)");
  // TGSI's conversions are undefined outside the result's range.
  static const Formula to_i32(
      "select(fge(a, 0x1p31), smax, select(fge(a, -0x1p31), f2i(a), select(feq(a, a), smin, 0)))");
  static const Formula to_i64(
      "select(fge(a, 0x1p63), smax, select(fge(a, -0x1p63), f2i(a), select(feq(a, a), smin, 0)))");
  static const Formula to_u32("select(fge(a, 0x1p32), -1, select(fge(a, 0), f2u(a), 0))");
  static const Formula to_u64("select(fge(a, 0x1p64), -1, select(fge(a, 0), f2u(a), 0))");
  const bool is_wide = fn.type(id).bits == 64, is_partial = fn[id].has(Flag::partial);
  switch (fn.op(id)) {
    case Op::fsub: return &float_difference;
    case Op::isub: return &difference;
    case Op::uadd_carry: return &carry;
    case Op::usub_borrow: return &borrow;
    case Op::b2i:
    case Op::b2f: return &zero_or_one;
    case Op::i2i:
    case Op::u2u: return fn.type(id).bits < fn.type(fn.operand(id, 0)).bits ? &low_word : nullptr;
    case Op::fsat: return is_wide ? &clamped : nullptr;
    case Op::f2i: return is_partial ? nullptr : is_wide ? &to_i64 : &to_i32;
    case Op::f2u: return is_partial ? nullptr : is_wide ? &to_u64 : &to_u32;
    default: return nullptr;
  }
}

void check_modes(const Module& module) {
  if (module.stage == ShaderStage::vertex) unsupported("vertex shaders in TGSI");
  for (const unsigned bits : {32, 64}) {
    const FloatControls controls = module.controls(bits);
    if (controls.rounding > Rounding::nearest_even || controls.denormals == Denormals::flush)
      cannot_express("float controls");
  }
}

}  // namespace

void cannot_express(std::string_view what) { unsupported(fmt::format("TGSI cannot express {}", what)); }

void legalize(Module& module) {
  check_modes(module);
  Function& fn = module.main();
  std::vector<Value> all;
  for (Value id : instrs(fn)) {
    require_expressible(fn.type(id));
    for (const Src& src : fn.srcs(id)) require_expressible(fn.type(src.value));
    if (!is_alu(fn.op(id))) continue;
    if (fn[id].mode > static_cast<uint8_t>(Rounding::nearest_even)) cannot_express("a conversion's own rounding");
    all.push_back(id);
  }
  Builder builder(module, fn);
  Replacements replacements;
  for (Value id : all) {
    const Formula* formula = formula_for(fn, id);
    const bool saturates = fn[id].has(Flag::saturate);
    if (!formula && !(saturates && (fn.type(id).bits == 64 || fn.op(id) == Op::select))) continue;
    builder.replace_at(id);
    fn[id].flags &= static_cast<Flags>(~Flag::saturate);
    Value made = formula ? formula->build_for(builder, id) : builder.emit(fn[id], fn.srcs(id));
    if (saturates) {
      const Type type = fn.type(id);
      const Value above = builder.alu(Op::fmax, made, builder.number(type, 0));
      made = builder.alu(Op::fmin, above, builder.number(type, 1));
    }
    replacements.add(id, made);
    remove(fn, id);
  }
  replacements.apply(fn);
}

}  // namespace lockstep::tgsi
