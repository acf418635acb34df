// One reference run of one plan, and what it is worth.
#pragma once

#include <optional>

#include "interpreter/rules.h"
#include "interpreter/tracking/footprint.h"
#include "oracle/formats/inputs/evidence.h"
#include "oracle/formats/inputs/subject.h"

namespace lockstep::inputs {

// Something that a run has shown: a sight at a site, or a parameter that differs from the others.
struct Feature {
  uint64_t key = 0;
  uint8_t weight = 0;  // How much it adds to a test. 0 unless its instruction has reached a decided output.
};

uint64_t key_of(Site site, Sight sight);

struct Trial {
  Plan plan;
  Outcome outcome;
  std::optional<Trouble> trouble;
  Evidence evidence;
  interpreter::Footprint footprint;
  std::vector<Feature> features;
  uint32_t executed = 0, worth = 0;  // Instructions, and the sum of the weights.
  uint32_t checked_words = 0;
  uint64_t work = 0;  // Also that of making the test.

  bool is_ok() const { return outcome.status == Status::ok; }
};

inline constexpr uint64_t work_of_word_read = 10;  // Of SPIR-V.

// The axes of the dispatch along which workgroups race only because the address takes no notice of them.
std::vector<size_t> idle_axes(const Subject& subject, const Trial& trial);

// Fails if the plan cannot be made into a test.
Result<Trial> try_plan(Subject& subject, const Plan& plan, Rules rules, uint64_t work_limit);

}  // namespace lockstep::inputs
