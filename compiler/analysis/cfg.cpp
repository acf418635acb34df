#include "compiler/analysis/cfg.h"

#include <algorithm>

#include "compiler/ir/query.h"

namespace lockstep::analysis {

using namespace ir;

template <class AppendSuccessors>
void Cfg::search(Block entry, AppendSuccessors append) {
  const uint32_t size = position_.size();
  struct Frame {
    Block block;
    size_t first_pending;
  };
  Lists<Block, Block>::Entries edges;
  std::vector<Frame> stack;
  std::vector<Block> pending, targets;
  edges.reserve(2 * size_t{size});
  order_.reserve(size);

  const auto enter = [&](Block block) {
    position_[block] = 1;
    stack.push_back({block, pending.size()});
    targets.clear();
    append(block, targets);
    for (Block target : targets) {
      edges.emplace_back(block, target);
      pending.push_back(target);
    }
  };
  enter(entry);
  while (!stack.empty()) {
    if (pending.size() == stack.back().first_pending) {
      order_.push_back(stack.back().block);
      stack.pop_back();
      continue;
    }
    const Block next = pending.back();
    pending.pop_back();
    if (!reachable(next)) enter(next);
  }
  std::reverse(order_.begin(), order_.end());
  for (uint32_t i = 0; i < order_.size(); ++i) position_[order_[i]] = i + 1;

  successors_ = {size, edges};
  for (auto& edge : edges) std::swap(edge.first, edge.second);
  predecessors_ = {size, edges};
}

Cfg::Cfg(const Function& fn) : position_(fn.blocks.size()) {
  search(first_block(fn), [&](Block block, std::vector<Block>& targets) { append_successors(fn, block, targets); });
}

Cfg::Cfg(uint32_t size, Block entry, const Lists<Block, Block>& successors) : position_(size) {
  search(entry, [&](Block block, std::vector<Block>& targets) {
    targets.assign(successors[block].begin(), successors[block].end());
  });
}

}  // namespace lockstep::analysis
