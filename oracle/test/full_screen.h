// A draw of one triangle that covers the framebuffer, for a fragment shader that comes without a pipeline.
#pragma once

#include <functional>

#include "oracle/test/test.h"

namespace lockstep {

// It takes the position from location 0, and each input of the fragment shader from the location after the input's own.
Program forwarding_shader(const ir::Module& fragment_shader, uint64_t style = 0);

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

// Adds a buffer of the view's size, if it is an image's, and binds it.
Buffer& add_image(Test& test, Launch& launch, std::string name, Binding binding);
uint8_t wide_format(ir::ImageType::Texels texels);  // With four channels of 32 bits.
graphics::Usage usage_of(ir::ImageType image);

}  // namespace lockstep
