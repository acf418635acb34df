// Makes every lane run to the end of the function, where one return gives the result, if there is one.
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

bool lower_returns(ir::Function& fn, const PassContext& ctx) {
  if (!has_early_exits(fn)) return false;
  Surgery surgery(ctx.module, fn);
  remove_early_exits(surgery, ctx.plants);
  surgery.close();
  return true;
}

}  // namespace lockstep::passes
