// A test's profile: which features it may use, and how often. This is swarm testing: leaving most features out of each
// test makes the remaining ones interact more often.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/gen/aim.h"
#include "fuzz/gen/generator.h"
#include "fuzz/gen/odds.h"
#include "support/random.h"

namespace lockstep::gen {

template <class... Each>
constexpr Features set_of(Each... each) {
  Features features;
  ((features = features.with(each)), ...);
  return features;
}

// The kind of code that a test concentrates on, so that rare combinations within that kind come up.
enum class Theme : uint8_t {
  mixed,
  integers,
  floats,
  folding,      // Most inputs are literals.
  propagation,  // Constants flow through locals and decide branches.
  composites,
  memory,
  branches,
  loops,
  calls,
  barriers,
  subgroups,
  pressure,
};

struct Profile {
  Rules rules = Rules::ieee;
  const TargetLimits* limits = nullptr;
  std::span<const ir::Op> avoided;
  Aim aim;
  Theme theme = Theme::mixed;
  Features features;
  std::vector<ir::Type> integers, floats;  // Scalars, repeated by weight. Only `floats` can be empty.
  // ALU operations by the kind of their result, repeated by weight.
  std::vector<ir::Op> integer_menu, float_menu, boolean_menu;

  std::array<uint32_t, 3> workgroup_size{1, 1, 1}, groups{1, 1, 1};  // For a draw, the first counts its pixels.
  uint32_t subgroup_size = 0;
  Robustness robustness;
  std::array<ir::FloatControls, 3> float_controls;

  uint32_t variable_percent = 0;  // Of locals, those that are variables and not SSA values.
  uint32_t constant_percent = 0;  // Of operands.
  uint32_t vector_percent = 0;
  uint32_t dynamic_index_percent = 0;
  uint32_t literal_percent = 0;  // Of inputs, those that are written into the code.
  // Of inputs that need a guard against bad values, those that are given only safe values instead.
  uint32_t bare_percent = 0;
  // Of results that go into an operation which may hide a fault in them, those that are checked on their own too.
  uint32_t watched_percent = 0;
  uint32_t dispatches = 1;  // Each has buffers of its own.

  bool has(Feature feature) const { return features.has(feature); }
  bool can(std::string_view ability) const;        // By Vulkan's name for it.
  bool is_denied(std::string_view ability) const;  // For one that every device has, and so does not list.
  bool avoids(ir::Op op) const;
  bool has_type(ir::Type number) const;  // A scalar.
  bool has_integer(unsigned bits) const { return has_type(ir::int_type(bits)); }
  // Whether lanes that left early would be missed by a barrier or a derivative.
  bool needs_all_lanes() const { return has(Feature::shared_memory) || has(Feature::derivatives); }
  bool draws() const { return has(Feature::fragments) || has(Feature::vertices); }
  bool is_opencl() const { return has(Feature::opencl); }
  // Whether a float in memory or in a local can be any bit pattern. Otherwise it is small; see `Facts`.
  bool is_strict() const { return has(Feature::strict_floats); }
  // Whether denormals of that width are flushed. Such an operand may or may not count as zero, so the test has none.
  bool flushes(unsigned bits) const { return float_controls[bits / 32].denormals == ir::Denormals::flush; }
  uint64_t admitted(uint64_t number, unsigned bits) const;  // A normal number in place of such a denormal.
  bool allows_any_bits(unsigned bits) const { return is_strict() && !flushes(bits); }
  uint32_t invocations() const { return workgroup_size[0] * workgroup_size[1] * workgroup_size[2]; }
  uint32_t group_count() const { return groups[0] * groups[1] * groups[2]; }
};

Profile draw_profile(Random& random, const GeneratorPolicy& policy, const Aim& aim);

// One of a range of the opcode table, both ends included.
inline ir::Op op_between(Random& random, ir::Op first, ir::Op last) {
  return static_cast<ir::Op>(random.between(static_cast<uint32_t>(first), static_cast<uint32_t>(last)));
}

// Some of `ir::FastMath::rewrites`, in a combination that SPIR-V allows.
inline uint8_t some_rewrites(Random& random) {
  using ir::FastMath;
  constexpr uint8_t merges = FastMath::contract | FastMath::reassociate;
  const uint8_t merging =
      random.pick<uint8_t>({0, 0, FastMath::contract, FastMath::reassociate, merges, merges | FastMath::transform});
  return merging | (random.percent(30) ? FastMath::reciprocal : 0);
}

// An ALU operation with one legal result for the operands that `apply` (arithmetic.h) gives it.
bool is_exact_operation(ir::Op op);

}  // namespace lockstep::gen
