// How often a loop goes round, where constants decide that.
#pragma once

#include <optional>
#include <vector>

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

// The first exit that is sure to be taken, if that is within `max_rounds`. Other exits may be taken sooner.
std::optional<TripCount> find_trip_count(const ir::Module& module, const ir::Function& fn, ir::Node loop,
                                         uint32_t max_rounds);

}  // namespace lockstep::analysis
