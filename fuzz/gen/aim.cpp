#include "fuzz/gen/aim.h"

#include <algorithm>
#include <iterator>

#include "fuzz/gen/profile.h"

namespace lockstep::gen {

Aim aim_of(uint64_t seed, uint64_t index) {
  static const std::vector<FacetPair> unordered = [] {
    std::vector<FacetPair> pairs;
    std::ranges::copy_if(facet_pairs(), std::back_inserter(pairs), [](FacetPair pair) { return pair.from <= pair.to; });
    return pairs;
  }();
  // The sweep's place in a round varies, lest one shard get all sweeps.
  constexpr uint64_t length = odds::program::tests_for_each_sweep;
  const uint64_t round = index / length, place = (index + mix(seed, round) % length) % length;
  const uint64_t start = scramble(seed) >> 32;
  if (place == 0) return {.sweeps_chains = true, .turn = start + round};
  const uint64_t turn = start + round * (length - 1) + place - 1;
  return {.turn = turn, .pair = unordered[scattered(turn, static_cast<uint32_t>(unordered.size()))]};
}

Features features_behind(Facet facet) {
  switch (facet) {
    case Facet::int8: return set_of(Feature::int8);
    case Facet::int16: return set_of(Feature::int16);
    case Facet::int64: return set_of(Feature::int64);
    case Facet::float16: return set_of(Feature::float16);
    case Facet::float32: return set_of(Feature::float32);
    case Facet::float64: return set_of(Feature::float64);
    case Facet::vectors:
    case Facet::dynamic_components: return set_of(Feature::vectors);
    case Facet::aggregates: return set_of(Feature::structs);
    case Facet::matrices: return set_of(Feature::matrices, Feature::float32);
    case Facet::private_variables: return set_of(Feature::private_variables);
    case Facet::shared_memory: return set_of(Feature::shared_memory);
    case Facet::addresses: return set_of(Feature::device_addresses);
    case Facet::dynamic_indices: return set_of(Feature::arrays);
    case Facet::pointers: return set_of(Feature::variable_pointers);
    case Facet::atomics: return set_of(Feature::atomics);
    case Facet::subgroups: return set_of(Feature::subgroups);
    case Facet::derivatives: return set_of(Feature::derivatives);
    case Facet::images: return set_of(Feature::images);
    case Facet::calls: return set_of(Feature::functions);
    case Facet::ifs: return set_of(Feature::ifs);
    case Facet::switches: return set_of(Feature::switches);
    case Facet::loops: return set_of(Feature::loops);
    default: return {};
  }
}

}  // namespace lockstep::gen
