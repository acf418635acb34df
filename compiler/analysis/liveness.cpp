// Walks back from each use to the definition, so the cost is the size of the answer and irreducible graphs need no
// special care.
#include "compiler/analysis/liveness.h"

namespace lockstep::analysis {

using namespace ir;

Liveness::Liveness(const Function& fn, const Cfg& cfg, const Uses& uses) {
  Lists<Block, Value>::Entries in, out;
  Arena<Block, Value> last_in(fn.blocks.size()), last_out(fn.blocks.size());
  std::vector<Block> pending;
  for (Value id : fn.instrs.ids()) {
    const Block home = fn[id].block;
    if (home == Block::none) continue;
    const auto leaves = [&](Block block) {
      if (std::exchange(last_out[block], id) != id) out.emplace_back(block, id);
      pending.push_back(block);
    };
    for (Use use : uses.of(id)) {
      const Block block = block_of(fn, use);
      if (!cfg.reachable(block)) continue;
      fn.op(use.user) == Op::phi ? leaves(block) : pending.push_back(block);
    }
    while (!pending.empty()) {
      const Block block = pending.back();
      pending.pop_back();
      if (block == home || std::exchange(last_in[block], id) == id) continue;
      in.emplace_back(block, id);
      for (Block pred : cfg.predecessors(block)) leaves(pred);
    }
  }
  in_ = {fn.blocks.size(), in};
  out_ = {fn.blocks.size(), out};
}

}  // namespace lockstep::analysis
