// The choices that a campaign varies from test to test and a reproducer records. Only `robustness` may change a result.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/robustness.h"
#include "support/random.h"
#include "support/result.h"

namespace lockstep {

// Operations that are lowered early, so that the optimizer sees the pieces. With its switch off an operation reaches
// the back end whole, or is lowered after the optimizer if Gen9 has no instruction for it.
// clang-format off
#define LOCKSTEP_LOWERING_SWITCHES(X)                                                                      \
  X(drcp) X(dsqrt) X(drsq) X(dtrunc) X(dfloor) X(dceil) X(dfract) X(dround_even) X(dmod) X(dabs) X(dneg)   \
  X(int64) X(bitfield)
// clang-format on

enum class Lower : uint8_t {
#define LOCKSTEP_ENUMERATOR(name) name,
  LOCKSTEP_LOWERING_SWITCHES(LOCKSTEP_ENUMERATOR)
#undef LOCKSTEP_ENUMERATOR
      count
};

struct CompileOptions {
  // The optimizations to run, in order, between the lowering passes that the back end needs; empty for the standard
  // pipeline. The single name "none" runs no optimization.
  std::vector<std::string> passes;
  uint32_t lowerings = (1U << static_cast<unsigned>(Lower::count)) - 1;  // A bit for each `Lower`.
  uint32_t simd = 0;                                                     // 8, 16 or 32; 0 lets the back end choose.
  uint32_t registers = 128;                                              // What the allocator may use.
  bool compact = true;                                                   // Use 8-byte encodings where they exist.
  std::vector<std::string> skipped;  // Optimizations, back-end passes and algebraic rules that do not run.
  Robustness robustness;             // That the test asks of a device.

  bool lowers(Lower what) const { return (lowerings >> static_cast<unsigned>(what)) & 1; }
  bool operator==(const CompileOptions&) const = default;
};

// One line of KEY=VALUE words, leaving out the defaults.
std::string to_string(const CompileOptions& options);
Result<CompileOptions> parse_compile_options(std::string_view text);

CompileOptions random_compile_options(Random& random);

}  // namespace lockstep
