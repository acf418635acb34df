// The search itself: it tries plans until they show nothing new or its work is spent, and keeps those that did.
#pragma once

#include <deque>
#include <map>

#include "oracle/formats/inputs/trial.h"

namespace lockstep::inputs {

struct Exploration {
  std::deque<Trial> kept;            // Runs that ended well, and showed something new when they were made.
  std::optional<Trial> failed;       // Of the others, the one that best shows what is wrong with the shader.
  std::map<Site, Trial> races;       // One for each access that has raced with a different value.
  interpreter::Footprint footprint;  // Of all runs that ended well.
  bool has_met_doubt = false;        // A run was undecided, or an instruction reached only undecided outputs.
  bool has_fixed_constants = true;

  // For a run that ended well. Equal inputs turn a real race into one of equal values.
  bool hides_race(const Trial& trial) const;
  double observed_share() const;  // Of the live instructions.
};

// `budget` is in the probe's units of work. A search that has shown little may take some multiples of it.
// Throws if not even the shader's usual plan can be made into a test.
Exploration explore(Subject& subject, Rules rules, uint64_t seed, uint64_t budget);

}  // namespace lockstep::inputs
