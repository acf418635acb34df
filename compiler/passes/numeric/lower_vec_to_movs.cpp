// Replaces each vec with a register that moves fill under write masks, one move for each value that it draws on.
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Value lowered_vector(Builder& b, Value id) {
  Function& fn = b.fn;
  if (fn.op(id) != Op::vec) return Value::none;
  const Type type = fn.type(id);
  Reg reg = Reg::none;

  for (uint64_t left = low_mask(type.components); left != 0;) {
    Src gathered = fn.src(id, std::countr_zero(left));
    uint16_t mask = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < type.components; ++i) {
      const Src src = fn.src(id, i);
      if (src.value != gathered.value || src.tag != gathered.tag) continue;
      gathered.set_component(count++, src.component(0));
      mask |= static_cast<uint16_t>(1U << i);
    }
    const Value part = b.read(gathered, count);
    if (count == type.components) return part;
    if (reg == Reg::none) reg = fn.regs.add({.type = type});
    b.emit({.op = Op::store_reg, .write_mask = mask, .imm = index_of(reg)}, {part});
    left &= ~uint64_t{mask};
  }
  return b.load_reg(reg);
}

}  // namespace

bool lower_vec_to_movs(Function& fn, const PassContext& ctx) { return rewrite_instrs(ctx.module, fn, lowered_vector); }

}  // namespace lockstep::passes
