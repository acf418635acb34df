// The analyses of one function, each computed when first asked for and kept until it is invalidated.
#pragma once

#include <optional>

#include "compiler/analysis/cfg.h"
#include "compiler/analysis/dominance.h"
#include "compiler/analysis/liveness.h"
#include "compiler/analysis/uses.h"

namespace lockstep::analysis {

// What a change left as it was.
enum class Kept : uint8_t { nothing, control_flow };

class Analyses {
 public:
  explicit Analyses(const ir::Function& fn) : fn_(&fn) {}

  // A reference lasts until the next `invalidate`.
  const Cfg& cfg() { return cfg_ ? *cfg_ : cfg_.emplace(*fn_); }
  const Dominance& dominance() { return dominance_ ? *dominance_ : dominance_.emplace(*fn_, cfg()); }
  const Uses& uses() { return uses_ ? *uses_ : uses_.emplace(*fn_); }
  const Liveness& liveness() { return liveness_ ? *liveness_ : liveness_.emplace(*fn_, cfg(), uses()); }

  void invalidate(Kept kept = Kept::nothing) {
    uses_.reset();
    liveness_.reset();
    if (kept == Kept::control_flow) return;
    cfg_.reset();
    dominance_.reset();
  }

 private:
  const ir::Function* fn_;
  std::optional<Cfg> cfg_;
  std::optional<Dominance> dominance_;
  std::optional<Uses> uses_;
  std::optional<Liveness> liveness_;
};

}  // namespace lockstep::analysis
