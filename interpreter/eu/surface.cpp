#include "interpreter/eu/surface.h"

namespace lockstep::simulator {
namespace {

// `x` is in bytes.
uint64_t tiled_offset(Tiling tiling, uint64_t x, uint64_t y, uint64_t pitch) {
  if (tiling == Tiling::linear) return y * pitch + x;
  constexpr uint64_t tile_bytes = 4096;
  const uint64_t width = tiling == Tiling::x ? 512 : 128, height = tile_bytes / width;
  const uint64_t tile = y / height * height * pitch + x / width * tile_bytes;
  x %= width;
  y %= height;
  if (tiling == Tiling::x) return tile + y * width + x;
  if (tiling == Tiling::y) return tile + x / 16 * 512 + y * 16 + x % 16;
  return tile + y / 8 * 1024 + x / 64 * 512 + y / 4 % 2 * 256 + x / 16 % 4 * 64 + y % 4 * 16 + x % 16;
}

}  // namespace

uint8_t* Surface::texel(graphics::Position position, uint32_t level) const {
  const uint32_t size = graphics::format_of(view.format).bytes;
  const auto at = [&](uint64_t offset) { return offset + size <= bytes.size() ? &bytes[offset] : nullptr; };
  const auto along = [&](size_t axis) { return static_cast<uint32_t>(position[axis]); };
  if (view.dimensions == 0) return along(0) < elements ? at(uint64_t{along(0)} * pitch) : nullptr;

  const graphics::Extent extent = graphics::level_size(view, level);
  const size_t slice_axis = view.dimensions == 1 ? 1 : 2;
  const uint32_t row = view.dimensions == 1 ? 0 : along(1);
  const uint32_t slice = view.dimensions == 3 || view.has_slices() ? along(slice_axis) : 0;
  if (level >= view.levels || along(0) >= extent[0] || row >= extent[1] || slice >= extent[slice_axis]) return nullptr;

  const auto room = [&](size_t axis, uint32_t of) {
    return align_up(std::max(view.size[axis] >> of, 1U), layout.alignment[axis]);
  };
  const uint64_t slice_start = (uint64_t{layout.first_slice} + slice) * layout.slice_pitch;
  uint64_t x = uint64_t{layout.origin[0]} + along(0), y = uint64_t{layout.origin[1]} + row;
  if (view.dimensions == 1 && layout.tiling == Tiling::linear) {
    for (uint32_t earlier = 0; earlier < level; ++earlier) x += room(0, earlier);
    return at((slice_start + x) * size);
  }
  for (uint32_t earlier = 0; earlier < level; ++earlier) (earlier == 1 ? x : y) += room(earlier == 1 ? 0 : 1, earlier);
  return at(tiled_offset(layout.tiling, x * size, slice_start + y, pitch));
}

}  // namespace lockstep::simulator
