// A cheap test that clears most runs of races. It never misses one, but it knows no instructions and may suspect
// accesses that are in order, so a run that it suspects is made again under the exact detector.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace lockstep {

class RaceScreen {
 public:
  enum Kind : uint8_t { read = 1, atomic = 2, write = 4 };

  // Earlier times are ordered before later ones: all before `start`, and within a workgroup those before `barrier`.
  struct Clock {
    uint32_t start = 1, workgroup = 1, barrier = 1, now = 1;
  };

  struct Mark {     // With no initializers, so that a new vector of them is cleared at once.
    uint32_t time;  // Of the first access since the last barrier.
    uint16_t agent;
    uint8_t since_barrier, in_dispatch;
  };

  // A view of the marks, which a loop can keep in a register.
  struct Cells {
    // Whether the access, or an earlier one to this cell, may race.
    [[gnu::always_inline]] bool suspect(size_t cell, uint32_t agent, Kind kind, Clock clock) const {
      Mark& mark = marks[cell];
      if (mark.time < clock.start) {
        mark = {clock.now, static_cast<uint16_t>(agent), kind, kind};
        return false;
      }
      if (mark.time < clock.barrier) {
        const unsigned others = mark.time < clock.workgroup ? several : 0;
        mark = {clock.now, static_cast<uint16_t>(agent), kind, static_cast<uint8_t>(mark.in_dispatch | others)};
      }
      mark.since_barrier |= static_cast<uint8_t>(kind | (mark.agent != agent ? several : 0));
      mark.in_dispatch |= kind;
      return clashes(std::max(mark.since_barrier, mark.in_dispatch));
    }

    Mark* marks;
  };

  void cover(size_t cells) {
    if (marks_.size() < cells) marks_.resize(cells);
  }
  Cells cells() { return {marks_.data()}; }

 private:
  static constexpr unsigned several = 8;  // Beside the kinds: by more than one agent, or workgroup.

  // Several may all read, or all use atomics.
  static bool clashes(unsigned kinds) { return kinds > (several | atomic); }

  std::vector<Mark> marks_;
};

}  // namespace lockstep
