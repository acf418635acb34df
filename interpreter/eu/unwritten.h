// Finds storage that a thread reads before writing it, and that reaches an output. The run is repeated with the first
// contents of some storage inverted, so there is no false alarm from garbage that is copied around or masked off.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "interpreter/launch.h"

namespace lockstep::simulator {

struct Thread;

// A range of places whose first contents are inverted. The places are numbered in this order: each general register,
// the flags, a0, the accumulator and scratch space.
struct Disturbance {
  uint32_t first = 0, end = 0;
};

void disturb(Thread& thread, Disturbance disturbance);

// Tells `options.trace` of one such place. `changes_output` repeats the run that ended in `outcome`.
void warn_of_unwritten(const Outcome& outcome, uint32_t registers, const RunOptions& options,
                       const std::function<bool(Disturbance, const RunOptions&)>& changes_output);

// The stores of a run to memory that is too large to copy.
class Journal {
 public:
  void note(uint8_t* bytes, unsigned size);  // Before they are written.
  uint64_t digest() const;                   // Of what the written places hold now.
  void undo();
  void redo();

 private:
  struct Store {
    uint8_t* bytes;
    unsigned size;
    uint64_t other_value;
    void swap();
  };
  std::vector<Store> stores_;
};

}  // namespace lockstep::simulator
