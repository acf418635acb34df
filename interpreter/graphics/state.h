// The fixed-function state of a draw, and how a binding views its buffer. Enumerations are numbered as in Vulkan.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::graphics {

enum class Usage : uint8_t {
  buffer,
  sampler,  // Its buffer is empty.
  sampled_image,
  combined_image_sampler,
  input_attachment,
  storage_image,
  uniform_texel_buffer,
  storage_texel_buffer,
  color,
  depth_stencil,
  vertices,
  indices,
};

// An image lies in its buffer row by row, layer by layer, and level by level, without padding.
struct View {
  Usage usage = Usage::buffer;
  uint8_t format = 0;      // See formats.h.
  uint8_t dimensions = 0;  // 0 for anything but an image.
  uint8_t levels = 1, base_level = 0;
  bool per_instance = false;  // Of vertices, like the stride.
  uint32_t stride = 0;
  std::array<uint32_t, 3> size{1, 1, 1};  // Of level 0.
  uint32_t layers = 0;                    // Of an array of 1D images, 2D images or cubes; 0 for a single one.
  bool is_cube = false;                   // Its faces lie like layers: +x, -x, +y, -y, +z, -z.

  bool has_slices() const { return layers != 0 || is_cube; }
  uint32_t slices() const { return (layers == 0 ? 1 : layers) * (is_cube ? 6 : 1); }  // Vulkan's array layers.
  bool operator==(const View&) const = default;
};

enum class Compare : uint8_t { never, less, equal, less_or_equal, greater, not_equal, greater_or_equal, always };
enum class Filter : uint8_t { nearest, linear };
enum class AddressMode : uint8_t { repeat, mirrored_repeat, clamp_to_edge, clamp_to_border, mirror_clamp_to_edge };
enum class Border : uint8_t {
  float_transparent_black,
  int_transparent_black,
  float_opaque_black,
  int_opaque_black,
  float_opaque_white,
  int_opaque_white,
};

// It takes the nearest level.
struct Sampler {
  Filter mag_filter = Filter::nearest, min_filter = Filter::nearest;
  std::array<AddressMode, 3> address_modes{};
  Border border = Border::float_transparent_black;
  bool unnormalized = false, compares = false;
  Compare compare = Compare::never;
  float min_lod = 0, max_lod = 1;

  bool operator==(const Sampler&) const = default;
};

struct Depth {
  bool tests = false, writes = false, clamps = false;
  Compare compare = Compare::always;

  bool operator==(const Depth&) const = default;
};

enum class StencilOp : uint8_t {
  keep,
  zero,
  replace,
  increment_and_clamp,
  decrement_and_clamp,
  invert,
  increment_and_wrap,
  decrement_and_wrap,
};

struct Stencil {
  bool tests = false;
  StencilOp fail = StencilOp::keep, pass = StencilOp::keep, depth_fail = StencilOp::keep;
  Compare compare = Compare::always;
  uint32_t compare_mask = 0, write_mask = 0, reference = 0;

  bool operator==(const Stencil&) const = default;
};

enum class BlendFactor : uint8_t {
  zero,
  one,
  src_color,
  one_minus_src_color,
  dst_color,
  one_minus_dst_color,
  src_alpha,
  one_minus_src_alpha,
  dst_alpha,
  one_minus_dst_alpha,
};
enum class BlendOp : uint8_t { add, subtract, reverse_subtract, min, max };

struct Blend {
  struct Equation {
    BlendFactor source = BlendFactor::one, destination = BlendFactor::zero;
    BlendOp op = BlendOp::add;

    bool operator==(const Equation&) const = default;
  };

  bool is_on = false;
  Equation color, alpha;

  bool operator==(const Blend&) const = default;
};

struct Viewport {
  float x = 0, y = 0, width = 0, height = 0;  // A width of 0 stands for the whole framebuffer.
  float min_depth = 0, max_depth = 1;

  bool operator==(const Viewport&) const = default;
};

enum class Topology : uint8_t { point_list = 0, triangle_list = 3, triangle_strip, triangle_fan };

// Nothing is culled, a front face runs counterclockwise, and a primitive's first vertex gives its flat values.
struct DrawState {
  uint32_t width = 1, height = 1;
  Viewport viewport;
  Depth depth;
  std::array<Stencil, 2> stencil;  // Front, back.
  Blend blend;
  Topology topology = Topology::triangle_list;
  bool is_indexed = false;
  uint32_t first = 0, count = 0, first_instance = 0, instances = 1;

  bool operator==(const DrawState&) const = default;
};

}  // namespace lockstep::graphics
