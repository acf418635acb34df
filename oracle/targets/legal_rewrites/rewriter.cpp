#include "oracle/targets/legal_rewrites/rewriter.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"

namespace lockstep::liberty {

using namespace ir;

Value Site::bits_of(Value value) const {
  return b.bitcast(int_type(fn.type(value).bits, fn.type(value).components), value);
}

Value Site::magnitude_below(Value value, uint64_t bound) const {
  return b.alu_imm(Op::ult, b.alu_imm(Op::iand, bits_of(value), low_mask(fn.type(value).bits - 1U)), bound);
}

Value Site::nudged(Value value, int steps) const {
  const unsigned width = fn.type(value).bits;
  const uint64_t binade = uint64_t{1} << fraction_bits(width);
  const Value bits = bits_of(value);
  const Value is_tiny = magnitude_below(value, 2 * binade);
  const Value is_huge = b.alu(Op::inot, magnitude_below(value, infinity_bits(width) - binade));
  const Value is_power = b.alu_imm(Op::ieq, b.alu_imm(Op::iand, bits, binade - 1), 0);
  const Value moved = b.alu_imm(steps < 0 ? Op::isub : Op::iadd, bits, static_cast<uint64_t>(std::abs(steps)));
  const Value keeps = b.alu(Op::ior, b.alu(Op::ior, is_tiny, is_huge), is_power);
  return b.select(keeps, value, b.bitcast(fn.type(value), moved));
}

Value Site::loose_operand(uint8_t fast_math, std::initializer_list<Op> ops) const {
  const Src src = fn.src(id, 0);
  const Instr& inner = fn[src.value];
  const bool fits =
      std::find(ops.begin(), ops.end(), inner.op) != ops.end() && is_plain(fn, src, instr.type.components);
  if (!fits || !allows(fast_math) || inner.has(Flag::saturate)) return Value::none;
  if (!b.module.has(Mode::fast_math_flags)) return inner.has(Flag::exact) ? Value::none : src.value;
  b.allow(instr.fast_math() & inner.fast_math());
  return src.value;
}

bool rewrite_some(Module& module, Random& random, Rewrite rewrite) {
  bool changed = false;
  for (const FunctionId function : module.functions.ids()) {
    Function& fn = module.functions[function];
    Builder b(module, fn);
    Replacements replacements;
    for (const Value id : instrs_safe(fn)) {
      const bool computes = info(fn.op(id)).family != Family::other || fn.op(id) == Op::call;
      if (!computes || fn[id].has(Flag::saturate) || !random.percent(60)) continue;
      replacements.apply(fn, id);
      b.replace_at(id);
      if (const Value made = rewrite({b, fn, random, id, fn[id]}); made != Value::none) replacements.add(id, made);
    }
    changed |= replacements.apply(fn);
  }
  return changed;
}

}  // namespace lockstep::liberty
