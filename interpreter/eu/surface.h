// What a surface state describes: a buffer, an image, or scratch space.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "interpreter/graphics/image.h"

namespace lockstep::simulator {

// The tiled ones are rows of 4 KiB tiles.
enum class Tiling : uint8_t { linear, x, y, four };

// An image's levels lie in one plane: the second below the first, and the others in a column to the right of the
// second. Each slice is another such picture, further down. A linear 1D image has all of them in one row.
struct ImageLayout {
  Tiling tiling = Tiling::linear;
  std::array<uint32_t, 2> alignment{4, 4};  // Of each level, in texels.
  std::array<uint32_t, 2> origin{};
  uint32_t slice_pitch = 0;  // In rows; in that one row, in texels.
  uint32_t first_slice = 0;
  bool operator==(const ImageLayout&) const = default;
};

// Where a component of a texel comes from.
enum class Swizzle : uint8_t { zero, one, red = 4, green, blue, alpha };

struct Surface {
  std::span<uint8_t> bytes;
  uint32_t elements = 0;  // Of a buffer.
  uint32_t pitch = 1;     // In bytes, from one element or row to the next.
  graphics::View view;    // It has no format if the surface is raw, or of one that we lack.
  ImageLayout layout;
  std::array<Swizzle, 4> swizzle{Swizzle::red, Swizzle::green, Swizzle::blue, Swizzle::alpha};
  // From Xe-HPG a surface may stand for this part of each thread's own scratch space, and has no `bytes` then.
  uint32_t scratch_offset = 0, scratch_bytes = 0;
  // A buffer that covers a whole heap lies in many allocations, and has these beside `bytes`.
  uint64_t heap_address = 0, heap_bytes = 0;

  // Null outside the surface. Levels count from the first in memory, and not from the view's.
  uint8_t* texel(graphics::Position position, uint32_t level) const;
};

}  // namespace lockstep::simulator
