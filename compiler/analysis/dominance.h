// The dominator tree of the reachable blocks, and its frontiers.
#pragma once

#include <span>
#include <vector>

#include "compiler/analysis/cfg.h"

namespace lockstep::analysis {

class Dominance {
 public:
  Dominance(const ir::Function& fn, const Cfg& cfg) : Dominance(fn.blocks.size(), cfg) {}
  Dominance(uint32_t blocks, const Cfg& cfg);

  ir::Block parent(ir::Block block) const { return tree_[block].parent; }  // None for the entry.
  std::span<const ir::Block> children(ir::Block block) const { return children_[block]; }
  std::span<const ir::Block> frontier(ir::Block block) const { return frontiers_[block]; }

  // A block dominates itself. False if either is unreachable.
  bool dominates(ir::Block a, ir::Block b) const { return tree_[b].index - tree_[a].index < tree_[a].size; }
  // The lowest block that dominates both. `a` may be none, which gives `b`.
  ir::Block common(ir::Block a, ir::Block b) const;

  // Each block directly ahead of all that it dominates.
  const std::vector<ir::Block>& preorder() const { return preorder_; }
  uint32_t preorder_index(ir::Block block) const { return tree_[block].index; }  // From 1.

 private:
  struct Entry {
    ir::Block parent = ir::Block::none;
    uint32_t index = 0, size = 0;  // Of the subtree, in preorder.
  };

  void find_parents(const Cfg& cfg);
  void number(const Cfg& cfg);
  void find_frontiers(const Cfg& cfg);

  Arena<ir::Block, Entry> tree_;
  Lists<ir::Block, ir::Block> children_, frontiers_;
  std::vector<ir::Block> preorder_;
};

}  // namespace lockstep::analysis
