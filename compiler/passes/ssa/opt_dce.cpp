// Removes instructions that no effect depends on, cycles of phis among them, and stores to registers that nothing
// needed loads. A branch counts as an effect. Leaves control flow intact.
#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

bool opt_dce(Function& fn, const PassContext&) {
  Arena<Value, uint8_t> needed(fn.instrs.size());
  Arena<Reg, uint8_t> loaded(fn.regs.size());
  analysis::Lists<Reg, Value>::Entries entries;
  std::vector<Value> pending;
  const auto need = [&](Value id) {
    if (!std::exchange(needed[id], true)) pending.push_back(id);
  };
  for (Value id : instrs(fn)) {
    if (fn.op(id) == Op::store_reg) {
      entries.emplace_back(fn[id].reg(), id);
    } else if (has_effect(fn.op(id))) {
      need(id);
    }
  }
  const analysis::Lists<Reg, Value> stores(fn.regs.size(), entries);
  while (!pending.empty()) {
    const Value id = pending.back();
    pending.pop_back();
    for (const Src& src : fn.srcs(id)) need(src.value);
    if (fn.op(id) != Op::load_reg || std::exchange(loaded[fn[id].reg()], true)) continue;
    for (Value store : stores[fn[id].reg()]) need(store);
  }
  bool progress = false;
  for (Value id : instrs_safe(fn)) {
    if (needed[id]) continue;
    remove(fn, id);
    progress = true;
  }
  return progress;
}

}  // namespace lockstep::passes
