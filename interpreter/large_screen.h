// The race screen of a large buffer. Whole marks take twice the buffer's size, so it keeps them only for the blocks
// that the current workgroup has reached. Of an earlier workgroup, only the kinds of its accesses matter.
#pragma once

#include <array>

#include "interpreter/race_screen.h"
#include "support/zeroed.h"

namespace lockstep {

class LargeScreen {
 public:
  static constexpr size_t least_cells = size_t{1} << 18;  // Below this, a `RaceScreen` is quicker.

  void cover(size_t cells) { blocks_.resize(std::max(blocks_.size(), cells / block_cells + 1)); }
  bool is_in_use() const { return !blocks_.empty(); }

  // Whether the access, or an earlier one to this cell, may race.
  bool suspect(size_t cell, uint32_t agent, RaceScreen::Kind kind, RaceScreen::Clock clock) {
    if (clock.workgroup != workgroup_) begin_workgroup(clock);
    Block& block = blocks_[cell / block_cells];
    if (block.open == 0) open(block, cell / block_cells);
    return RaceScreen::Cells{open_[block.open - 1].marks.data()}.suspect(cell % block_cells, agent, kind, clock);
  }

 private:
  static constexpr size_t block_cells = 32;

  struct Block {
    uint32_t time;  // Of the last workgroup that reached it.
    uint32_t open;  // One more than its place in `open_`, or 0.
    std::array<uint8_t, block_cells> kinds;
  };
  struct OpenBlock {
    size_t index;
    std::array<RaceScreen::Mark, block_cells> marks;
  };

  void open(Block& block, size_t index) {
    OpenBlock& opened = open_.emplace_back(OpenBlock{index, {}});
    for (size_t i = 0; i < block_cells; ++i) {
      if (block.kinds[i] != 0) opened.marks[i] = {block.time, 0, 0, block.kinds[i]};
    }
    block.open = static_cast<uint32_t>(open_.size());
  }

  // Marks from before a dispatch's start count for nothing, and are dropped here.
  void begin_workgroup(RaceScreen::Clock clock) {
    for (const auto& [index, marks] : open_) {
      blocks_[index] = {workgroup_, 0, {}};
      for (size_t i = 0; i < block_cells; ++i)
        blocks_[index].kinds[i] = marks[i].time >= start_ ? marks[i].in_dispatch : 0;
    }
    open_.clear();
    start_ = clock.start;
    workgroup_ = clock.workgroup;
  }

  ZeroedVector<Block> blocks_;
  std::vector<OpenBlock> open_;
  uint32_t start_ = 0, workgroup_ = 0;  // Of the workgroup that opened them.
};

}  // namespace lockstep
