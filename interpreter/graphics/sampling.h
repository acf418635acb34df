// The texture unit. In a tracked run its results come with the bounds that Vulkan's least precision allows.
#pragma once

#include "interpreter/graphics/image.h"

namespace lockstep::graphics {

using Vector = std::array<Known, 4>;

struct Lookup {
  unsigned dimensions = 2;  // A layered image or a cube goes by its own.
  Vector coordinate;
  Position offsets{};
  Known lod;  // Before the sampler clamps it.
  std::optional<Known> reference;
};

// A comparison's result is the first component.
Texel sample(const Image& image, const Sampler& sampler, const Lookup& lookup);
Texel gather(const Image& image, const Sampler& sampler, const Lookup& lookup, unsigned component);

bool needs_level_of_detail(const Image& image, const Sampler& sampler);
Known level_of_detail(const Image& image, const Vector& at, const Vector& along_x, const Vector& along_y);
// From the coordinates of a quad's four pixels.
Known level_of_detail(const Image& image, const std::array<Vector, 4>& quad);
Known biased(const Known& lod, const Known& bias);

// Whether `a` compares so with `b`: 0 or 1.
Known compared(Compare compare, const Known& a, const Known& b);

}  // namespace lockstep::graphics
