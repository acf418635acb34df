// The features that are extensions of Vulkan's SPIR-V.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// Adds some to the profile's features, which are otherwise complete. It draws from its own copy of the random source.
void draw_extensions(Random choices, const GeneratorPolicy& policy, Profile& profile);

// Gives a finished module the modes of its features and, under fast-math flags, a variety of those.
void apply_extensions(Context& c);

}  // namespace lockstep::gen
