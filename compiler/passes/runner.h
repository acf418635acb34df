// Runs passes one after another on a module, and keeps the books between them.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/passes/registry.h"

namespace lockstep::passes {

class Runner {
 public:
  Runner(ir::Module& module, const CompileOptions& options, const Plants& plants, Observer& observer);

  // Whether the pass changed anything. Once the observer has stopped the runner, nothing more runs.
  bool run(std::string_view name);
  bool run(std::initializer_list<std::string_view> names);  // Whether any did.
  bool require(std::string_view name);                      // Even if the options skip it.
  bool stopped() const { return stopped_; }

  // Makes sure that each pass which reports no progress has made none. That costs as much as most passes do.
  void audit();

 private:
  bool apply(const Pass& pass);
  void collect_garbage();

  ir::Module& module_;
  const CompileOptions& options_;
  const Plants& plants_;
  Observer& observer_;
  analysis::Analyses analyses_;      // Of the entry point.
  uint32_t version_ = 1;             // Counts changes.
  std::vector<uint32_t> fruitless_;  // For each pass, the version in which it last found nothing to do.
  uint32_t compacted_size_;
  std::optional<uint64_t> hash_;
  bool stopped_ = false;
};

}  // namespace lockstep::passes
