// The legal contents of a buffer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/bits.h"

namespace lockstep::interpreter {

// A set of floats. The interval's ends are values of the format and may be infinite; it is empty if `low > high`. It
// never decides about a zero: the two flags do.
struct FloatSet {
  double low = 1, high = 0;
  bool nan = false, plus_zero = false, minus_zero = false;
  bool ends_only = false;  // Nothing between `low` and `high` belongs.
  bool integers = false;   // Instead, the integers from `low` to `high`: the codes that a texel may have.

  bool contains(uint64_t value, unsigned bits) const;
  std::string to_string() const;
};

struct Expectation {
  struct Range {
    uint32_t offset = 0;  // In bytes.
    unsigned bits = 0;
    FloatSet legal;
  };

  Bytes bytes;
  Bytes exact;  // 0xFF for each byte that must equal `bytes`, else 0.
  std::vector<Range> ranges;
};

}  // namespace lockstep::interpreter
