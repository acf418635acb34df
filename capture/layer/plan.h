// What to copy around a dispatch. That must be settled when the dispatch is recorded, but device addresses and updates
// after binding decide only later what it reaches. So where those are in play, more is copied than may be needed.
#pragma once

#include "capture/layer/descriptors.h"

namespace lockstep::capture::layer {

struct Piece {
  Shared<Buffer> buffer;
  VkDeviceSize offset = 0, size = 0;

  VkDeviceSize start() const { return buffer->offset + offset; }  // In the buffer's memory.
};

// A range of memory, which may lie in several buffers, or else an image view.
struct Source {
  std::vector<Piece> pieces;  // In order, and without gaps or overlaps.
  Shared<ImageView> view;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  VkDeviceSize size = 0;
  bool may_change = true;  // Even a uniform buffer may, if the host writes it too early.

  bool holds(const Piece& piece) const;
  bool holds(const ImageView& other) const;
};

struct Plan {
  Omission obstacle = Omission::none;
  std::vector<Source> sources;
  bool has_overlapping_views = false;
};

// `can_draw` is of the queue that will run the dispatch.
Plan plan_for(const Device& device, const ComputeState& state, bool can_draw);

Omission obstacle_to_copying(const Use& use, bool can_draw);

}  // namespace lockstep::capture::layer
