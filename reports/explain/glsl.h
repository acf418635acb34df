// A reproducer as GLSL.
#pragma once

#include <string>

#include "oracle/test/test.h"
#include "support/result.h"

namespace lockstep {

struct GlslListing {
  std::string text;    // Of every shader.
  std::string origin;  // A sentence for the reader.
  bool is_what_failed = false;
};

// The text that a front end was given, or else our writer's plain spelling, or where that cannot say the test what
// SPIRV-Cross makes of it. If there can be no GLSL, the error says why.
Result<GlslListing> glsl_of(const Test& test);

}  // namespace lockstep
