#pragma once

#include <cfenv>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// Sets the host's rounding mode for a scope. Call the arithmetic through a pointer, so that it cannot move out.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) : changed_(rounding > Rounding::nearest_even) {
    if (!changed_) return;
    std::fesetround(rounding == Rounding::toward_zero ? FE_TOWARDZERO
                    : rounding == Rounding::up        ? FE_UPWARD
                                                      : FE_DOWNWARD);
  }
  ~RoundingScope() {
    if (changed_) std::fesetround(FE_TONEAREST);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  bool changed_;
};

}  // namespace lockstep::ir
