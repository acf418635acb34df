// Makes tests that are valid, terminate and are free of undefined behaviour and races by construction.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "oracle/target.h"
#include "oracle/test/test.h"

namespace lockstep {

// What a test may contain beyond 32-bit integer arithmetic on a storage buffer. Each test draws a subset.
// clang-format off
#define LOCKSTEP_FEATURES(X)                                                                                     \
  X(int8) X(int16) X(int64) X(float16) X(float32) X(float64) X(vectors) X(matrices) X(structs) X(arrays)         \
  X(strict_floats) X(relaxed_floats) X(approximate_floats) X(float_controls) X(idioms)                           \
  X(ifs) X(loops) X(switches) X(functions) X(early_returns) X(variables) X(private_variables) X(pressure)        \
  X(uniform_buffers) X(push_constants) X(descriptor_arrays) X(variable_pointers) X(device_addresses)             \
  X(array_length) X(aliasing) X(shared_memory) X(atomics) X(subgroups) X(opencl) X(gotos)                        \
  X(dead_edges) X(odd_layouts)                                                                                   \
  X(kernel_spirv) X(fragments) X(images) X(derivatives) X(discards)                                              \
  X(fast_math_flags) X(maximal_reconvergence) X(quad_control) X(rotation) X(integer_dots) X(memory_model)        \
  X(local_size_id) X(replicated_composites) X(expect_assume) X(debug_info) X(before_legalization)          \
  X(vertices) X(robustness) X(unsized_descriptors) X(layered_images) X(input_attachments) X(scalar_layout)      \
  X(shared_blocks)
// clang-format on

enum class Feature : uint8_t {
#define LOCKSTEP_ENUMERATOR(name) name,
  LOCKSTEP_FEATURES(LOCKSTEP_ENUMERATOR)
#undef LOCKSTEP_ENUMERATOR
      count
};

#define LOCKSTEP_NAME(name) #name,
inline constexpr std::array<std::string_view, static_cast<size_t>(Feature::count)> feature_names{
    LOCKSTEP_FEATURES(LOCKSTEP_NAME)};
#undef LOCKSTEP_NAME

class Features {
 public:
  static constexpr Features all() { return Features(low_mask(static_cast<unsigned>(Feature::count))); }
  constexpr Features() = default;

  constexpr bool has(Feature feature) const { return (bits_ & bit(feature)) != 0; }
  constexpr bool has_all(Features others) const { return (bits_ & others.bits_) == others.bits_; }
  constexpr Features with_all(Features others) const { return Features(bits_ | others.bits_); }
  constexpr Features with(Feature feature) const { return Features(bits_ | bit(feature)); }
  constexpr Features without(Feature feature) const { return Features(bits_ & ~bit(feature)); }
  constexpr bool operator==(const Features&) const = default;

 private:
  constexpr explicit Features(uint64_t bits) : bits_(bits) {}
  static constexpr uint64_t bit(Feature feature) { return uint64_t{1} << static_cast<unsigned>(feature); }

  uint64_t bits_ = 0;
};

struct GeneratorPolicy {
  Rules rules = Rules::ieee;  // Under which the test's results are decided.
  // `Feature::opencl` is drawn only under `Rules::ieee` and `Rules::opencl`. Such a test carries SPIR-V only with
  // `Feature::kernel_spirv`.
  Features allowed = Features::all();
  TargetLimits limits;  // No test asks for more.
  // Operations to steer round. Those that hold every test together, such as `load` and `iadd`, remain.
  std::vector<ir::Op> avoided;
  uint32_t scale = 1;           // Times the usual size.
  bool only_fragments = false;  // If the limits admit them.
  uint32_t size = 0;            // In place of the usual size, in about instructions.
  uint32_t most_drafts = 12;    // To find one without the avoided operations.
  spirv::Spellings spellings = spirv::all_spellings;
  std::optional<uint64_t> glsl_spellings;  // As in `Settings`.
};

// All features but those that need a SPIR-V extension which the target lacks. One that only `base` has stays,
// so that a gate sees its loss.
Features features_for(const Target& target, const Target* base);

// Test `index` of `seed`: the same on every machine and with every C++ compiler, except that a SPIRV-Tools from
// before 2024.3 rules out some extensions. It has no `Expect` commands.
Test generate(uint64_t seed, uint64_t index, const GeneratorPolicy& policy = {});

// The test whose choices, of profile and then of code, are read from `tape`, two bytes each. Any tape will do: where it
// ends, the choices go on at random. Inputs and garbage take one choice between them.
Test generate(std::span<const uint8_t> tape, const GeneratorPolicy& policy = {});

// What `generate` draws for these arguments. Unless operations are avoided, it takes microseconds.
Features drawn_features(uint64_t seed, uint64_t index, const GeneratorPolicy& policy = {});

}  // namespace lockstep
