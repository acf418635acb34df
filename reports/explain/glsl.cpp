#include "reports/explain/glsl.h"

#include <fmt/format.h>
#include <spirv_cross/spirv_cross_c.h>

#include <memory>

#include "compiler/spirv/writer.h"

namespace lockstep {
namespace {

std::string cross_compile(const std::vector<uint32_t>& words) {
  spvc_context context = nullptr;
  LOCKSTEP_CHECK(spvc_context_create(&context) == SPVC_SUCCESS);
  const std::unique_ptr<spvc_context_s, void (*)(spvc_context)> owner(context, spvc_context_destroy);
  const auto require = [&](spvc_result result) {
    if (result != SPVC_SUCCESS)
      unsupported(fmt::format("SPIRV-Cross: {}", spvc_context_get_last_error_string(context)));
  };
  spvc_parsed_ir module = nullptr;
  spvc_compiler compiler = nullptr;
  spvc_compiler_options options = nullptr;
  const char* source = nullptr;
  require(spvc_context_parse_spirv(context, words.data(), words.size(), &module));
  require(
      spvc_context_create_compiler(context, SPVC_BACKEND_GLSL, module, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));
  require(spvc_compiler_create_compiler_options(compiler, &options));
  require(spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_GLSL_VERSION, 450));
  require(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, SPVC_TRUE));
  require(spvc_compiler_install_compiler_options(compiler, options));
  require(spvc_compiler_compile(compiler, &source));
  return source;
}

}  // namespace

Result<std::string> glsl_of(const Test& test) {
  return guarded([&] {
    std::string text;
    for (const Program& program : test.programs) {
      if (program.module.language != ir::Language::vulkan) unsupported("an OpenCL kernel has no form in GLSL");
      if (test.programs.size() > 1) text += fmt::format("// {}\n", program.name);
      text += cross_compile(program.spirv.words.empty() ? spirv::write(program.module)->words : program.spirv.words);
    }
    return text;
  });
}

}  // namespace lockstep
