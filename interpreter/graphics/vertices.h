// The outputs of all the vertices of a draw. Only a slot that the shader has takes room.
#pragma once

#include <span>

#include "interpreter/graphics/batch.h"

namespace lockstep::graphics {

class Vertices {
 public:
  explicit Vertices(uint32_t count) : count_(count) {}

  uint32_t size() const { return count_; }

  void take(uint32_t first, uint32_t lanes, const Outputs& outputs) {
    for (uint32_t slot = 0; slot < ir::Slots::count; ++slot) {
      if (!outputs.has(slot)) continue;
      columns_[slot].resize(count_, undefined);
      for (uint32_t lane = 0; lane < lanes; ++lane) columns_[slot][first + lane] = outputs.at(slot, lane);
    }
  }

  bool has(uint32_t slot) const { return !columns_[slot].empty(); }
  const Known& at(uint32_t vertex, uint32_t slot) const {
    was_read_[slot] = true;
    return has(slot) ? columns_[slot][vertex] : undefined;
  }
  bool was_read(uint32_t slot) const { return was_read_[slot]; }

 private:
  static constexpr Known undefined{0, Doubt::undefined};

  uint32_t count_;
  std::array<std::vector<Known>, ir::Slots::count> columns_;
  mutable std::array<bool, ir::Slots::count> was_read_{};
};

struct Vertex {
  const Known& operator[](uint32_t slot) const { return all->at(index, slot); }
  const Known& position(uint32_t axis) const { return (*this)[ir::Slots::position + axis]; }

  const Vertices* all;
  uint32_t index;
};

}  // namespace lockstep::graphics
