// Shrinks a test while `check` keeps giving the same kind, pass and rule. Each candidate is validated and gets a
// reference run of its own, so a reduction cannot drift into undefined behaviour. Candidates run in worker processes.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "fuzz/reduce/goal.h"

namespace lockstep::reduce {

struct Reduction {
  Test test;  // Without expected values, which described the original, but for one that the finding rests on.
  uint64_t trials = 0;
  bool finished = false;      // No step helps any more; otherwise the deadline came first.
  uint64_t improvements = 0;  // How often `test` has changed.
};

using ProgressListener = std::function<void(const Reduction& so_far, std::string_view step)>;

// What the result's file holds of a program. The IR's form can also ask for a kernel's SPIR-V to be written afresh.
enum class Holder : uint8_t { any, spirv, ir };

struct ReduceOptions {
  unsigned jobs = 1;
  Holder holder = Holder::any;
  Condition condition;
};

// The result does not depend on the number of jobs, nor on time unless the deadline cuts it short. It is unsupported
// if the finding rests on expected pixels, or on a comparison of two buffers.
Result<Reduction> reduce(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline = {},
                         const ProgressListener& on_progress = {}, const ReduceOptions& options = {});

}  // namespace lockstep::reduce
