// What can be told about a shader whose file name does not end in the name of a stage that we take.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/ir/ir.h"

namespace lockstep::formats {

bool is_named_glsl(std::string_view path);      // It ends in ".glsl".
bool is_foreign_shader(std::string_view path);  // Of a stage or a language that we do not read.
bool defines_main(std::string_view glsl);

// From a name such as "blur.frag.glsl", or else from a workgroup size in the text. None if it is of a stage that we
// do not read, or if there is no telling.
std::optional<ir::ShaderStage> stage_of_glsl(std::string_view path, std::string_view text);

}  // namespace lockstep::formats
