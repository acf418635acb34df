// The invocations that a shader runs together, and what it makes of them.
#pragma once

#include <vector>

#include "compiler/ir/graphics.h"
#include "interpreter/graphics/known.h"

namespace lockstep::graphics {

using Offset = std::array<Known, 2>;  // From a pixel's centre.

class Batch {
 public:
  virtual ~Batch() = default;
  virtual Known input(uint32_t lane, uint32_t slot, ir::Interpolation how, const Offset* offset) const = 0;
  virtual Known system_value(uint32_t lane, ir::Op op, unsigned component) const = 0;

  uint32_t lanes = 0;
  uint64_t helpers = 0;
  Ledger* ledger = nullptr;
};

class Outputs {
 public:
  Known at(uint32_t slot, uint32_t lane) const { return has(slot) ? values_[slot][lane] : Known{0, Doubt::undefined}; }
  void set(uint32_t slot, uint32_t lane, const Known& value) {
    values_[slot].resize(ir::batch_lanes);
    values_[slot][lane] = value;
  }
  bool has(uint32_t slot) const { return !values_[slot].empty(); }  // Whether the shader has such an output.

  uint64_t discarded = 0;

 private:
  std::array<std::vector<Known>, ir::Slots::count> values_;  // Empty for a slot that is never written.
};

}  // namespace lockstep::graphics
