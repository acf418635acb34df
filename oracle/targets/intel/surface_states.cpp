#include "oracle/targets/intel/surface_states.h"

#include <fmt/format.h>

#include <bit>

namespace lockstep::intel {
namespace {

using simulator::Tiling;

enum class SurfaceType : uint8_t { line, plane, volume, cube, buffer, scratch = 6, null };

// The hardware's numbers for Vulkan's formats.
constexpr auto format_names = std::to_array<std::pair<uint32_t, std::string_view>>({
    {0x000, "R32G32B32A32_SFLOAT"},
    {0x001, "R32G32B32A32_SINT"},
    {0x002, "R32G32B32A32_UINT"},
    {0x040, "R32G32B32_SFLOAT"},
    {0x041, "R32G32B32_SINT"},
    {0x042, "R32G32B32_UINT"},
    {0x080, "R16G16B16A16_UNORM"},
    {0x081, "R16G16B16A16_SNORM"},
    {0x082, "R16G16B16A16_SINT"},
    {0x083, "R16G16B16A16_UINT"},
    {0x084, "R16G16B16A16_SFLOAT"},
    {0x085, "R32G32_SFLOAT"},
    {0x086, "R32G32_SINT"},
    {0x087, "R32G32_UINT"},
    {0x0C0, "B8G8R8A8_UNORM"},
    {0x0C1, "B8G8R8A8_SRGB"},
    {0x0C2, "A2B10G10R10_UNORM_PACK32"},
    {0x0C4, "A2B10G10R10_UINT_PACK32"},
    {0x0C7, "R8G8B8A8_UNORM"},
    {0x0C8, "R8G8B8A8_SRGB"},
    {0x0C9, "R8G8B8A8_SNORM"},
    {0x0CA, "R8G8B8A8_SINT"},
    {0x0CB, "R8G8B8A8_UINT"},
    {0x0CC, "R16G16_UNORM"},
    {0x0CD, "R16G16_SNORM"},
    {0x0CE, "R16G16_SINT"},
    {0x0CF, "R16G16_UINT"},
    {0x0D0, "R16G16_SFLOAT"},
    {0x0D1, "A2R10G10B10_UNORM_PACK32"},
    {0x0D3, "B10G11R11_UFLOAT_PACK32"},
    {0x0D6, "R32_SINT"},
    {0x0D7, "R32_UINT"},
    {0x0D8, "R32_SFLOAT"},
    {0x0D9, "X8_D24_UNORM_PACK32"},
    {0x100, "R5G6B5_UNORM_PACK16"},
    {0x102, "A1R5G5B5_UNORM_PACK16"},
    {0x106, "R8G8_UNORM"},
    {0x107, "R8G8_SNORM"},
    {0x108, "R8G8_SINT"},
    {0x109, "R8G8_UINT"},
    {0x10A, "R16_UNORM"},
    {0x10B, "R16_SNORM"},
    {0x10C, "R16_SINT"},
    {0x10D, "R16_UINT"},
    {0x10E, "R16_SFLOAT"},
    {0x140, "R8_UNORM"},
    {0x141, "R8_SNORM"},
    {0x142, "R8_SINT"},
    {0x143, "R8_UINT"},
    {0x193, "R8G8B8_UNORM"},
    {0x194, "R8G8B8_SNORM"},
    {0x19B, "R16G16B16_SFLOAT"},
    {0x19C, "R16G16B16_UNORM"},
    {0x19D, "R16G16B16_SNORM"},
    {0x1A8, "R8G8B8_SRGB"},
    {0x1B0, "R16G16B16_UINT"},
    {0x1B1, "R16G16B16_SINT"},
    {0x1C8, "R8G8B8_UINT"},
    {0x1C9, "R8G8B8_SINT"},
});

// 0 for one that we lack.
uint8_t format_numbered(uint32_t number) {
  static const auto formats = [] {
    std::array<uint8_t, 512> all{};
    for (const auto& [code, name] : format_names) all[code] = graphics::format_named(name).value_or(0);
    return all;
  }();
  return formats[number];
}

Tiling tiling_of(const eu::Device& device, uint32_t code) {
  if (code == 1) unsupported("an image in W tiles or tiles of 64 KiB");
  if (code != 3) return code == 0 ? Tiling::linear : Tiling::x;
  return device.generation >= eu::Generation::xe_hpg ? Tiling::four : Tiling::y;
}

graphics::View view_of(const Dwords& state, SurfaceType type, uint8_t format) {
  graphics::View view{.usage = graphics::Usage::sampled_image, .format = format};
  view.is_cube = type == SurfaceType::cube;
  view.dimensions = view.is_cube ? 2 : static_cast<uint8_t>(type) + 1;
  view.base_level = static_cast<uint8_t>(field(state[5], 7, 4));
  view.levels = static_cast<uint8_t>(view.base_level + field(state[5], 3, 0) + 1);
  const uint32_t depth = field(state[3], 31, 21) + 1;
  view.size = {field(state[2], 13, 0) + 1, field(state[2], 29, 16) + 1, type == SurfaceType::volume ? depth : 1};
  if (type != SurfaceType::volume && depth > 1) view.layers = depth;
  return view;
}

simulator::ImageLayout layout_of(const eu::Device& device, const Dwords& state, const graphics::View& view) {
  simulator::ImageLayout layout{.tiling = tiling_of(device, field(state[0], 13, 12)),
                                .alignment = {2U << field(state[0], 15, 14), 2U << field(state[0], 17, 16)},
                                .origin = {4 * field(state[5], 31, 25), 4 * field(state[5], 23, 21)},
                                .slice_pitch = 4 * field(state[1], 14, 0),
                                .first_slice = field(state[4], 28, 18)};
  const uint32_t texel_bytes = graphics::format_of(view.format).bytes;
  if (device.generation >= eu::Generation::xe_hpg) {  // In bytes, unless a texel has three parts.
    layout.alignment[0] = 8 * layout.alignment[0] / (std::has_single_bit(texel_bytes) ? texel_bytes : 1);
  } else if (view.dimensions == 1 && layout.tiling == Tiling::linear) {
    layout.alignment[0] = 64;
  }
  return layout;
}

graphics::Border border_of(const Dwords& color) {
  using enum graphics::Border;
  constexpr uint32_t one = std::bit_cast<uint32_t>(1.0F);
  const uint32_t red = color[0], alpha = color[3];
  const bool is_gray = color[1] == red && color[2] == red && (red == 0 || red == alpha);
  if (!is_gray || (alpha != 0 && alpha != 1 && alpha != one)) unsupported("a custom border colour");
  if (alpha == 0) return float_transparent_black;
  if (red == 0) return alpha == 1 ? int_opaque_black : float_opaque_black;
  return alpha == 1 ? int_opaque_white : float_opaque_white;
}

}  // namespace

simulator::Surface read_surface_state(const eu::Device& device, const Dwords& state, simulator::DeviceMemory& memory) {
  const auto type = static_cast<SurfaceType>(field(state[0], 31, 29));
  const uint32_t pitch = field(state[3], 17, 0) + 1, format = field(state[0], 26, 18);
  if (type == SurfaceType::null) return {};
  if (type == SurfaceType::scratch) return {.scratch_bytes = pitch};
  simulator::Surface surface{
      .bytes = memory.from(state.address(8, 0)), .pitch = pitch, .view = {.format = format_numbered(format)}};
  for (unsigned i = 0; i < 4; ++i)
    surface.swizzle[i] = static_cast<simulator::Swizzle>(field(state[7], 27 - 3 * i, 25 - 3 * i));
  if (type >= SurfaceType::buffer) {
    const uint64_t last =
        field(state[2], 6, 0) | field(state[2], 29, 16) << 7 | uint64_t{field(state[3], 31, 21)} << 21;
    surface.elements = static_cast<uint32_t>(last + 1);
    constexpr uint64_t padding = 4096;  // A buffer's size may be rounded up past the end of its allocation.
    const uint64_t size = (last + 1) * pitch;
    if (size > surface.bytes.size() + padding) {
      surface.heap_address = state.address(8, 0);
      surface.heap_bytes = size;
    }
    surface.bytes = surface.bytes.first(std::min<uint64_t>(surface.bytes.size(), size));
    return surface;
  }
  if (surface.view.format == 0) unsupported(fmt::format("an image of the hardware's format 0x{:03X}", format));
  if (field(state[4], 5, 3) != 0) unsupported("a multisampled image");
  if (field(state[6], 2, 0) != 0) unsupported("an image with an auxiliary surface");
  surface.view = view_of(state, type, surface.view.format);
  surface.layout = layout_of(device, state, surface.view);
  return surface;
}

graphics::Sampler read_sampler_state(const Dwords& state, uint64_t base, simulator::DeviceMemory& memory) {
  using enum graphics::AddressMode;
  using enum graphics::Compare;
  constexpr uint32_t no_levels = 0, nearest_level = 1;
  const uint32_t min_filter = field(state[0], 16, 14), mag_filter = field(state[0], 19, 17),
                 levels = field(state[0], 21, 20);
  if (min_filter > 1 || mag_filter > 1) unsupported("anisotropic filtering");
  if (field(state[0], 13, 1) != 0) unsupported("a sampler with a bias");
  if (field(state[3], 9, 9) != 0) unsupported("a sampler that takes the minimum or maximum");
  const auto level = [](uint32_t fixed_point) { return static_cast<float>(fixed_point) / 256; };
  // The hardware names the comparison under which the result is 0, with its operands swapped.
  constexpr std::array comparisons{never, always, less_or_equal, not_equal, less, greater_or_equal, equal, greater};
  graphics::Sampler sampler{.mag_filter = static_cast<graphics::Filter>(mag_filter),
                            .min_filter = static_cast<graphics::Filter>(min_filter),
                            .unnormalized = field(state[3], 10, 10) != 0,
                            .compare = comparisons[field(state[1], 3, 1)],
                            .min_lod = level(field(state[1], 31, 20)),
                            .max_lod = level(field(state[1], 19, 8))};
  if (levels != no_levels && levels != nearest_level && sampler.max_lod != 0) unsupported("filtering between levels");
  constexpr std::array modes{repeat,        mirrored_repeat, clamp_to_edge,
                             clamp_to_edge, clamp_to_border, mirror_clamp_to_edge};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint32_t mode = field(state[3], 8 - 3 * axis, 6 - 3 * axis);
    if (mode >= modes.size()) unsupported(fmt::format("a sampler's address mode {}", mode));
    sampler.address_modes[axis] = modes[mode];
  }
  if (std::ranges::count(sampler.address_modes, clamp_to_border) != 0)
    sampler.border = border_of(Dwords(memory.from(base + (field(state[2], 23, 6) << 6))));
  return sampler;
}

}  // namespace lockstep::intel
