// IR to Vulkan GLSL 4.60. docs/internals/glsl.md says how.
#pragma once

#include <span>
#include <string>

#include "compiler/glsl/style.h"
#include "compiler/spirv/reader.h"

namespace lockstep::glsl {

// Every result that GLSL allows the text is one that the IR allows the module. What GLSL cannot say in that way is
// `unsupported`, by name. The text may rely on the pipeline to set these specialization constants.
Result<std::string> write(const ir::Module& module, Style style = {},
                          std::span<const spirv::Specialization> specializations = {});

}  // namespace lockstep::glsl
