// Any tool that turns SPIR-V into SPIR-V.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/validation.h"
#include "oracle/target_kind.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/tool_process.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

// /usr/bin/spirv-val is beside everything there, but of one release only with the other SPIR-V tools.
bool may_have_come_with_a_validator(const std::filesystem::path& program) {
  const bool is_among_all = program.parent_path() == "/usr/bin" || program.parent_path() == "/bin";
  return !is_among_all || program.filename().string().starts_with("spirv-");
}

class CommandTarget final : public SpirvTool {
 public:
  explicit CommandTarget(const TargetOptions& options)
      : words_(split_words(options.argument).or_throw()), timeout_(options.timeout) {
    if (options.argument.find("{in}") == std::string::npos || options.argument.find("{out}") == std::string::npos) {
      reject("the target 'cmd' takes a command with {in} and {out}, such as 'cmd:spirv-opt -O {in} -o {out}'");
    }
    Validator::Choice validator{.legalizes = std::ranges::count(words_, spirv::legalization_flag) != 0,
                                .timeout = timeout_};
    std::ranges::copy_if(words_, std::back_inserter(validator.flags), spirv::relaxes_validation);

    const std::string newest = options.tool == newest_name ? path_or_newest(options.tool, "bin").or_throw() : "";
    if (!options.tool.empty()) words_[0] = newest.empty() ? options.tool : among_newest(newest, options.argument);
    const std::optional<std::string> path = find_program(words_[0]);
    if (!path) unsupported(fmt::format("{}: no such program", words_[0]));
    name_ = path->substr(path->rfind('/') + 1);
    std::string description = fmt::format("cmd: {} from {}", options.argument, identify_file(*path));
    if (may_have_come_with_a_validator(*path)) validator.beside = *path;
    if (!newest.empty() && !path->starts_with(newest)) {
      const char* usual = std::getenv("PATH");
      words_.insert(words_.begin(), {"env", fmt::format("PATH={}:{}", newest, usual ? usual : "/usr/bin:/bin")});
      description += fmt::format(", with {} first on the PATH", newest);
      validator.beside = newest + "/spirv-opt";
    }
    introduce(std::move(description), std::move(validator));
  }

 private:
  // The newest program of the first word's name. A shell or a script stays, and will find the newest on the PATH.
  std::string among_newest(const std::string& folder, std::string_view command) const {
    const std::string name = std::filesystem::path(words_[0]).filename();
    if (const std::optional<std::string> path = find_program(fmt::format("{}/{}", folder, name))) return *path;
    const std::optional<std::string> first = find_program(words_[0]);
    const auto is_named = [&](const std::filesystem::directory_entry& program) {
      return command.find(program.path().filename().string()) != std::string_view::npos;
    };
    const bool is_shell = name == "sh" || name == "bash";
    if (first && !is_shell && !is_script(*first) &&
        std::ranges::none_of(std::filesystem::directory_iterator(folder), is_named))
      reject(fmt::format("{}: the command runs none of the programs in {}", newest_name, folder));
    return words_[0];
  }

  // A tool that turns down the plain module too, or this one only now and then, tells nothing. One that crashes or
  // hangs has a bug for tests to find.
  Trial try_extension(std::string_view name) const override {
    const auto attempt = [&](std::string_view extension) {
      const ToolOutput output = run_tool(words_, spirv::probe_module(extension).value().words, timeout_);
      if (output.fault == FindingKind::hang) return Trial::hung;
      return output.refused ? Trial::refused : Trial::taken;
    };
    if (const Trial first = attempt(name); first != Trial::refused) return first;
    const Trial plain = attempt("");
    if (plain == Trial::taken) return attempt(name);
    return plain == Trial::hung ? Trial::hung : Trial::taken;
  }

  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    sink.entering(name_);
    yield(run_tool(words_, program.spirv.words, timeout_), name_, program, settings, sink,
          validator().for_input(program.spirv));
  }

  std::vector<std::string> words_;
  double timeout_;
  std::string name_;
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
          .is_probed = true,
          .recipe = command_recipe};
}

}  // namespace lockstep
