// Runs IR passes and shows each result to an observer.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace lockstep::passes {

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void entering(std::string_view /*pass*/, const ir::Module& /*module*/) {}
  // After a pass that changed something. Returning false stops the pipeline.
  virtual bool changed(std::string_view /*pass*/, const ir::Module& /*module*/) { return true; }
  virtual void rule_fired(std::string_view /*rule*/) {}
};

// Optimizes, and lowers to what the back end selects from. Returns false if the observer stopped it.
bool run_pipeline(ir::Module& module, const CompileOptions& options, const Plants& plants, Observer& observer);

// Exactly these passes, once each. The names must be among `pass_names`.
bool run_passes(ir::Module& module, std::span<const std::string> names, const CompileOptions& options,
                const Plants& plants, Observer& observer);

std::vector<std::string_view> pass_names();
std::vector<std::string_view> rule_names();  // The algebraic ones.
std::vector<std::string_view> fold_names();  // The rules of constant folding, one for each opcode.

}  // namespace lockstep::passes
