// The reference run of a whole test.
#pragma once

#include <cstdint>
#include <vector>

#include "interpreter/dialect.h"
#include "interpreter/ir/expectation.h"
#include "interpreter/tracking/footprint.h"
#include "oracle/test/test.h"

namespace lockstep {

namespace interpreter {
class Observer;
}  // namespace interpreter

struct ReferenceOptions {
  Rules rules = Rules::ieee;
  uint64_t step_limit = RunOptions().step_limit;
  bool measure_live_share = false;
  Dialect dialect;
  bool surveys = false;                       // Fill in `footprints` and `decided_words`.
  interpreter::Observer* observer = nullptr;  // Sees each step before the tracker can stop at it.
};

struct Reference {
  Outcome outcome;
  std::vector<Bytes> buffers;                          // One legal result.
  std::vector<interpreter::Expectation> expectations;  // For each buffer, if the outcome is ok.
  std::vector<bool> is_written;                        // For each buffer, likewise.
  std::vector<std::string> warnings;
  uint32_t written_words = 0;  // 32-bit words that a shader wrote,
  uint32_t checked_words = 0;  // and those of them that are not undefined.
  double live_share = 0;       // Of executed instructions, those that reach a checked word.
  uint32_t decided_words = 0;  // Checked words with so few legal values that a wrong one would be noticed.
  std::vector<interpreter::Footprint> footprints;  // For each program.
};

Reference run_reference(const Test& test, const ReferenceOptions& options = {});

// Replaces the test's own checks with the words that Vulkan fixes exactly, as 32-bit integers. For a test under
// OpenCL's rules, those that they fix.
void record_expectations(Test& test);

}  // namespace lockstep
