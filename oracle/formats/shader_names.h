// What a shader's name and text tell about its language, its stage, and whether it is only there to be included.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::formats {

std::string extension_of(const std::filesystem::path& path);  // In lower case, with its dot.

bool is_foreign_shader(std::string_view path);  // Of a stage or a language that we do not read.
bool may_be_glsl(std::string_view path);        // Of one of our stages, if the user says so.
bool can_be_included(std::string_view path);    // It is named as GLSL or OpenCL C.

bool is_spirv_assembly(std::string_view text);
std::string_view extension_by_contents(std::string_view contents);  // ".glsl" if it looks like nothing else.

// From a name such as "blur.frag" or "blur.frag.glsl", else from glslc's `#pragma shader_stage`, else as `given`, else
// from a workgroup size in the text. None if it is of a stage that we do not read, or if there is no telling.
std::optional<ir::ShaderStage> stage_of_glsl(std::string_view path, std::string_view text,
                                             std::optional<ir::ShaderStage> given);

// CLBlast and others keep a kernel between the lines R"( and )", for C++ to include. Those become blank.
std::string without_raw_string_marks(std::string_view text);

struct SourceTraits {
  bool has_entry = false;             // A main function, or a kernel.
  bool has_version = false;           // Or it needs none.
  std::vector<std::string> includes;  // Without their folders.
};
SourceTraits traits_of(std::string_view path, std::string_view text, std::string_view entry);
// `is_included`: by another file that is being checked.
bool is_header(std::string_view path, const SourceTraits& traits, bool is_included);

}  // namespace lockstep::formats
