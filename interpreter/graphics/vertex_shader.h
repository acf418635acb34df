#pragma once

#include "compiler/spirv/reader.h"

namespace lockstep::graphics {

struct VertexShader {
  ir::Module module;
  spirv::Binary spirv;  // For a device. Empty in a test that is only IR.
  spirv::EntryPoint entry;
};

}  // namespace lockstep::graphics
