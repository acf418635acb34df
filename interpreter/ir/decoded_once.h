// Plain runs of one module on several inputs, which share its decoding.
#pragma once

#include <memory>

#include "interpreter/ir/interpreter.h"

namespace lockstep::interpreter {

class DecodedOnce {
 public:
  // As `interpreter::run`. The module must not change between calls.
  Outcome run(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options);

 private:
  struct Decoded;
  std::shared_ptr<Decoded> decoded_;
};

}  // namespace lockstep::interpreter
