// Shrinks a test while `check` keeps giving the same kind and blame. Each candidate is validated and gets a reference
// run of its own, so a reduction cannot drift into undefined behaviour. Candidates run in a worker process.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "fuzz/checker.h"

namespace lockstep::reduce {

struct Reduction {
  Test test;  // Without expected values, which described the original.
  uint64_t trials = 0;
  bool finished = false;  // No step helps any more; otherwise the deadline came first.
};

using ProgressListener = std::function<void(const Reduction& so_far, std::string_view step)>;

// The result depends on the arguments alone, unless the deadline cuts it short. It is unsupported if only the file's
// own expected values show the finding, since any change to the code would fail those.
Result<Reduction> reduce(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline = {},
                         const ProgressListener& on_progress = {});

}  // namespace lockstep::reduce
