// After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
#include "compiler/analysis/dominance.h"

namespace lockstep::analysis {

using namespace ir;

Dominance::Dominance(uint32_t blocks, const Cfg& cfg) : tree_(blocks) {
  find_parents(cfg);
  number(cfg);
  find_frontiers(cfg);
}

Block Dominance::common(Block a, Block b) const {
  if (a == Block::none) return b;
  while (a != Block::none && !dominates(a, b)) a = parent(a);
  return a;
}

void Dominance::find_parents(const Cfg& cfg) {
  // A block that the current join's search has passed lies below what was found. Stopping there keeps a join with many
  // predecessors along one chain, such as the end of a loop with many breaks, from climbing that chain each time.
  Arena<Block, uint32_t> passed_by(tree_.size());
  uint32_t search = 0;
  const auto meet = [&](Block found, Block pred) {
    while (found != pred && passed_by[pred] != search) {
      Block& later = cfg.position(found) > cfg.position(pred) ? found : pred;
      passed_by[later] = search;
      later = parent(later);
    }
    return found;
  };
  const Block entry = cfg.order().front();
  for (bool changed = true; changed;) {
    changed = false;
    for (Block block : cfg.order()) {
      Block found = Block::none;
      ++search;
      for (Block pred : cfg.predecessors(block)) {
        if (pred == entry || parent(pred) != Block::none) found = found == Block::none ? pred : meet(found, pred);
      }
      changed |= std::exchange(tree_[block].parent, found) != found;
    }
  }
}

void Dominance::number(const Cfg& cfg) {
  const std::vector<Block>& order = cfg.order();
  for (size_t i = order.size(); i-- > 0;) {
    Entry& entry = tree_[order[i]];
    ++entry.size;
    if (entry.parent != Block::none) tree_[entry.parent].size += entry.size;
  }
  Arena<Block, uint32_t> next_free(tree_.size(), 1);
  Lists<Block, Block>::Entries edges;
  edges.reserve(order.size());
  preorder_.resize(order.size());
  for (Block block : order) {
    Entry& entry = tree_[block];
    entry.index = next_free[entry.parent];
    next_free[entry.parent] += entry.size;
    next_free[block] = entry.index + 1;
    preorder_[entry.index - 1] = block;
    if (entry.parent != Block::none) edges.emplace_back(entry.parent, block);
  }
  children_ = {tree_.size(), edges};
}

void Dominance::find_frontiers(const Cfg& cfg) {
  Lists<Block, Block>::Entries entries;
  Arena<Block, Block> last_added(tree_.size());
  for (Block block : cfg.order()) {
    for (Block at : cfg.predecessors(block)) {
      for (; at != parent(block) && last_added[at] != block; at = parent(at)) {
        last_added[at] = block;
        entries.emplace_back(at, block);
      }
    }
  }
  frontiers_ = {tree_.size(), entries};
}

}  // namespace lockstep::analysis
