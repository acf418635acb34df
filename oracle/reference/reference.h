// The reference run of a whole test.
#pragma once

#include <cstdint>
#include <vector>

#include "interpreter/dialect.h"
#include "interpreter/ir/expectation.h"
#include "oracle/test/test.h"

namespace lockstep {

struct ReferenceOptions {
  Rules rules = Rules::ieee;
  uint64_t step_limit = RunOptions().step_limit;
  bool measure_live_share = false;
  Dialect dialect;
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
};

Reference run_reference(const Test& test, const ReferenceOptions& options = {});

// Replaces the test's own checks with the words that Vulkan fixes exactly, as 32-bit integers. For a test under
// OpenCL's rules, those that they fix.
void record_expectations(Test& test);

}  // namespace lockstep
