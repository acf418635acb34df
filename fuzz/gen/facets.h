// Which pairs of features meet in a program's dataflow. It looks at the IR alone, so it measures any test.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep {

// A feature as an instruction shows it. The first eight are the types of arithmetic.
// clang-format off
#define LOCKSTEP_FACETS(X)                                                                                      \
  X(int8) X(int16) X(int64) X(float16) X(float32) X(float64) X(booleans) X(vectors)                             \
  X(divisions) X(dynamic_components) X(aggregates) X(matrices)                                                  \
  X(variables) X(private_variables) X(shared_memory) X(addresses) X(dynamic_indices) X(pointers)                \
  X(atomics) X(subgroups) X(derivatives) X(images) X(calls) X(ifs) X(switches) X(loops)
// clang-format on

enum class Facet : uint8_t {
#define LOCKSTEP_ENUMERATOR(name) name,
  LOCKSTEP_FACETS(LOCKSTEP_ENUMERATOR)
#undef LOCKSTEP_ENUMERATOR
      count
};

using Facets = uint32_t;  // A bit for each.
constexpr Facets bit_of(Facet facet) { return Facets{1} << static_cast<unsigned>(facet); }

// It is met where a result of the first reaches the second, with at most two instructions between them.
struct FacetPair {
  Facet from = Facet::count, to = Facet::count;
};

std::span<const FacetPair> facet_pairs();  // All that one generated test can hold.
std::string name_of(FacetPair pair);       // "atomics to loops".

// Sets the flag of each of `facet_pairs` that the module meets.
void note_pairs(const ir::Module& module, std::vector<uint8_t>& flags);

}  // namespace lockstep
