// GLSL shaders, through glslang in this process.
#include <fmt/format.h>
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "compiler/spirv/environment.h"
#include "compiler/spirv/extensions.h"
#include "compiler/spirv/glslang_repairs.h"
#include "compiler/spirv/source_limits.h"
#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

constexpr const char* file_name = "shader";

// Published after glslang 12.
constexpr std::string_view recent_glsl_extensions[] = {
    "GL_EXT_bfloat16",
    "GL_EXT_control_flow_attributes2",
    "GL_EXT_expect_assume",
    "GL_EXT_float_e4m3",
    "GL_EXT_float_e5m2",
    "GL_EXT_integer_dot_product",
    "GL_EXT_long_vector",
    "GL_EXT_maximal_reconvergence",
    "GL_EXT_shader_64bit_indexing",
    "GL_EXT_shader_quad_control",
    "GL_EXT_spec_constant_composites",
    "GL_KHR_cooperative_matrix",
    "GL_KHR_shader_subgroup_rotate",
};

std::string glslang_name() {
  return fmt::format("glslang {}.{}.{}", GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR, GLSLANG_VERSION_PATCH);
}

// The first error of a log, whose lines read "ERROR: 0:12: 'x' : undeclared identifier".
std::string first_glsl_error(const Source& source, std::string_view log) {
  constexpr std::string_view mark = "ERROR: ";
  if (const size_t at = log.find(mark); at != std::string_view::npos) log.remove_prefix(at + mark.size());
  log = log.substr(0, log.find('\n'));
  uint32_t line = 1;
  if (log.starts_with("0:")) {
    const char* end = std::from_chars(log.data() + 2, log.data() + log.size(), line).ptr;
    log.remove_prefix(std::min<size_t>(log.size(), end - log.data() + 2));
  }
  if (log.starts_with("'' : ")) log.remove_prefix(5);
  while (log.starts_with(' ')) log.remove_prefix(1);
  while (log.ends_with(' ')) log.remove_suffix(1);
  return fmt::format("{}:{}: {}", source.path, source.first_line + std::max(line, 1U) - 1, log);
}

const glslang_resource_t* limits() {
  static const glslang_resource_t resources = [] {
    glslang_initialize_process();
    glslang_resource_t defaults = *glslang_default_resource();
    defaults.max_compute_work_group_size_z = ir::max_invocations;
    return defaults;
  }();
  return &resources;
}

Binary compile_as(const Source& source, unsigned minor, ir::ShaderStage stage) {
  constexpr std::array stages{GLSLANG_STAGE_COMPUTE, GLSLANG_STAGE_FRAGMENT, GLSLANG_STAGE_VERTEX};
  const std::string text(source.text);
  const glslang_input_t input{
      .language = GLSLANG_SOURCE_GLSL,
      .stage = stages[static_cast<size_t>(stage)],
      .client = GLSLANG_CLIENT_VULKAN,
      .client_version = minor == 0   ? GLSLANG_TARGET_VULKAN_1_0
                        : minor <= 4 ? GLSLANG_TARGET_VULKAN_1_1
                        : minor == 5 ? GLSLANG_TARGET_VULKAN_1_2
                                     : GLSLANG_TARGET_VULKAN_1_3,
      .target_language = GLSLANG_TARGET_SPV,
      .target_language_version = static_cast<glslang_target_language_version_t>(1 << 16 | minor << 8),
      .code = text.c_str(),
      .default_version = 450,
      .default_profile = GLSLANG_NO_PROFILE,
      .messages = static_cast<glslang_messages_t>(GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT),
      .resource = limits()};
  const std::unique_ptr<glslang_shader_t, void (*)(glslang_shader_t*)> shader(glslang_shader_create(&input),
                                                                              glslang_shader_delete);
  if (!glslang_shader_preprocess(shader.get(), &input) || !glslang_shader_parse(shader.get(), &input)) {
    reject(first_glsl_error(source, glslang_shader_get_info_log(shader.get())));
  }
  const std::unique_ptr<glslang_program_t, void (*)(glslang_program_t*)> program(glslang_program_create(),
                                                                                 glslang_program_delete);
  glslang_program_add_shader(program.get(), shader.get());
  if (!glslang_program_link(program.get(), input.messages)) {
    reject(first_glsl_error(source, glslang_program_get_info_log(program.get())));
  }
  glslang_program_set_source_file(program.get(), input.stage, file_name);
  glslang_spv_options_t options{.generate_debug_info = true, .disable_optimizer = true};
  glslang_program_SPIRV_generate_with_options(program.get(), input.stage, &options);
  const std::span<const uint32_t> words(glslang_program_SPIRV_get_ptr(program.get()),
                                        glslang_program_SPIRV_get_size(program.get()));
  Binary binary = without_debug_info(words, source.path, source.first_line - 1, file_name);
  if (const Result<Done> valid = validate(binary); !valid) {
    unsupported(fmt::format("{}: {} accepts the shader, but its translation is invalid: {}", source.path,
                            glslang_name(), valid.error().message));
  }
  widen_unsigned_indices(binary);
  return binary;
}

}  // namespace

const Library& linked_glslang() {
  static const Library linked = [] {
    Library library{glslang_name()};
    for (const std::string_view extension : recent_glsl_extensions) {
      const std::string text = fmt::format("#version 450\n#extension {} : require\nvoid main() {{}}", extension);
      const Result<Binary> binary = guarded([&] { return compile_as({text}, 6, ir::ShaderStage::compute); });
      if (!binary && binary.error().kind == ErrorKind::bad_input) library.lacking.push_back(extension);
    }
    return library;
  }();
  return linked;
}

Result<Binary> compile_glsl(const Source& source, std::string_view environment, ir::ShaderStage stage) {
  return guarded([&] {
    require_modest_source(source);
    const unsigned minor = environment.empty() ? 3 : minor_version(source, environment);
    Result<Binary> binary = guarded([&] { return compile_as(source, minor, stage); });
    // Some extensions ask for a later version by name.
    if (!binary && environment.empty() && binary.error().message.find("SPIR-V") != std::string::npos) {
      binary = guarded([&] { return compile_as(source, 5, stage); });
    }
    const auto is_named = [&](std::string_view extension) { return source.text.find(extension) != source.text.npos; };
    if (!binary && std::ranges::any_of(recent_glsl_extensions, is_named))
      blame_newer_extension(source, linked_glslang());
    return *std::move(binary);
  });
}

}  // namespace lockstep::spirv
