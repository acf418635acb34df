// What a pass is given. A pass is one function in one file that returns whether it changed anything.
#pragma once

#include "compiler/analysis/analyses.h"
#include "compiler/passes/pipeline.h"

namespace lockstep::passes {

struct PassContext {
  ir::Module& module;
  const CompileOptions& options;
  const Plants& plants;
  Observer& observer;
  // Of the function that a function pass is working on, computed on demand. The runner invalidates them after a
  // change; a pass that asks again after its own edits invalidates them itself.
  analysis::Analyses& analyses;

  bool planted(Bug bug) const { return plants.planted(bug); }
};

using FunctionPass = bool (*)(ir::Function&, const PassContext&);
using ModulePass = bool (*)(ir::Module&, const PassContext&);

}  // namespace lockstep::passes
