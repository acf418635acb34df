// What a test is to do for its campaign. Tests take turns in going through lists, so that nothing in a list comes up
// twice before all of it has come up once. A test's turn follows from its seed and number alone.
#pragma once

#include <cstdint>

#include "fuzz/gen/facets.h"
#include "fuzz/gen/generator.h"

namespace lockstep::gen {

struct Aim {
  bool sweeps_chains = false;  // Otherwise it makes `pair` meet, both ways round.
  uint64_t turn = 0;           // Among the tests of its sort.
  FacetPair pair;
};

Aim aim_of(uint64_t seed, uint64_t index);

// Any `size` positions in a row give each number below `size` once, and far from that of the position before.
constexpr uint32_t scattered(uint64_t position, uint32_t size) {
  constexpr uint64_t prime = 2654435761;
  return static_cast<uint32_t>(position % size * prime % size);
}

Features features_behind(Facet facet);

}  // namespace lockstep::gen
