// The way back from a module to what its author wrote, for messages.
#pragma once

#include <cstdint>
#include <string>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// In a module that has one, `Instr::line` is a key that only the map understands.
class SourceMap {
 public:
  struct Place {
    std::string file;
    uint32_t line = 0;       // 0: there is no telling, and `file` is all that is known.
    bool is_in_test = true;  // And not in a file that the test includes, or that debug information names.
  };

  virtual ~SourceMap() = default;
  virtual Place place(uint32_t key) const = 0;
  // What the instruction works on, such as "tile[i + 1]" or "x / params.count". Empty if none of it has a name.
  virtual std::string subject(uint32_t key) const = 0;
  // The scalar that holds this byte of a buffer or of shared memory, such as "lights[2].color.x". Likewise empty.
  virtual std::string scalar_at(const Module& module, Variable variable, uint64_t offset) const = 0;
};

}  // namespace lockstep::ir
