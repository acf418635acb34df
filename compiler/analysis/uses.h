// Who reads each value, as of the moment it is computed. A branch's condition and a phi's sources are uses like any
// other, and so are those in unreachable blocks.
#pragma once

#include <span>

#include "compiler/analysis/lists.h"
#include "compiler/ir/ir.h"

namespace lockstep::analysis {

struct Use {
  ir::Value user = ir::Value::none;
  uint32_t index = 0;  // Which of its sources.
};

class Uses {
 public:
  explicit Uses(const ir::Function& fn);

  std::span<const Use> of(ir::Value id) const { return uses_[id]; }  // Empty for a value that was made later.
  size_t count(ir::Value id) const { return of(id).size(); }

 private:
  Lists<ir::Value, Use> uses_;
};

// Where the value has to be available: for a phi, at the end of the predecessor.
inline ir::Block block_of(const ir::Function& fn, Use use) {
  return fn.op(use.user) == ir::Op::phi ? fn.src(use.user, use.index).pred() : fn[use.user].block;
}

}  // namespace lockstep::analysis
