// A script run on the interpreter with tracking. The reference run is one; blame makes more.
#pragma once

#include <span>
#include <vector>

#include "oracle/reference/reference.h"
#include "oracle/test/script.h"

namespace lockstep {

// Each program's own module with its subgroup size pinned.
class ReferenceModules {
 public:
  explicit ReferenceModules(const Test& test);
  ReferenceModules(const ReferenceModules&) = delete;
  ReferenceModules& operator=(const ReferenceModules&) = delete;
  const std::vector<const ir::Module*>& all() const { return modules_; }
  const ir::Module& operator()(uint32_t program) const { return *modules_[program]; }

 private:
  std::vector<ir::Module> copies_;
  std::vector<const ir::Module*> modules_;
};

struct TrackedRun {
  Reference reference;
  std::optional<FailedExpect> failed;
  std::vector<std::vector<bool>> free_bytes;  // For each buffer, where any value is legal.
};

TrackedRun run_tracked(const Test& test, const Script& script, std::span<const ir::Module* const> modules,
                       const ReferenceOptions& options);

}  // namespace lockstep
