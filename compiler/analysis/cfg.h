// The control-flow graph that the tree and its jumps describe.
#pragma once

#include <span>
#include <vector>

#include "compiler/analysis/lists.h"
#include "compiler/ir/ir.h"

namespace lockstep::analysis {

class Cfg {
 public:
  explicit Cfg(const ir::Function& fn);
  // Of any graph whose blocks are below `size`. No list of successors has repeats.
  Cfg(uint32_t size, ir::Block entry, const Lists<ir::Block, ir::Block>& successors);

  // Edges leave reachable blocks only, so an unreachable block has none and is nobody's predecessor.
  std::span<const ir::Block> successors(ir::Block block) const { return successors_[block]; }
  std::span<const ir::Block> predecessors(ir::Block block) const { return predecessors_[block]; }
  bool reachable(ir::Block block) const { return position_[block] != 0; }

  // The reachable blocks in reverse postorder, in which a definition precedes every use but a phi's. Source order
  // does not promise that: a region's arms may stand in any order.
  const std::vector<ir::Block>& order() const { return order_; }
  uint32_t position(ir::Block block) const { return position_[block]; }  // In `order`, from 1.

 private:
  template <class AppendSuccessors>
  void search(ir::Block entry, AppendSuccessors append);

  Lists<ir::Block, ir::Block> successors_, predecessors_;
  std::vector<ir::Block> order_;
  Arena<ir::Block, uint32_t> position_;
};

}  // namespace lockstep::analysis
