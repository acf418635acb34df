// The frames of fragment and vertex tests, and the images and short buffers of any test.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// fragments.cpp
Value pixel_index(Context& c);  // A helper beyond the framebuffer's edge takes its neighbour's.
void begin_fragment(Context& c);
void add_output(Context& c, Type type, uint32_t slot);  // With a first value.
void output_checksum(Context& c);                       // To the first output.
uint32_t some_attribute(Context& c, Type scalar);
Value load_attribute(Context& c, ir::Variable input);  // Or a flat input.
void finish_graphics(Context& c, Test& test);          // Adds images, vertices and attachments to the dispatches.

// vertices.cpp
Value point_index(Context& c);
void begin_vertex(Context& c);
void add_point_draw(Context& c, Test& test, Dispatch& dispatch,
                    const std::string& suffix);  // The vertex shader is program 1.

// bounds.cpp
void bind_short_buffers(Context& c, Test& test, Launch& launch, const std::string& suffix);

// images.cpp
void bind_textures(Context& c, Test& test, Launch& launch, const std::string& suffix);

}  // namespace lockstep::gen
