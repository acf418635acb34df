#include "oracle/targets/spirv_cross/translator.h"

#include <fmt/format.h>
#include <spirv_cross/spirv_cross_c.h>

#include <array>
#include <memory>

#include "support/wire.h"

namespace lockstep {
namespace {

constexpr unsigned glsl_version = 460, shader_model = 60;

struct Translation {
  std::vector<uint32_t> words;
  spirv::EntryPoint entry;
  bool to_hlsl = false;
};
auto fields(Translation& job) { return std::tie(job.words, job.entry.name, job.entry.stage, job.to_hlsl); }

std::string translate_here(std::string_view packed, Activity& activity) {
  const auto job = wire::unpack<Translation>(packed);
  activity.enter("spirv-cross");
  const Result<std::string> text = cross_compile(job.words, job.entry, job.to_hlsl);
  return wire::pack(text ? ToolOutput{.text = *text} : ToolOutput{.refused = true, .message = text.error().message});
}

}  // namespace

Translator::Translator(const std::string& tool, double timeout) : timeout_(timeout), worker_(translate_here) {
  if (tool.empty()) return;
  path_ = find_program(tool).value_or("");
  if (path_.empty()) unsupported(fmt::format("{}: no such program", tool));
}

// Packages do not record the release, so the library goes by the version of its interface.
std::string Translator::description() const {
  if (!path_.empty()) return "SPIRV-Cross from " + identify_file(path_);
  unsigned major = 0, minor = 0, patch = 0;
  spvc_get_version(&major, &minor, &patch);
  return fmt::format("SPIRV-Cross {}.{}.{}, built in", major, minor, patch);
}

ToolOutput Translator::translate(const Program& program, bool to_hlsl) const {
  const std::vector<uint32_t>& words = program.spirv.words;
  if (path_.empty()) {
    const Translation job{words, {.name = program.entry.name, .stage = program.module.stage}, to_hlsl};
    return output_of(worker_.run(wire::pack(job), timeout_));
  }
  std::vector<std::string> arguments = translator_arguments(program, to_hlsl, "{in}", "{out}");
  arguments.insert(arguments.begin(), path_);
  return run_tool(std::move(arguments), {bytes_of(words), "in.spv", true}, timeout_);
}

std::vector<std::string> translator_arguments(const Program& program, bool to_hlsl, const std::string& from,
                                              const std::string& to) {
  constexpr std::array stages{"comp", "frag", "vert"};
  std::vector<std::string> arguments{"--vulkan-semantics", "--no-es", "--version", std::to_string(glsl_version)};
  if (to_hlsl) arguments = {"--hlsl", "--shader-model", std::to_string(shader_model)};
  if (const std::string& name = program.entry.name; !name.empty() && name != "main")
    arguments.insert(arguments.end(), {"--entry", name, "--stage", stages[static_cast<size_t>(program.module.stage)]});
  arguments.insert(arguments.end(), {from, "--output", to});
  return arguments;
}

Result<std::string> cross_compile(const std::vector<uint32_t>& words, const spirv::EntryPoint& entry, bool to_hlsl) {
  constexpr std::array models{SpvExecutionModelGLCompute, SpvExecutionModelFragment, SpvExecutionModelVertex};
  spvc_context context = nullptr;
  LOCKSTEP_CHECK(spvc_context_create(&context) == SPVC_SUCCESS);
  const std::unique_ptr<spvc_context_s, void (*)(spvc_context)> owner(context, spvc_context_destroy);
  const auto require = [&](spvc_result result) {
    if (result != SPVC_SUCCESS)
      unsupported(fmt::format("SPIRV-Cross: {}", spvc_context_get_last_error_string(context)));
  };
  return guarded([&] {
    spvc_parsed_ir module = nullptr;
    spvc_compiler compiler = nullptr;
    spvc_compiler_options options = nullptr;
    const char* source = nullptr;
    require(spvc_context_parse_spirv(context, words.data(), words.size(), &module));
    require(spvc_context_create_compiler(context, to_hlsl ? SPVC_BACKEND_HLSL : SPVC_BACKEND_GLSL, module,
                                         SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));
    if (!entry.name.empty())
      require(spvc_compiler_set_entry_point(compiler, entry.name.c_str(), models[static_cast<size_t>(entry.stage)]));
    require(spvc_compiler_create_compiler_options(compiler, &options));
    if (to_hlsl) {
      require(spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, shader_model));
    } else {
      require(spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_GLSL_VERSION, glsl_version));
      require(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_GLSL_ES, SPVC_FALSE));
      require(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, SPVC_TRUE));
    }
    require(spvc_compiler_install_compiler_options(compiler, options));
    require(spvc_compiler_compile(compiler, &source));
    return std::string(source);
  });
}

}  // namespace lockstep
