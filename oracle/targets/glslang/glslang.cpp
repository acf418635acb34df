// The target glslang: GLSL to SPIR-V.
#include <fmt/format.h>

#include "oracle/targets/glsl_tool.h"
#include "oracle/targets/glslang/front_end.h"
#include "oracle/targets/recipes.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

class GlslangTarget final : public GlslTool {
 public:
  explicit GlslangTarget(const TargetOptions& options) : glslang_(options.tool, options.timeout) {
    if (!options.argument.empty())
      reject("the target 'glslang' takes no flags; for those, use 'cmd:glslang FLAGS {in.glsl} -o {out}'");
    introduce("glslang: " + glslang_.description(), {.beside = glslang_.path(), .timeout = options.timeout});
  }

 private:
  std::string stage_name() const override { return "glslang"; }
  ToolOutput compile_glsl(const spirv::ShaderText& shader) const override { return glslang_.compile(shader); }

  Glslang glslang_;
};

Result<std::unique_ptr<Target>> make_glslang_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> { return std::make_unique<GlslangTarget>(options); });
}

const Project* glslang_project(std::string_view /*description*/) {
  static const Project project{.name = "glslang",
                               .tracker = "https://github.com/KhronosGroup/glslang/issues",
                               .repository = "KhronosGroup/glslang",
                               .checklist = {"Try the newest glslang, and search the tracker for the construct."}};
  return &project;
}

Recipe glslang_recipe(const Reproduction& finding) {
  Recipe recipe{.commands = "glslangValidator --version  # Put the build in question first on the PATH.\n"};
  for (const auto& [name, shader] : add_glsl(finding.test, recipe)) {
    const std::string binary = name + ".spv";
    recipe.commands += fmt::format("glslangValidator {}\n", shell_line(glslang_arguments(shader, name, binary)));
    add_inspection(finding.verdict, binary, recipe);
  }
  add_wrong_word(finding.verdict, recipe);
  return recipe;
}

}  // namespace

TargetKind glslang_kind() {
  return {.name = "glslang",
          .make = make_glslang_target,
          .language = ir::Language::vulkan,
          .is_probed = true,
          .kind_of_stage = [](std::string_view) { return StageKind::whole_compiler; },
          .project = glslang_project,
          .recipe = glslang_recipe};
}

}  // namespace lockstep
