#include "interpreter/graphics/image.h"

#include <fmt/format.h>

namespace lockstep::graphics {
namespace {

unsigned piece_of(const Format& format) { return format.bytes % 4 == 0 ? 4 : 1; }

}  // namespace

Extent level_size(const View& view, uint32_t level) {
  Extent size = view.size;
  for (uint32_t& axis : size) axis = std::max(axis >> std::min(level, 31U), std::min(axis, 1U));
  if (view.has_slices()) size[std::min<size_t>(view.dimensions, 2)] = view.slices();
  return size;
}

size_t level_offset(const View& view, uint32_t level) {
  size_t texels = 0;
  for (uint32_t earlier = 0; earlier < level; ++earlier) {
    const auto [x, y, z] = level_size(view, earlier);
    texels += size_t{x} * y * z;
  }
  return texels * format_of(view.format).bytes;
}

Texel blank_texel(const Format& format, bool has_either_alpha) {
  const Known zero, one = format.is_integer() ? Known{1} : Known::of(1);
  const bool stores_alpha = std::ranges::count(format.channels, 3, &Channel::component) != 0;
  const Known alpha = stores_alpha ? zero : one;
  return {zero, zero, zero, has_either_alpha ? alpha.or_else(stores_alpha ? one : zero, !format.is_integer()) : alpha};
}

Image::Image(const Binding& binding, Memory& memory, Ledger* in_ledger, Robustness robustness)
    : format(format_of(binding.view.format)),
      ledger(in_ledger),
      view_(binding.view),
      robustness_(view_.dimensions == 0 ? robustness.buffers : robustness.images),
      memory_(memory),
      buffer_(binding.buffer) {
  const uint32_t total = memory.whole(buffer_).size, start = std::min(binding.offset, total);
  const uint32_t room = std::min(binding.size, total - start);
  if (view_.dimensions == 0 && format.bytes != 0) view_.size = {room / format.bytes, 1, 1};
  const bool is_modest =
      view_.dimensions == 0 || std::max({view_.size[0], view_.size[1], view_.size[2], view_.layers}) <= 1 << 15;
  const bool has_shape = view_.is_cube ? view_.dimensions == 2 && view_.size[0] == view_.size[1]
                                       : view_.layers == 0 || view_.dimensions == 1 || view_.dimensions == 2;
  if (format.bytes == 0 || !is_modest || !has_shape || view_.base_level >= view_.levels ||
      view_.levels > starts_.size() || image_bytes(view_) > room) {
    throw StopRun(Status::undefined, fmt::format("buffer {} is used as an image, and is none", buffer_));
  }
  for (uint32_t level = 0; level < levels(); ++level) {
    starts_[level] = start + static_cast<uint32_t>(level_offset(view_, view_.base_level + level));
    sizes_[level] = level_size(view_, view_.base_level + level);
  }
}

Extent Image::queried_size(uint32_t level) const {
  Extent extent = size(level);
  if (view_.is_cube) extent[2] /= 6;
  return extent;
}

// robustBufferAccess alone lets a texel buffer give any of its texels, and robustImageAccess does not cover levels.
Texel Image::outside(uint32_t level) const {
  if (robustness_ == Robustness::Level::exact) return blank_texel(format, false);
  if (!is_robust() || level >= levels()) return undefined_texel;
  Texel texel = blank_texel(format, true);
  if (view_.dimensions != 0) return texel;
  for (Known& component : texel) component = component.with(Doubt::unknown);
  return texel;
}

void Image::note_stray_write() const {
  if (ledger && view_.dimensions == 0 && robustness_ == Robustness::Level::safe) ledger->lose_buffer(buffer_);
}

Texel Image::fetch(Position position, uint32_t level) const {
  const std::optional<TexelPlace> at = place(position, level);
  return at ? read_texel(format, *at) : outside(level);
}

Texel Image::load(Position position, Access who) const {
  const std::optional<TexelPlace> at = place(position);
  if (!at) return outside(0);
  const unsigned piece = piece_of(format);
  for (uint32_t i = 0; i < format.bytes; i += piece) memory_.load(memory_.whole(buffer_), at->offset + i, piece, who);
  return read_texel(format, *at);
}

void Image::store(Position position, const Texel& texel, Access who) const {
  std::optional<TexelPlace> at = place(position);
  if (!at) return;
  std::array<uint8_t, 16> bytes{};
  at->bytes = bytes.data();
  write_texel(format, *at, texel);
  const unsigned piece = piece_of(format);
  for (uint32_t i = 0; i < format.bytes; i += piece) {
    memory_.store(memory_.whole(buffer_), at->offset + i, piece, read_bytes(&bytes[i], piece), who);
  }
}

}  // namespace lockstep::graphics
