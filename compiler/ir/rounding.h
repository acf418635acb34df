#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

#include <array>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// Sets the host's rounding mode for a scope. Call the arithmetic through a pointer, so that it cannot move out.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) : changed_(rounding > Rounding::nearest_even) {
    if (changed_) set(rounding);
  }
  ~RoundingScope() {
    if (changed_) set(Rounding::nearest_even);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  static void set(Rounding rounding) {
    const auto index = static_cast<size_t>(rounding) - static_cast<size_t>(Rounding::nearest_even);
#ifdef __x86_64__  // `fesetround` also sets the x87 unit, which takes far longer and which nothing here uses.
    static constexpr std::array modes{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_UP, _MM_ROUND_DOWN};
    _mm_setcsr(_MM_MASK_MASK | modes[index]);
#else
    static constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
    std::fesetround(modes[index]);
#endif
  }

  bool changed_;
};

}  // namespace lockstep::ir
