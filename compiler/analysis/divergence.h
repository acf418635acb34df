// Which values may differ between the lanes of a subgroup, and where lanes may part. It works on SSA and on registers.
//
// A value that is not divergent is the same in all lanes that execute its definition together, and at each use it is
// the one that the definition computed last. So one scalar register can hold it.
#pragma once

#include "compiler/bugs.h"
#include "compiler/ir/ir.h"

namespace lockstep::analysis {

class Divergence {
 public:
  explicit Divergence(const ir::Function& fn, const Plants& plants = {});

  // A value that was made after the analysis counts as divergent.
  bool divergent(ir::Value id) const { return !values_.contains(id) || values_[id]; }
  bool divergent(ir::Reg reg) const { return regs_[reg]; }
  // Lanes that enter together may take different arms, or different jumps that belong to the node.
  bool divergent(ir::Node node) const { return nodes_[node]; }
  // Whether it is inside a divergent node. Lanes that have returned do not count.
  bool divergent(ir::Block block) const { return blocks_[block]; }

 private:
  void visit(const ir::Function& fn, ir::Value id);
  void visit_jump(const ir::Function& fn, ir::Block block);
  void visit_late_uses(const ir::Function& fn, ir::Value id);
  bool differs(const ir::Function& fn, ir::Value id) const;
  bool any_source_differs(const ir::Function& fn, ir::Value id) const;
  void mark(uint8_t& flag);

  Arena<ir::Value, uint8_t> values_;
  Arena<ir::Reg, uint8_t> regs_;
  Arena<ir::Node, uint8_t> nodes_;
  Arena<ir::Block, uint8_t> blocks_;
  Arena<ir::Block, ir::Node> cycles_;  // The innermost divergent loop or region around each block.
  Arena<ir::Reg, uint8_t> counters_;   // Each lane that loads one has executed its latest store.
  bool minds_late_uses_;
  bool changed_ = true;
};

}  // namespace lockstep::analysis
