// Which ingredients go with a tool's refusals.
#pragma once

#include <string>
#include <vector>

#include "fuzz/probe/ingredients.h"

namespace lockstep {

// A test that the tool has taken or refused.
struct Observation {
  std::vector<Ingredient> ingredients;  // Sorted.
  bool is_thin = false;
  bool is_refused = false;
  std::string message, pattern;  // Of a refusal. The pattern lacks what varies from test to test.

  bool has(Ingredient ingredient) const;
};

struct Suspect {
  Ingredient ingredient{};
  double evidence = 0;                   // The logarithm of the likelihood ratio against there being no connection.
  unsigned tests = 0, refusals = 0;      // Those that have it, and those among them that were refused in that way.
  const Observation* example = nullptr;  // One of these.
  // The same for thin tests alone. The others have too much else.
  unsigned thin_tests = 0, thin_refusals = 0;
};

// The strongest first. Refusals with one pattern are looked at by themselves. For a tool that words one cause in many
// ways, they can be looked at `together`.
std::vector<Suspect> rank_suspects(const std::vector<const Observation*>& observations, bool together);

}  // namespace lockstep
