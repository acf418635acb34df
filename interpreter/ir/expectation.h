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
  std::vector<bool> exact;  // Whether each byte must equal that of `bytes`.
  std::vector<Range> ranges;

  // For up to 8 bytes, 0xFF in the place of each that is exact.
  uint64_t exact_mask(size_t offset, unsigned size) const {
    uint64_t mask = 0;
    for (unsigned i = 0; i < size; ++i) mask |= uint64_t{exact[offset + i] ? 0xFFU : 0} << 8 * i;
    return mask;
  }
};

}  // namespace lockstep::interpreter
