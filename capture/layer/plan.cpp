#include "capture/layer/plan.h"

#include <algorithm>
#include <cstring>

#include "capture/layer/texels.h"

namespace lockstep::capture::layer {
namespace {

Omission obstacle_in(const Buffer& buffer, bool is_certain) {
  if (!buffer.is_alive()) return Omission::destroyed;
  // No lease keeps the host from unmapping what it has lent.
  const bool can_copy = buffer.can_copy && buffer.memory && (is_certain || !buffer.memory->is_external);
  return can_copy ? Omission::none : Omission::closed_buffer;
}

// A transition from a layout that the image does not have could destroy its contents.
Omission obstacle_in(const Use& use, const ImageView& view, bool can_draw) {
  if (view.obstacle != Omission::none) return view.obstacle;
  const Image& image = *view.image;
  const auto is_freed = [](const Shared<Allocation>& memory) { return !memory->lease; };
  if (!image.lease || std::ranges::any_of(image.memory, is_freed)) return Omission::destroyed;
  if (view.range.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT && !can_draw) return Omission::image_kind;
  const bool is_attached =
      (image.info.usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)) != 0;
  const bool is_settled = image.last_layout == use.slot.layout && !is_attached;  // A render pass needs no barrier.
  return use.is_certain || is_settled || use.slot.layout == VK_IMAGE_LAYOUT_GENERAL ? Omission::none
                                                                                    : Omission::image_layout;
}

bool overlap(const ImageView& a, const ImageView& b) {
  const VkImageSubresourceRange &x = a.range, &y = b.range;
  return a.image == b.image && x.aspectMask == y.aspectMask && x.baseMipLevel < y.baseMipLevel + y.levelCount &&
         y.baseMipLevel < x.baseMipLevel + x.levelCount && x.baseArrayLayer < y.baseArrayLayer + y.layerCount &&
         y.baseArrayLayer < x.baseArrayLayer + x.layerCount;
}

class Planner {
 public:
  Planner(const Device& device, const ComputeState& state, bool can_draw)
      : device_(device), state_(state), can_draw_(can_draw), uses_(uses_of(state)) {}

  Plan plan() {
    for (const Use& use : uses_.all) {
      if (!use.is_certain) continue;
      const Omission obstacle = obstacle_to_copying(use, can_draw_);
      if (obstacle == Omission::none) add(use, VK_WHOLE_SIZE);
      // The shader may never come to use those two.
      if (obstacle != Omission::none && obstacle != Omission::null_descriptor && obstacle != Omission::destroyed)
        return {obstacle};
    }
    merge_ranges();
    if (size_ > tally().max_size) return {Omission::too_large};
    if (!add_pushed_addresses()) return {Omission::too_large};
    for (const Use& use : uses_.all) {
      if (!use.is_certain && obstacle_to_copying(use, can_draw_) == Omission::none) add(use, tally().max_size);
    }
    add_other_buffers();
    merge_ranges();
    plan_.sources.insert(plan_.sources.end(), ranges_.begin(), ranges_.end());
    return std::move(plan_);
  }

 private:
  void add(const Use& use, VkDeviceSize limit) {
    const Slot& slot = use.slot;
    if (slot.buffer && slot.size != 0) add({slot.buffer, slot.offset, slot.size}, limit);
    if (slot.view) add_view(slot, limit);
  }

  // Returns whether the piece is there now, with no more than `limit` bytes in all.
  bool add(const Piece& piece, VkDeviceSize limit) {
    VkDeviceSize known = 0;  // At least this much of it is counted already.
    for (const Source& range : ranges_) {
      if (range.holds(piece)) return true;
      const Piece& first = range.pieces[0];
      if (first.buffer == piece.buffer && piece.size == piece.buffer->size) known = std::max(known, first.size);
    }
    const VkDeviceSize more = piece.size - std::min(known, piece.size);
    if (size_ + more > limit) return false;
    size_ += more;
    ranges_.push_back({.pieces = {piece}, .size = piece.size});
    return true;
  }

  void add_view(const Slot& slot, VkDeviceSize limit) {
    Source added{.view = slot.view, .layout = slot.layout, .may_change = slot.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    copies_of(*slot.view, added.size);
    for (Source& other : plan_.sources) {
      if (!overlap(*other.view, *slot.view)) continue;
      if (other.layout != slot.layout) plan_.obstacle = Omission::image_layout;
      if (other.holds(*slot.view)) {
        other.may_change |= added.may_change;
        return;
      }
      plan_.has_overlapping_views |= other.may_change || added.may_change;
    }
    if (size_ + added.size > limit) return;
    size_ += added.size;
    plan_.sources.push_back(std::move(added));
  }

  // Whole buffers, since a shader may step either way from an address.
  bool add_pushed_addresses() {
    const auto& words = state_.pushed_words;
    for (size_t i = 0; state_.pipeline->interface.uses_addresses && i + 1 < words.size(); ++i) {
      const uint64_t value = uint64_t{words[i + 1].value_or(0)} << 32 | words[i].value_or(0);
      for (const auto& [handle, buffer] : device_.buffers) {
        if (buffer->address == 0 || value - buffer->address >= buffer->size) continue;
        if (obstacle_in(*buffer, true) == Omission::none && !add({buffer, 0, buffer->size}, tally().max_size))
          return false;
      }
    }
    return true;
  }

  // Those that the dispatch could turn out to reach, the smallest first.
  void add_other_buffers() {
    std::vector<Shared<Buffer>> others;
    for (const auto& [handle, buffer] : device_.buffers) {
      const bool is_addressed = state_.pipeline->interface.uses_addresses && buffer->address != 0;
      if ((is_addressed || (buffer->usage & uses_.late_usage) != 0) && obstacle_in(*buffer, false) == Omission::none)
        others.push_back(buffer);
    }
    std::ranges::sort(others, {}, &Buffer::size);
    for (const Shared<Buffer>& buffer : others) add({buffer, 0, buffer->size}, tally().max_size);
  }

  // Joins the ranges that overlap in memory, even those of different buffers, so that the test keeps their aliasing.
  void merge_ranges() {
    std::vector<Source> apart = std::exchange(ranges_, {});
    std::ranges::sort(apart, {}, [](const Source& one) {
      return std::pair(one.pieces[0].buffer->memory.get(), one.pieces[0].start());
    });
    for (const Source& range : apart) {
      const Piece& first = range.pieces[0];
      if (ranges_.empty() || !ranges_.back().holds({first.buffer, first.offset, 1})) {
        ranges_.push_back(range);
        continue;
      }
      Source& joined = ranges_.back();
      for (const Piece& piece : range.pieces) {
        const VkDeviceSize known = joined.pieces[0].start() + joined.size - piece.start();
        if (known >= piece.size) continue;
        joined.pieces.push_back({piece.buffer, piece.offset + known, piece.size - known});
        joined.size += piece.size - known;
      }
    }
    size_ = 0;
    for (const auto* sources : {&plan_.sources, &ranges_}) {
      for (const Source& source : *sources) size_ += source.size;
    }
  }

  const Device& device_;
  const ComputeState& state_;
  bool can_draw_;
  Uses uses_;
  Plan plan_;  // Its sources are the image views, until the end.
  std::vector<Source> ranges_;
  VkDeviceSize size_ = 0;
};

}  // namespace

bool Source::holds(const Piece& piece) const {
  return !pieces.empty() && pieces[0].buffer->memory == piece.buffer->memory && piece.start() >= pieces[0].start() &&
         piece.start() + piece.size <= pieces[0].start() + size;
}

bool Source::holds(const ImageView& other) const {
  return view && view->image == other.image && std::memcmp(&view->range, &other.range, sizeof other.range) == 0;
}

Omission obstacle_to_copying(const Use& use, bool can_draw) {
  const Slot& slot = use.slot;
  if (slot.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return Omission::none;
  if (slot.type > VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) return Omission::descriptor_type;
  if (slot.type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && !slot.sampler) return Omission::null_descriptor;
  if (slot.type == VK_DESCRIPTOR_TYPE_SAMPLER) return Omission::none;
  if (slot.buffer) return obstacle_in(*slot.buffer, use.is_certain);
  return slot.view ? obstacle_in(use, *slot.view, can_draw) : Omission::null_descriptor;
}

Plan plan_for(const Device& device, const ComputeState& state, bool can_draw) {
  return Planner(device, state, can_draw).plan();
}

}  // namespace lockstep::capture::layer
