#include "interpreter/graphics/image.h"

#include <fmt/format.h>

namespace lockstep::graphics {
namespace {

unsigned piece_of(const Format& format) { return format.bytes % 4 == 0 ? 4 : 1; }

}  // namespace

Extent level_size(const View& view, uint32_t level) {
  Extent size = view.size;
  for (uint32_t& axis : size) axis = std::max(axis >> std::min(level, 31U), std::min(axis, 1U));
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

Image::Image(const Binding& binding, Memory& memory, Ledger* in_ledger)
    : format(format_of(binding.view.format)),
      ledger(in_ledger),
      view_(binding.view),
      memory_(memory),
      buffer_(binding.buffer) {
  const uint32_t total = memory.whole(buffer_).size, start = std::min(binding.offset, total);
  const uint32_t room = std::min(binding.size, total - start);
  if (view_.dimensions == 0 && format.bytes != 0) view_.size = {room / format.bytes, 1, 1};
  const bool is_modest = view_.dimensions == 0 || std::max({view_.size[0], view_.size[1], view_.size[2]}) <= 1 << 15;
  if (format.bytes == 0 || !is_modest || view_.base_level >= view_.levels || view_.levels > starts_.size() ||
      image_bytes(view_) > room) {
    throw StopRun(Status::undefined, fmt::format("buffer {} is used as an image, and is none", buffer_));
  }
  for (uint32_t level = 0; level < levels(); ++level) {
    starts_[level] = start + static_cast<uint32_t>(level_offset(view_, view_.base_level + level));
  }
}

std::optional<TexelPlace> Image::place(Position position, uint32_t level) const {
  if (level >= levels()) return std::nullopt;
  const Extent extent = size(level);
  uint32_t index = 0;
  for (size_t axis = 3; axis-- > 0;) {
    if (static_cast<uint32_t>(position[axis]) >= extent[axis]) return std::nullopt;
    index = index * extent[axis] + position[axis];
  }
  const uint32_t offset = starts_[level] + index * format.bytes;
  return TexelPlace{memory_.buffer(buffer_).data() + offset, buffer_, offset, ledger};
}

Texel Image::load(Position position, Access who) const {
  const std::optional<TexelPlace> at = place(position);
  if (!at) return undefined_texel;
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
