// Other ways to and from SPIR-V: SPIRV-Tools, glslang and clang. Errors name the file, the line and the cause.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// What a project's build gives its shader compiler.
struct BuildFlags {
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE".
  std::string opencl_options;        // They follow a file's own.
};

// Text that may be a part of a file.
struct Source {
  std::string_view text;
  std::string path;
  uint32_t first_line = 1;
  BuildFlags flags;
};

// These four validate what they return. `environment` is as in AmberScript's TARGET_ENV ("spv1.3", "vulkan1.1"), or
// empty for a default.
Result<Binary> assemble(const Source& source, std::string_view environment = {});
Result<Binary> compile_glsl(const Source& source, std::string_view environment = {},
                            ir::ShaderStage stage = ir::ShaderStage::compute, std::string_view function = "main");
Result<Binary> compile_opencl(const Source& source, std::string_view own_options = {});
Result<Binary> from_bytes(std::string_view bytes, const std::string& path);  // Either byte order.

Result<Done> validate(const Binary& binary);
// Whether a valid shader would not be valid without scalar layouts, in buffers or else in shared memory.
bool needs_scalar_layout(const Binary& binary, bool in_shared_memory);
std::string disassemble(std::span<const uint32_t> words);
std::string environment_of(std::span<const uint32_t> words);  // The TARGET_ENV that assembles it again.

// Numbers the ids of a well-formed module in order of appearance, as the assembler does. Some bugs depend on the
// numbers, and would otherwise vanish from a reproducer in text.
void renumber(std::vector<uint32_t>& words);

uint32_t count_body_instructions(std::span<const uint32_t> words);  // Those inside functions.

}  // namespace lockstep::spirv
