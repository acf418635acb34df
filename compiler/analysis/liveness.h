// Which values one invocation may still read at the edges of each block. A phi reads its source at the end of the
// predecessor and defines its result inside its own block. Constants, undefs and parameters are never live.
#pragma once

#include <algorithm>
#include <span>

#include "compiler/analysis/cfg.h"
#include "compiler/analysis/uses.h"

namespace lockstep::analysis {

class Liveness {
 public:
  Liveness(const ir::Function& fn, const Cfg& cfg, const Uses& uses);

  // Sorted by id.
  std::span<const ir::Value> live_in(ir::Block block) const { return in_[block]; }
  std::span<const ir::Value> live_out(ir::Block block) const { return out_[block]; }

  bool is_live_in(ir::Value id, ir::Block block) const { return holds(live_in(block), id); }
  bool is_live_out(ir::Value id, ir::Block block) const { return holds(live_out(block), id); }

 private:
  static bool holds(std::span<const ir::Value> values, ir::Value id) {
    return std::binary_search(values.begin(), values.end(), id);
  }

  Lists<ir::Block, ir::Value> in_, out_;
};

}  // namespace lockstep::analysis
