// Lets a draw show every output of a vertex shader, wherever the shader puts its vertices.
#pragma once

#include <map>
#include <string>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

struct VertexCapture {
  // Its entry point calls the old one, and copies the built-in outputs to free locations. It then makes the vertex an
  // unclipped point of size 1, at the position that a new attribute gives.
  Binary vertex_shader;
  uint32_t position_attribute = 0;
  std::map<uint32_t, ir::ImageType::Texels> attributes;  // The shader's own, by location.

  // GLSL that stores all outputs in element x of a buffer, for the pixel in column x.
  std::string fragment_shader;
};

// `module` is our reading of the entry point. The buffer takes `results`. Throws what is unsupported.
VertexCapture capture_outputs(const Binary& binary, const EntryPoint& entry, const ir::Module& module,
                              ir::Resource results);

}  // namespace lockstep::spirv
