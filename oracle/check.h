// The oracle: learns from a reference run which results are legal, and holds every stage of a target to them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "oracle/target.h"
#include "oracle/verdict.h"

namespace lockstep {

struct CheckOptions {
  std::optional<Rules> rules;  // Overrides the test's and the target's.
  bool explain = false;        // Fill in a finding's listings.
  bool investigate = true;     // Narrow a finding down to its `rewrite`. Off for a target that checks to do that.
  bool must_compile = false;   // A program that the target refuses is a finding, and not unsupported.
  bool surveys = false;  // Fill in the verdict's `thoroughness`. A weak pass on made-up inputs is then inconclusive.
  // Stages of other names are compiled but not run, and the check ends once one of this name is wrong. For a reducer,
  // which then confirms with a full check. Nothing is investigated.
  std::string_view only_stage;
  std::vector<const Target*> judges;              // Independent executors, asked before an outside compiler is blamed.
  uint64_t step_limit = RunOptions().step_limit;  // For the reference run. A stage's limit follows from its steps.
  std::function<void(std::string_view stage)> on_entering;
  std::function<void(std::string_view stage)> on_stage;  // Each that changed something.
  std::function<void(std::string_view rule)> on_rule;
};

// A test whose reference run is undefined, or that leaves no written word to check, is inconclusive.
Verdict check(const Test& test, const Target& target, const CheckOptions& options = {});

enum class Executor : uint8_t { ir, eu };

struct Execution {
  Verdict verdict;
  std::vector<Bytes> buffers;  // As the last command left them.
};

// One plain run, checked against the file's own expectations if it has any.
Execution execute(const Test& test, Executor executor, const Plants& plants = {}, Trace* trace = nullptr);
// The same on a target that has a single stage, such as a Vulkan device.
Execution execute(const Test& test, const Target& device, Trace* trace = nullptr);

}  // namespace lockstep
