// The rules about memory that the tracked run does not follow: which declarations may alias, and which accesses a
// fence orders. They cost a run of their own, which is made only where the code could break one.
#pragma once

#include <optional>
#include <string>

#include "oracle/target.h"
#include "oracle/test/script.h"

namespace lockstep {

struct MemoryRuleOptions {
  Rules rules = Rules::vulkan;
  uint64_t step_limit = RunOptions().step_limit;
  bool checks_fences = true;
  // A tool's output, which then stands in for that program.
  const Stage* stage = nullptr;
  uint32_t program = 0;
  bool checks_aliasing = true;
};

// The undefined behaviour, if the script has any of those kinds.
std::optional<std::string> find_broken_memory_rule(const Test& test, const Script& script,
                                                   const MemoryRuleOptions& options);

}  // namespace lockstep
