// The invocations that a shader runs together, and what it makes of them.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "compiler/ir/graphics.h"
#include "interpreter/graphics/known.h"

namespace lockstep::graphics {

using Offset = std::array<Known, 2>;  // From a pixel's centre.

using Row = std::array<uint32_t, ir::batch_lanes>;  // The bits of one value in each lane.

class Batch {
 public:
  virtual ~Batch() = default;
  virtual Known input(uint32_t lane, uint32_t slot, ir::Interpolation how, const Offset* offset) const = 0;
  virtual Known system_value(uint32_t lane, ir::Op op, unsigned component) const = 0;

  // The same for all lanes at once, where that is quicker and no value is in doubt. Otherwise false.
  virtual bool exact_inputs(uint32_t /*slot*/, ir::Interpolation /*how*/, Row& /*row*/) const { return false; }
  virtual bool exact_system_values(ir::Op /*op*/, unsigned /*component*/, Row& /*row*/) const { return false; }

  uint32_t lanes = 0;
  uint64_t helpers = 0;
  Ledger* ledger = nullptr;
};

class Outputs {
 public:
  Known at(uint32_t slot, uint32_t lane) const {
    if (!has(slot)) return {0, Doubt::undefined};
    return is_exact(slot) ? Known{bits(slot)[lane]} : columns_[slot]->doubtful[lane];
  }
  void set(uint32_t slot, uint32_t lane, const Known& value) {
    Column& column = made(slot);
    if (!value.is_exact() && column.doubtful.empty()) {
      for (const uint32_t exact : column.bits) column.doubtful.push_back({exact});
    }
    column.bits[lane] = value.bits;
    if (!column.doubtful.empty()) column.doubtful[lane] = value;
  }
  Row& exact_row(uint32_t slot) {  // To write to. No lane of it is in doubt any more.
    made(slot).doubtful.clear();
    return columns_[slot]->bits;
  }
  void set_exact(uint32_t slot, const uint32_t* lanes) { std::copy_n(lanes, ir::batch_lanes, exact_row(slot).begin()); }

  bool has(uint32_t slot) const { return columns_[slot] != nullptr; }  // Whether the shader has such an output.
  bool is_exact(uint32_t slot) const { return has(slot) && columns_[slot]->doubtful.empty(); }  // In every lane.
  const Row& bits(uint32_t slot) const { return has(slot) ? columns_[slot]->bits : zeros; }

  uint64_t discarded = 0;

 private:
  struct Column {
    Row bits{};
    std::vector<Known> doubtful;  // All lanes again, unless all are exact.
  };
  static constexpr Row zeros{};

  Column& made(uint32_t slot) {
    if (!has(slot)) columns_[slot] = std::make_unique<Column>();
    return *columns_[slot];
  }

  std::array<std::unique_ptr<Column>, ir::Slots::count> columns_;
};

}  // namespace lockstep::graphics
