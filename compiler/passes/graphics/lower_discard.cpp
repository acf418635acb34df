// In the entry point, turns a discard into a demote and a return, and then the return into control flow.
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

bool lower_discard(Function& fn, const PassContext& ctx) {
  if (&fn != &ctx.module.main()) return false;
  std::vector<Value> discards;
  for (Value id : instrs(fn)) {
    if (fn.op(id) == Op::discard) discards.push_back(id);
  }
  for (Value id : discards) {
    fn[id].op = Op::demote;
    // A jump must end its arm. The code that follows stays for a later pass to delete.
    Builder builder(ctx.module, fn, after(fn, id));
    builder.jump_if(builder.boolean(true), Op::jump_return);
  }
  if (discards.empty()) return false;
  lower_returns(fn, ctx);
  return true;
}

}  // namespace lockstep::passes
