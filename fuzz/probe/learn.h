// Finds out what a tool does not take, by giving it tests. The same tool always gets the same ones.
#pragma once

#include "fuzz/checker.h"
#include "fuzz/probe/tool_profile.h"

namespace lockstep {

struct Learned {
  ToolProfile profile;
  uint64_t probes = 0;
  bool is_complete = true;  // False: the tool hung or the user interrupted, so that another attempt may learn more.
};

// `policy` has what is known without probes.
Learned learn_profile(const Checker& checker, const GeneratorPolicy& policy, unsigned jobs);

}  // namespace lockstep
