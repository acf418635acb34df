// Runs an EU kernel, as instructions or as machine code. docs/internals/simulator.md says what is exact and what is a
// model.
#pragma once

#include <memory>

#include "compiler/eu/kernel.h"
#include "interpreter/launch.h"
#include "interpreter/memory.h"

namespace lockstep::simulator {

// Runs one dispatch. Instructions must have passed `eu::validate`; a binary is decoded and validated here, and one that
// fails is `Status::undefined`.
Outcome run(const eu::Kernel& kernel, const Launch& launch, Memory& memory, const RunOptions& options);

struct Executable;

// Runs of one kernel on several inputs, which share the plan of its steps.
class PlannedOnce {
 public:
  // `code` is the kernel's own, or if it has a binary, what `load` (decoder.h) made of that. It must not change or move
  // between calls.
  Outcome run(const eu::Kernel& kernel, std::span<const eu::Inst> code, const Launch& launch, Memory& memory,
              const RunOptions& options);

 private:
  std::shared_ptr<const Executable> fastest_;
};

}  // namespace lockstep::simulator
