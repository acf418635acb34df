// Draws for shaders that come without a pipeline: a triangle that covers the framebuffer, or a point on each pixel.
#pragma once

#include <functional>

#include "oracle/test/test.h"

namespace lockstep {

// It takes the position from location 0, and each input of the fragment shader from the location after the input's own.
Program forwarding_shader(const ir::Module& fragment_shader, spirv::Style style = {});

struct FullScreen {
  uint32_t width = 1, height = 1;
  bool is_front = true;
  std::array<float, 3> w{1, 1, 1}, z{};            // For each vertex; `z` is after the division.
  std::function<uint32_t(ir::Type scalar)> value;  // Of the next component of a vertex.
  bool is_clipped = false;  // The triangle reaches beyond the viewport. Otherwise that reaches beyond the framebuffer.
  std::string suffix;       // For the buffers' names.
};

// Makes the launch a draw, and adds the vertices and an attachment of 32-bit channels for each output. The vertex
// shader joins the test's programs, so references to those do not last.
void add_full_screen_draw(Test& test, Launch& launch, const ir::Module& fragment_shader, const FullScreen& shape);

// Vertex i of instance j is to be a point on pixel (i, j), counting from the draw's first.
inline constexpr uint32_t point_columns = 32, point_rows = 4;
float point_coordinate(unsigned axis, uint32_t pixel);  // Before the viewport.

struct VertexData {
  std::string name;
  uint32_t location = 0;
  ir::ImageType::Texels numbers = ir::ImageType::Texels::floats;
  uint32_t count = 3;
  bool per_instance = false;
};

// Four 32-bit components for each vertex.
void add_vertex_data(Test& test, Launch& launch, const VertexData& data,
                     const std::function<uint32_t(unsigned vertex, unsigned component)>& value);
// One of 32-bit channels for each output of the fragment shader, as large as the draw.
void add_color_attachments(Test& test, Launch& launch, const ir::Module& fragment_shader, const std::string& suffix);

// Adds a buffer of the view's size, if it is an image's, and binds it.
Buffer& add_image(Test& test, Launch& launch, std::string name, Binding binding);
uint8_t wide_format(ir::ImageType::Texels texels);  // With four channels of 32 bits.
graphics::Usage usage_of(ir::ImageType image);

}  // namespace lockstep
