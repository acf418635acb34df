// Any tool that turns SPIR-V into SPIR-V.
#include <fmt/format.h>

#include "oracle/target_kind.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/spirv_tool.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

class CommandTarget final : public VulkanSpirvTarget {
 public:
  explicit CommandTarget(const TargetOptions& options)
      : words_(split_words(options.argument).or_throw()), timeout_(options.timeout) {
    if (options.argument.find("{in}") == std::string::npos || options.argument.find("{out}") == std::string::npos) {
      reject("the target 'cmd' takes a command with {in} and {out}, such as 'cmd:spirv-opt -O {in} -o {out}'");
    }
    if (!options.tool.empty()) words_[0] = options.tool;
    const std::optional<std::string> path = find_program(words_[0]);
    if (!path) unsupported(fmt::format("{}: no such program", words_[0]));
    description_ = fmt::format("cmd: {} from {}", options.argument, identify_file(*path));
    name_ = path->substr(path->rfind('/') + 1);
  }

  std::string description() const override { return description_; }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    sink.entering(name_);
    yield(run_tool(words_, program.spirv.words, timeout_), name_, program, settings, sink);
  }

  std::vector<std::string> words_;
  double timeout_;
  std::string name_, description_;
};

Result<std::unique_ptr<Target>> make_command_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> { return std::make_unique<CommandTarget>(options); });
}

Recipe command_recipe(const Reproduction& finding) {
  const Test& test = finding.test;
  Recipe recipe;
  add_modules(test, recipe);
  recipe.remark =
      fmt::format("Then run {}, with {} for `{{in}}`. The reproducer has the inputs.", markdown_code(finding.argument),
                  test.programs.size() == 1 ? "`shader.spv`" : "each `.spv` file");
  return recipe;
}

}  // namespace

TargetKind command_kind() {
  return {.name = "cmd",
          .make = make_command_target,
          .trial_argument = "/bin/cp {in} {out}",
          .language = ir::Language::vulkan,
          .recipe = command_recipe};
}

}  // namespace lockstep
