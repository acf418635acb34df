// The size of an image's texels once they are copied into a buffer.
#pragma once

#include "capture/layer/objects.h"

namespace lockstep::capture::layer {

uint32_t texel_bytes(VkFormat format);  // 0 unless it is an uncompressed format of colour or of depth alone.

VkExtent3D extent_of(const Image& image, VkImageAspectFlags aspect, uint32_t level);

// One for each level of the view, from `offset` on. `offset` is left at the end of the last.
std::vector<VkBufferImageCopy> copies_of(const ImageView& view, VkDeviceSize& offset);

}  // namespace lockstep::capture::layer
