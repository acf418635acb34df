// The Gen9 back end: lowered IR to machine code, showing each step to an observer.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/eu/kernel.h"
#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace lockstep::eu {

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void entering(std::string_view /*pass*/) {}
  // After selection, each pass that changed something, and encoding. The simulator can run every such kernel.
  // Returning false stops the back end.
  virtual bool changed(std::string_view /*pass*/, const Kernel& /*kernel*/) { return true; }
  // A checker, such as the allocation checker, rejects what the pass did. The back end stops.
  virtual void invalid(std::string_view /*pass*/, std::string_view /*why*/) {}
};

struct Statistics {
  uint32_t instructions = 0, bytes = 0, spills = 0, fills = 0, registers = 0, simd = 0;
};

struct Compiled {
  Kernel kernel;
  Statistics statistics;
  bool finished = false;  // False if it was stopped.
};

// Takes what `passes::run_pipeline` leaves.
Result<Compiled> compile(const ir::Module& module, const CompileOptions& options, const Plants& plants,
                         Observer& observer);

std::vector<std::string_view> pass_names();
std::vector<std::string_view> optional_pass_names();              // Those that `CompileOptions::skipped` may name.
std::vector<std::string_view> rule_names(std::string_view pass);  // It may name these too. Most passes have none.

}  // namespace lockstep::eu
