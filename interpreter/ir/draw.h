// Draws whose shaders run on the interpreter.
#pragma once

#include "interpreter/graphics/pipeline.h"
#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

// One shader of a draw. Throws `StopRun`.
class InterpretedShader {
 public:
  InterpretedShader(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options,
                    std::span<Observer* const> observers = {})
      : code_(decode(without_macros(module, expanded_), launch, memory, !observers.empty())),
        machine_(code_, launch, memory, options, observers) {}

  void operator()(const graphics::Batch& batch, graphics::Outputs& outputs) { machine_.run(batch, outputs); }
  uint64_t steps() const { return machine_.steps(); }
  bool writes_memory() const;

 private:
  ir::Module expanded_;
  Code code_;
  Machine machine_;
};

// `shader` is either of the two.
Outcome draw(const ir::Module& shader, const Launch& launch, Memory& memory, const RunOptions& options,
             std::span<Observer* const> observers);

}  // namespace lockstep::interpreter
