// The shapes of inputs, outputs and image instructions.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// A slot is one 32-bit component of a location. The built-in outputs follow the user's.
struct Slots {
  static constexpr uint32_t locations = 32, user = 4 * locations;
  static constexpr uint32_t position = user, point_size = user + 4, depth = user + 8, sample_mask = user + 12;
  // Each distance has a location to itself.
  static constexpr uint32_t distances = 8, clip_distance = user + 16, cull_distance = clip_distance + 4 * distances;
  static constexpr uint32_t count = cull_distance + 4 * distances;
};

inline constexpr uint32_t max_color_attachments = 8;
constexpr Resource color_attachment(uint32_t location) { return {~0U, 2, location}; }

constexpr bool is_linear(Interpolation how) { return how >= Interpolation::linear && how != Interpolation::flat; }

bool uses_graphics(const Module& module);  // Whether it is part of a draw, or has images.

uint32_t locations_taken(const TypeTable& types, Type type);

// A scalar or a vector within an input or an output.
struct Varying {
  Type type;
  uint32_t slot = 0;
  uint32_t offset = 0;         // In the variable's bytes.
  std::vector<uint32_t> path;  // The elements that lead to it.
};
std::vector<Varying> varyings_of(const TypeTable& types, const VariableData& variable);

// The first slot behind a pointer to an input or an output, if constant indices lead there.
std::optional<uint32_t> slot_of(const Module& module, const Function& fn, Value pointer);

// Where an image instruction has its sources; `absent` for one that it lacks. The image comes first. A handle is a
// pointer into `Space::opaque`, or after lowering a 32-bit index into `Module::resources`.
struct ImageOperands {
  static constexpr unsigned absent = ~0U;
  unsigned sampler = absent, coordinate = absent;
  unsigned level = absent;     // A bias, a level of detail, or for `fetch` and `image_size` an integer.
  unsigned gradient = absent;  // Along x. The one along y follows. Neither has a component for the layer.
  unsigned reference = absent;
  unsigned data = absent;  // What is stored; or an atomic's operands.
  unsigned count = 0;      // How many sources that makes.

  ImageOperands(Op op, unsigned sources);
};

// From -8 to 7 for each axis, in four bits each.
using TexelOffsets = std::array<int32_t, 3>;
constexpr uint64_t pack_offsets(TexelOffsets offsets) {
  return (offsets[0] & 15U) | (offsets[1] & 15U) << 4 | (offsets[2] & 15U) << 8;
}
constexpr TexelOffsets unpack_offsets(uint64_t packed) {
  const auto axis = [&](unsigned i) { return static_cast<int32_t>(sign_extend(packed >> 4 * i, 4)); };
  return {axis(0), axis(1), axis(2)};
}

// Why a graphics instruction is invalid, or why another cannot stand in the module's stage; null if all is well.
const char* check_graphics(const Module& module, const Function& fn, Value id);
const char* check_graphics(const Module& module, const VariableData& variable);

}  // namespace lockstep::ir
