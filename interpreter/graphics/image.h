// A bound image or texel buffer.
#pragma once

#include "interpreter/graphics/formats.h"
#include "interpreter/memory.h"

namespace lockstep::graphics {

using Extent = std::array<uint32_t, 3>;
using Position = std::array<int32_t, 3>;

// These three count levels from the buffer's first. The offset of level `view.levels` is the size of all.
// The axis after an image's last counts its slices.
Extent level_size(const View& view, uint32_t level);
size_t level_offset(const View& view, uint32_t level);
inline size_t image_bytes(const View& view) { return level_offset(view, view.levels); }

// What a robust access reads out of bounds.
Texel blank_texel(const Format& format, bool has_either_alpha);

class Image {
 public:
  // Stops the run if the binding is no image that fits its buffer.
  Image(const Binding& binding, Memory& memory, Ledger* ledger, Robustness robustness = {});

  const View& view() const { return view_; }

  // These count levels from the view's first.
  uint32_t levels() const { return view_.levels - view_.base_level; }
  Extent size(uint32_t level = 0) const {
    return level < levels() ? sizes_[level] : level_size(view_, view_.base_level + level);
  }
  Extent queried_size(uint32_t level) const;  // It counts cubes, and not faces.

  // None outside the image.
  std::optional<TexelPlace> place(Position position, uint32_t level = 0) const {
    if (level >= levels()) return std::nullopt;
    const auto [width, height, depth] = sizes_[level];
    const auto x = static_cast<uint32_t>(position[0]), y = static_cast<uint32_t>(position[1]);
    const auto z = static_cast<uint32_t>(position[2]);
    if (x >= width || y >= height || z >= depth) return std::nullopt;
    const uint32_t offset = starts_[level] + ((z * height + y) * width + x) * format.bytes;
    return TexelPlace{memory_.buffer(buffer_).data() + offset, buffer_, offset, ledger};
  }

  Texel fetch(Position position, uint32_t level) const;
  bool is_robust() const { return robustness_ != Robustness::Level::none; }
  void note_stray_write() const;

  // For storage images, through the race detector. Outside the image a store vanishes.
  Texel load(Position position, Access who) const;
  void store(Position position, const Texel& texel, Access who) const;

  const Format& format;
  Ledger* const ledger;

 private:
  Texel outside(uint32_t level) const;

  View view_;
  Robustness::Level robustness_;
  Memory& memory_;
  uint32_t buffer_;
  std::array<uint32_t, 16> starts_{};  // Of each level.
  std::array<Extent, 16> sizes_{};
};

inline constexpr Texel undefined_texel{
    {{0, Doubt::undefined}, {0, Doubt::undefined}, {0, Doubt::undefined}, {0, Doubt::undefined}}};

}  // namespace lockstep::graphics
