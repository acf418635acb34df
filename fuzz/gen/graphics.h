// The frame of a fragment test, and the images of any test.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// fragments.cpp
Value pixel_index(Context& c);  // A helper beyond the framebuffer's edge takes its neighbour's.
void begin_fragment(Context& c);
void end_fragment(Context& c);
void finish_graphics(Context& c, Test& test);  // Adds images, vertices and attachments to the dispatches.

// images.cpp
void bind_textures(Context& c, Test& test, Launch& launch, const std::string& suffix);

}  // namespace lockstep::gen
