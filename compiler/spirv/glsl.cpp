// GLSL shaders, through glslang in this process.
#include <fmt/format.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <array>

#include "compiler/spirv/environment.h"
#include "compiler/spirv/extensions.h"
#include "compiler/spirv/glsl_includes.h"
#include "compiler/spirv/glslang.h"
#include "compiler/spirv/glslang_repairs.h"
#include "compiler/spirv/source_limits.h"
#include "compiler/spirv/words.h"
#include "support/characters.h"
#include "support/text.h"

namespace lockstep::spirv {
namespace {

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

// The rest of the first line of the log that has `mark`.
std::string_view logged_after(std::string_view log, std::string_view mark) {
  if (const size_t at = log.find(mark); at != std::string_view::npos) log.remove_prefix(at + mark.size());
  return log.substr(0, log.find('\n'));
}

// Only the log tells whether an #extension was in a branch that is compiled.
void blame_recent_extension(const GlslIncludes& includes, const std::string& log) {
  for (const std::string_view line : split_lines(log)) {
    const GlslIncludes::Message message = includes.parse_message(logged_after(line, ": "));
    const std::string_view name = logged_after(message.text, "extension not supported: ");
    if (std::ranges::count(recent_glsl_extensions, name) != 0)
      unsupported(fmt::format("{}: {} is newer than our {}", message.place, name, name_of_linked_glslang()));
  }
}

// A word in capitals that stands where a type would, as "ELEMENT" does in "ELEMENT data[];".
std::string_view likely_macro(std::string_view line) {
  std::string_view last;
  for (size_t at = 0; at < line.size();) {
    const auto length =
        static_cast<size_t>(std::find_if_not(line.begin() + at, line.end(), is_word_character) - line.begin()) - at;
    if (length != 0 && !last.empty()) return last;
    const std::string_view word = line.substr(at, length);
    const bool is_capitals =
        length > 1 && word[0] >= 'A' && std::ranges::none_of(word, [](char c) { return c >= 'a'; });
    if (line[at] != ' ') last = is_capitals ? word : "";
    at += std::max<size_t>(length, 1);
  }
  return {};
}

[[noreturn]] void report_first_error(const GlslIncludes& includes, const std::string& log) {
  if (const std::optional<Error>& refusal = includes.refusal()) throw ErrorException(*refusal);
  blame_recent_extension(includes, log);
  const GlslIncludes::Message error = includes.parse_message(logged_after(log, "ERROR: "));
  std::string hint;
  if (const std::string_view name = logged_after(error.text, "for header name: "); name != error.text)
    reject(
        fmt::format("{}: cannot find the file '{}' to include; -I names more folders to look in", error.place, name));
  if (const std::string_view macro = likely_macro(error.line); !macro.empty() && error.text.starts_with("syntax error"))
    hint = fmt::format("; if {} is a macro that the build defines, give it with -D", macro);
  reject(fmt::format("{}: {}{}", error.place, error.text, hint));
}

const TBuiltInResource* limits() {
  static const TBuiltInResource resources = [] {
    glslang::InitializeProcess();
    TBuiltInResource defaults = *GetDefaultResources();
    defaults.maxComputeWorkGroupSizeZ = ir::max_invocations;
    return defaults;
  }();
  return &resources;
}

// Like glslc, we take an #include without its extension. Asking for that leaves a trace in the module.
std::string preamble_for(const Source& source) {
  std::string preamble;
  if (source.text.find("include") != source.text.npos) preamble = "#extension GL_GOOGLE_include_directive : enable\n";
  for (const std::string& define : source.flags.defines) {
    const size_t equals = define.find('=');
    preamble += fmt::format("#define {} {}\n", define.substr(0, equals),
                            equals == define.npos ? "1" : define.substr(equals + 1));
  }
  return preamble;
}

struct GlslSetup {
  unsigned minor = 0;  // Of SPIR-V's version.
  ir::ShaderStage stage = ir::ShaderStage::compute;
  std::string_view function = "main";
  bool numbers_interface = false;  // Gives bindings and locations to what has none.
};

constexpr std::array languages{EShLangCompute, EShLangFragment, EShLangVertex};
constexpr int default_version = 450;

void set_environment(glslang::TShader& shader, glslang::EShSource source, unsigned minor) {
  constexpr int dialect_version = 100;
  shader.setEnvInput(source, shader.getStage(), glslang::EShClientVulkan, dialect_version);
  shader.setEnvClient(glslang::EShClientVulkan, minor == 0   ? glslang::EShTargetVulkan_1_0
                                                : minor <= 4 ? glslang::EShTargetVulkan_1_1
                                                : minor == 5 ? glslang::EShTargetVulkan_1_2
                                                             : glslang::EShTargetVulkan_1_3);
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(1 << 16 | minor << 8));
}

std::vector<uint32_t> run_glslang(const Source& source, const GlslSetup& setup) {
  const auto [minor, stage, function, numbers_interface] = setup;
  constexpr auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | EShMsgDebugInfo);
  const TBuiltInResource* resources = limits();
  std::string preamble = preamble_for(source), text(source.text);
  if (function != "main") {  // GLSL knows no other entry point.
    preamble += "#define main main_of_the_file\n";
    text += fmt::format("\n#undef main\nvoid main() {{ {}(); }}\n", function);
  }
  const EShLanguage language = languages[static_cast<size_t>(stage)];
  const char *const characters = text.c_str(), *const name = GlslIncludes::main_name;
  glslang::TShader shader(language);
  shader.setStringsWithLengthsAndNames(&characters, nullptr, &name, 1);
  shader.setPreamble(preamble.c_str());
  set_environment(shader, glslang::EShSourceGlsl, minor);
  shader.setAutoMapBindings(numbers_interface);
  shader.setAutoMapLocations(numbers_interface);
  GlslIncludes includes(source);
  if (!shader.parse(resources, default_version, false, messages, includes))
    report_first_error(includes, shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages) || (numbers_interface && !program.mapIO()))
    report_first_error(includes, program.getInfoLog());
  glslang::SpvOptions options;
  options.generateDebugInfo = true;
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(language), words, &options);
  return words;
}

Binary compile_as(const Source& source, const GlslSetup& setup) {
  Binary binary =
      without_debug_info(run_glslang(source, setup), source.path, source.first_line - 1, GlslIncludes::main_name);
  if (const Result<Done> valid = validate(binary); !valid) {
    unsupported(fmt::format("{}: {} accepts the shader, but its translation is invalid: {}", source.path,
                            name_of_linked_glslang(), valid.error().message));
  }
  widen_unsigned_indices(binary);
  if (setup.function == "main" && !setup.numbers_interface && preamble_for(source).empty()) binary.glsl = source.text;
  return binary;
}

}  // namespace

std::string name_of_linked_glslang() {
  return fmt::format("glslang {}.{}.{}", GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR, GLSLANG_VERSION_PATCH);
}

Result<std::vector<uint32_t>> run_linked_glslang(const ShaderText& text) {
  const TBuiltInResource* resources = limits();
  const auto messages =
      static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | (text.is_hlsl ? EShMsgReadHlsl : EShMsgDefault));
  const EShLanguage language = languages[static_cast<size_t>(text.stage)];
  const char* const characters = text.text.c_str();
  glslang::TShader shader(language);
  shader.setStrings(&characters, 1);
  set_environment(shader, text.is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, text.minor);
  if (text.is_hlsl) shader.setEntryPoint("main");
  if (!shader.parse(resources, default_version, false, messages))
    return Error{ErrorKind::unsupported, shader.getInfoLog()};
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages) || !program.mapIO()) return Error{ErrorKind::unsupported, program.getInfoLog()};
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(language), words);
  return words;
}

const Library& linked_glslang() {
  static const Library linked = [] {
    Library library{name_of_linked_glslang()};
    for (const std::string_view extension : recent_glsl_extensions) {
      const std::string text = fmt::format("#version 450\n#extension {} : require\nvoid main() {{}}", extension);
      const Result<Binary> binary = guarded([&] { return compile_as({text}, {6}); });
      if (!binary && binary.error().message.find("is newer than") != std::string::npos)
        library.lacking.push_back(extension);
    }
    return library;
  }();
  return linked;
}

Result<Binary> compile_glsl(const Source& source, std::string_view environment, ir::ShaderStage stage,
                            std::string_view function) {
  return guarded([&] {
    require_modest_source(source);
    GlslSetup setup{environment.empty() ? 3 : minor_version(source, environment), stage, function};
    const auto attempt = [&] { return guarded([&] { return compile_as(source, setup); }); };
    Result<Binary> binary = attempt();
    const auto complains_of = [&](std::string_view words) {
      return !binary && binary.error().message.find(words) != std::string::npos;
    };
    while (!binary) {
      if (!setup.numbers_interface && (complains_of("requires location") || complains_of("layout(binding=X)"))) {
        setup.numbers_interface = true;  // As a build does with -fauto-bind-uniforms and -fauto-map-locations.
      } else if (environment.empty() && setup.minor == 3 && complains_of("SPIR-V")) {
        setup.minor = 5;  // Some extensions ask for a later version by name.
      } else {
        break;
      }
      binary = attempt();
    }
    return *std::move(binary);
  });
}

}  // namespace lockstep::spirv
