#include "capture/layer/texels.h"

#include <algorithm>

namespace lockstep::capture::layer {
namespace {

// By how many bits the planes of chroma are narrower and lower.
std::pair<uint32_t, uint32_t> subsampling_of(VkFormat format) {
  // Each depth has five formats in a row: 420 in three planes and in two, 422 likewise, and 444.
  for (const VkFormat first :
       {VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, VK_FORMAT_G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16,
        VK_FORMAT_G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16, VK_FORMAT_G16_B16_R16_3PLANE_420_UNORM}) {
    if (format >= first && format < first + 4) return {1, format < first + 2};
  }
  return {0, 0};
}

}  // namespace

uint32_t texel_bytes(VkFormat format) {
  // The last format of each run with one size.
  constexpr std::pair<VkFormat, uint32_t> runs[] = {{VK_FORMAT_UNDEFINED, 0},
                                                    {VK_FORMAT_R4G4_UNORM_PACK8, 1},
                                                    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 2},
                                                    {VK_FORMAT_R8_SRGB, 1},
                                                    {VK_FORMAT_R8G8_SRGB, 2},
                                                    {VK_FORMAT_B8G8R8_SRGB, 3},
                                                    {VK_FORMAT_A2B10G10R10_SINT_PACK32, 4},
                                                    {VK_FORMAT_R16_SFLOAT, 2},
                                                    {VK_FORMAT_R16G16_SFLOAT, 4},
                                                    {VK_FORMAT_R16G16B16_SFLOAT, 6},
                                                    {VK_FORMAT_R16G16B16A16_SFLOAT, 8},
                                                    {VK_FORMAT_R32_SFLOAT, 4},
                                                    {VK_FORMAT_R32G32_SFLOAT, 8},
                                                    {VK_FORMAT_R32G32B32_SFLOAT, 12},
                                                    {VK_FORMAT_R32G32B32A32_SFLOAT, 16},
                                                    {VK_FORMAT_R64_SFLOAT, 8},
                                                    {VK_FORMAT_R64G64B64A64_SFLOAT, 0},
                                                    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 4},
                                                    {VK_FORMAT_D16_UNORM, 2},
                                                    {VK_FORMAT_D32_SFLOAT, 4}};
  for (const auto& [last, bytes] : runs) {
    if (format <= last) return bytes;
  }
  return 0;
}

VkExtent3D extent_of(const Image& image, VkImageAspectFlags aspect, uint32_t level) {
  const bool is_chroma = (aspect & (VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT)) != 0;
  const auto [x, y] = subsampling_of(is_chroma ? image.info.format : VK_FORMAT_UNDEFINED);
  const auto [width, height, depth] = image.info.extent;
  return {std::max(width >> x >> level, 1U), std::max(height >> y >> level, 1U), std::max(depth >> level, 1U)};
}

std::vector<VkBufferImageCopy> copies_of(const ImageView& view, VkDeviceSize& offset) {
  const auto& [aspect, first_level, levels, first_layer, layers] = view.range;
  std::vector<VkBufferImageCopy> copies;
  for (uint32_t level = first_level; level < first_level + levels; ++level) {
    const VkExtent3D extent = extent_of(*view.image, aspect, level);
    copies.push_back({offset, 0, 0, {aspect, level, first_layer, layers}, {}, extent});
    offset += VkDeviceSize{texel_bytes(view.format)} * extent.width * extent.height * extent.depth * layers;
  }
  return copies;
}

}  // namespace lockstep::capture::layer
