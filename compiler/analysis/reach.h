// How far back in an order of blocks control can get. Nothing that a block does is seen before that point, so a search
// for its effects may stop there.
#pragma once

#include <cstdint>
#include <vector>

namespace lockstep::analysis {

// For each of the blocks 0 to `count` - 1, the lowest that it reaches, itself included.
template <class ForEachPredecessor>
std::vector<uint32_t> earliest_reachable(uint32_t count, ForEachPredecessor for_each_predecessor) {
  std::vector<uint32_t> earliest(count, count), pending;
  for (uint32_t target = 0; target < count; ++target) {
    const auto reach = [&](uint32_t block) {
      if (earliest[block] != count) return;
      earliest[block] = target;
      pending.push_back(block);
    };
    reach(target);
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      for_each_predecessor(block, reach);
    }
  }
  return earliest;
}

}  // namespace lockstep::analysis
