#pragma once

#include <array>

#include "interpreter/tracking/float_sets.h"

namespace lockstep::interpreter {

// The values of a set at which an operation that is monotonic on each side of zero takes its extremes.
struct Samples {
  std::array<uint64_t, 5> values{};
  unsigned count = 0;

  explicit Samples(uint64_t only) { add(only); }
  Samples(const FloatSet& set, unsigned bits) {
    if (has_interval(set)) add(ir::from_double(set.low, bits));
    if (set.low < set.high) add(ir::from_double(set.high, bits));
    if (set.plus_zero) add(0);
    if (set.minus_zero) add(sign_bit(bits));
    if (set.nan) add(low_mask(bits));
  }
  void add(uint64_t value) { values[count++] = value; }
  const uint64_t* begin() const { return values.data(); }
  const uint64_t* end() const { return values.data() + count; }
};

}  // namespace lockstep::interpreter
