// One set of inputs for one shader, as a recipe. The search changes plans, and a `Maker` turns them into tests.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/type.h"
#include "compiler/spirv/reader.h"

namespace lockstep::inputs {

// How the integers outside arrays are chosen, where sizes, strides and modes usually are.
enum class Parameters : uint8_t { small, ascending, near_count, multiples, mixed, tiny, count, one, zero };

// How numbers in arrays, images and vertices are chosen.
enum class Integers : uint8_t { usual, own_index, small, tiny, signed_small, any_bits, float_bits, one, zero };
enum class Floats : uint8_t { quarters, positive, fractions, signed_fractions, uneven, whole, large, flat, one, zero };

struct Number {
  ir::Type type;
  uint64_t bits = 0;
};

struct Filling {
  Integers integers = Integers::usual;
  Floats floats = Floats::quarters;
  uint64_t seed = 0;
  std::vector<Number> favourites;      // Half of the numbers of their types are these.
  std::optional<uint64_t> background;  // Every integer past an array's first element is this.
};

// A buffer or an image.
struct Storage {
  Filling filling;
  uint32_t length = 0;               // Of its run-time array. 0: the usual one, or what fills `bytes`.
  uint32_t bytes = 0;                // At least.
  std::array<uint32_t, 3> texels{};  // At least. The axis after the image's last counts its layers.
  uint8_t levels = 1;
  bool compares = false;  // It is a depth image, or the sampler of one.
  uint32_t needed = ~0U;  // Its run-time array ends soon after so many bytes, at the latest.
};

struct Place {
  uint32_t buffer = 0, offset = 0;
  auto operator<=>(const Place&) const = default;
};

struct Plan {
  Parameters parameters = Parameters::small;
  Filling filling;                      // Of whatever has no entry in `storage`.
  std::map<uint32_t, Storage> storage;  // By buffer.
  uint32_t least_bytes = 0;             // For every run-time array without a `length`.
  std::map<Place, Number> words;        // These replace what the fillings give.
  std::vector<Place> addresses;         // Integers that are to hold the address of a buffer.
  std::vector<uint64_t> constants;      // For each `Constant` of the shader.
  // Of a fragment shader, the width and height. Of a vertex shader, the number of vertices.
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::array<uint32_t, 3> local_size{1, 1, 1};           // Of a kernel.
  uint32_t descriptors = spirv::DescriptorCount::usual;  // In an array without a length.
  bool has_robust_images = false;

  Storage at(uint32_t buffer) const {
    const auto found = storage.find(buffer);
    return found == storage.end() ? Storage{filling} : found->second;
  }
  Storage& edit(uint32_t buffer) { return storage.try_emplace(buffer, Storage{filling}).first->second; }
};

inline constexpr uint32_t vertex_attributes = ~0U;  // In place of a buffer, for all of them together.
inline constexpr uint32_t max_array_bytes = 1 << 18, max_texels = 1 << 14, max_levels = 8;

}  // namespace lockstep::inputs
