// Turns registers into SSA values. An array that is only indexed by constants first becomes one register for each
// element that is used. Leaves control flow intact.
#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/passes/ssa/promote.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr uint32_t max_split_length = 4096;

bool is_array_access(const Function& fn, Value id) {
  return (fn.op(id) == Op::load_reg || fn.op(id) == Op::store_reg) && fn.regs[fn[id].reg()].length != 0;
}

std::optional<uint64_t> constant_index(const Function& fn, Value access) {
  return constant_component(fn, fn.srcs(access).back());
}

void split_arrays(Function& fn) {
  Arena<Reg, uint8_t> stays(fn.regs.size());
  for (Value id : instrs(fn)) {
    if (!is_array_access(fn, id)) continue;
    const uint32_t length = fn.regs[fn[id].reg()].length;
    stays[fn[id].reg()] |= length > max_split_length || constant_index(fn, id).value_or(length) >= length;
  }
  Arena<Reg, std::vector<Reg>> elements(fn.regs.size());
  for (Value id : instrs(fn)) {
    if (!is_array_access(fn, id) || stays[fn[id].reg()]) continue;
    const Reg array = fn[id].reg();
    elements[array].resize(fn.regs[array].length);
    Reg& element = elements[array][*constant_index(fn, id)];
    if (element == Reg::none) element = fn.regs.add({fn.regs[array].type});
    fn[id].imm = index_of(element);
    remove_src(fn, id, fn[id].num_srcs - 1U);
  }
  for (Reg array : stays.ids()) {
    if (!stays[array]) fn.regs[array].length = 0;  // Unused now, so promotion drops it.
  }
}

}  // namespace

bool regs_to_ssa(Function& fn, const PassContext& ctx) {
  if (fn.regs.size() == 1) return false;
  split_arrays(fn);
  return promote_registers(ctx.module, fn, ctx.analyses, 1);
}

}  // namespace lockstep::passes
