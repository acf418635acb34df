// What happens to a fragment after its shader: the stencil and depth tests, blending, and the attachments.
#pragma once

#include "interpreter/graphics/image.h"
#include "interpreter/graphics/raster.h"

namespace lockstep::graphics {

class Merger {
 public:
  Merger(const Launch& launch, Memory& memory, Ledger* ledger);

  bool has_tests() const { return depth_.has_value(); }
  // Updates the depth and stencil attachment. Gives 1 if the fragment passes, and otherwise 0.
  Known test(uint32_t x, uint32_t y, Known depth, bool is_front) const;
  void write_colors(const FragmentBatch& batch, const Outputs& outputs, uint64_t lanes) const;
  // For a pixel that a device may or may not draw.
  void lose_track(uint32_t x, uint32_t y) const;

 private:
  struct Target {
    Image image;
    uint32_t location;
  };

  TexelPlace place(const Image& image, uint32_t x, uint32_t y) const;
  void write_words(const Image& image, const FragmentBatch& batch, const Row& words, uint64_t lanes) const;
  bool takes_plain_bits(const Target& target, const Outputs& outputs) const;
  void write_color(const Target& target, const TexelPlace& at, const Outputs& outputs, uint32_t lane) const;

  const DrawState& state_;
  Ledger* ledger_;
  std::vector<Target> colors_;
  std::optional<Image> depth_;
};

}  // namespace lockstep::graphics
