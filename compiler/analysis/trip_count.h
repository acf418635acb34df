// How often a loop goes round, where constants decide that.
#pragma once

#include <optional>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/ir/ir.h"

namespace lockstep::analysis {

struct TripCount {
  uint32_t rounds = 0;             // Every lane that is still there leaves by `exit` after this many whole rounds.
  ir::Node exit = ir::Node::none;  // An if directly in the body, ahead of any `continue`.
  bool breaks_if = false;          // The condition under which it breaks.
  // In source order, the other exits that constants decide. None is ever taken, since this one comes first. Their
  // `rounds` are the same if they would be taken later in the last round, and otherwise one more.
  std::vector<TripCount> outrun{};
};

// One serves for all the loops of a function, while that does not change.
class TripCounter {
 public:
  TripCounter(const ir::Module& module, const ir::Function& fn, const Plants& plants = {})
      : module_(module), fn_(fn), plants_(plants) {}

  // The first exit that is sure to be taken, if that is within `max_rounds`. Other exits may be taken sooner.
  std::optional<TripCount> count(ir::Node loop, uint32_t max_rounds);

 private:
  class Simulation;
  struct Memo {
    uint32_t round = 0;
    std::optional<uint64_t> value;
  };

  const ir::Module& module_;
  const ir::Function& fn_;
  Plants plants_;
  uint32_t round_ = 0;  // It runs on from loop to loop, so that the table is never cleared.
  Arena<ir::Value, Memo> memo_;
};

}  // namespace lockstep::analysis
