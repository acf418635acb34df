// Sets of values that can share a register, after Boissinot et al., "Revisiting Out-of-SSA Translation for
// Correctness, Code Quality, and Efficiency".
#pragma once

#include <vector>

#include "compiler/analysis/analyses.h"
#include "compiler/bugs.h"

namespace lockstep::passes {

enum class Web : uint32_t { none };

class Webs {
 public:
  // `is_copy` marks the movs of parallel copies. Adjacent phis happen at once, and so do adjacent copies of one mark.
  Webs(const ir::Function& fn, analysis::Analyses& analyses, const Arena<ir::Value, uint8_t>& is_copy,
       const Plants& plants = {});

  Web of(ir::Value id) const { return facts_.contains(id) ? facts_[id].web : Web::none; }
  uint32_t count() const { return members_.size(); }
  uint32_t position(ir::Value id) const { return facts_[id].position; }

  void unite(ir::Value a, ir::Value b);
  // Unites them unless two members that may hold different bits are ever needed at once.
  void try_to_unite(ir::Value a, ir::Value b);

 private:
  struct Facts {
    uint32_t position = 0;                 // In a preorder walk of the dominator tree.
    ir::Value original = ir::Value::none;  // What it is a copy of, at any remove.
    Web web = Web::none;
  };

  std::span<const ir::Value> members(const ir::Value& id) const;
  std::span<const ir::Value> members_near(std::span<const ir::Value> few, Web web);
  bool dominates(ir::Value a, ir::Value b) const;
  bool interfere(ir::Value earlier, ir::Value later) const;
  bool interfere(std::span<const ir::Value> a, std::span<const ir::Value> b);

  const ir::Function& fn_;
  const analysis::Dominance& dominance_;
  const analysis::Uses& uses_;
  const analysis::Liveness& liveness_;
  bool misses_branches_;  // For `Bug::interference_misses_if`.
  Arena<ir::Value, Facts> facts_;
  Arena<Web, std::vector<ir::Value>> members_;  // Sorted by position.
  std::array<std::vector<ir::Value>, 2> dominating_;
  std::optional<analysis::Lists<ir::Value, ir::Block>> live_blocks_;  // Where each is live on entry.
  std::vector<ir::Value> near_;
};

}  // namespace lockstep::passes
