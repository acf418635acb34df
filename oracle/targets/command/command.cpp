// Any tool that turns SPIR-V or GLSL into SPIR-V.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/validation.h"
#include "oracle/target_kind.h"
#include "oracle/targets/glsl_tool.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/tool_process.h"
#include "support/process.h"
#include "support/quoting.h"
#include "support/text.h"

namespace lockstep {
namespace {

constexpr std::string_view glsl_input = "{in.glsl}", wgsl_file = "{mid.wgsl}";

bool takes_glsl(std::string_view command) { return command.find(glsl_input) != std::string_view::npos; }

// The words to run, and what a target says of them.
struct CommandLine {
  explicit CommandLine(const TargetOptions& options)
      : words(split_words(options.argument).or_throw()),
        timeout(options.timeout),
        passes_through_wgsl(options.argument.find(wgsl_file) != std::string::npos) {
    const bool takes_spirv = options.argument.find("{in}") != std::string::npos;
    if (takes_spirv == takes_glsl(options.argument) || options.argument.find("{out}") == std::string::npos) {
      reject(
          "the target 'cmd' takes a command with {in} and {out}, such as 'cmd:spirv-opt -O {in} -o {out}', or with "
          "{in.glsl} in place of {in}");
    }
    for (std::string& word : words) replace_all(word, wgsl_file, "{out}.wgsl");
    validator = {.legalizes = std::ranges::count(words, spirv::legalization_flag) != 0, .timeout = timeout};
    std::ranges::copy_if(words, std::back_inserter(validator.flags), spirv::relaxes_validation);

    const std::string newest = options.tool == newest_name ? path_or_newest(options.tool, "bin").or_throw() : "";
    if (!options.tool.empty()) words[0] = newest.empty() ? options.tool : among_newest(newest, options.argument);
    const std::optional<std::string> path = find_program(words[0]);
    if (!path) unsupported(fmt::format("{}: no such program", words[0]));
    name = path->substr(path->rfind('/') + 1);
    description = fmt::format("cmd: {} from {}", options.argument, identify_file(*path));
    if (may_have_come_with_a_validator(*path)) validator.beside = *path;
    if (!newest.empty() && !path->starts_with(newest)) {
      const char* usual = std::getenv("PATH");
      words.insert(words.begin(), {"env", fmt::format("PATH={}:{}", newest, usual ? usual : "/usr/bin:/bin")});
      description += fmt::format(", with {} first on the PATH", newest);
      validator.beside = newest + "/spirv-opt";
    }
  }

  // The newest program of the first word's name. A shell or a script stays, and will find the newest on the PATH.
  std::string among_newest(const std::string& folder, std::string_view command) const {
    const std::string program = std::filesystem::path(words[0]).filename();
    if (const std::optional<std::string> path = find_program(fmt::format("{}/{}", folder, program))) return *path;
    const std::optional<std::string> first = find_program(words[0]);
    const auto is_named = [&](const std::filesystem::directory_entry& entry) {
      return command.find(entry.path().filename().string()) != std::string_view::npos;
    };
    const bool is_shell = program == "sh" || program == "bash";
    if (first && !is_shell && !is_script(*first) &&
        std::ranges::none_of(std::filesystem::directory_iterator(folder), is_named))
      reject(fmt::format("{}: the command runs none of the programs in {}", newest_name, folder));
    return words[0];
  }

  // WGSL cannot keep floats from being rearranged or flushed, and lets a compiler assume that all are finite.
  TargetLimits narrowed(TargetLimits limits) const {
    if (!passes_through_wgsl) return limits;
    limits.dialect.fast_math = true;
    for (const char* control :
         {"SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"}) {
      for (const unsigned bits : {16U, 32U, 64U})
        limits.lacking.push_back(fmt::format("shader{}Float{}", control, bits));
    }
    return limits;
  }

  std::vector<std::string> words;
  double timeout;
  bool passes_through_wgsl;
  std::string name, description;
  Validator::Choice validator;
};

class CommandTarget final : public SpirvTool {
 public:
  explicit CommandTarget(const TargetOptions& options) : line_(options) {
    introduce(line_.description, line_.validator);
  }

  TargetLimits limits() const override { return line_.narrowed(SpirvTool::limits()); }

 private:
  // A tool that turns down the plain module too, or this one only now and then, tells nothing. One that crashes or
  // hangs has a bug for tests to find.
  Trial try_extension(std::string_view name) const override {
    const auto attempt = [&](std::string_view extension) {
      const ToolOutput output = run_tool(line_.words, spirv::probe_module(extension).value().words, line_.timeout);
      if (output.fault == FindingKind::hang) return Trial::hung;
      return output.refused ? Trial::refused : Trial::taken;
    };
    if (const Trial first = attempt(name); first != Trial::refused) return first;
    const Trial plain = attempt("");
    if (plain == Trial::taken) return attempt(name);
    return plain == Trial::hung ? Trial::hung : Trial::taken;
  }

  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    sink.entering(line_.name);
    yield(run_tool(line_.words, program.spirv.words, line_.timeout), line_.name, program, settings, sink,
          validator().for_input(program.spirv));
  }

  CommandLine line_;
};

class GlslCommandTarget final : public GlslTool {
 public:
  explicit GlslCommandTarget(const TargetOptions& options) : line_(options) {
    introduce(line_.description, line_.validator);
  }

  TargetLimits limits() const override { return line_.narrowed(GlslTool::limits()); }

 private:
  std::string stage_name() const override { return line_.name; }

  ToolOutput compile_glsl(const spirv::ShaderText& shader) const override {
    constexpr std::array stages{"compute", "fragment", "vertex"};
    std::vector<std::string> words = line_.words;
    for (std::string& word : words) {
      replace_all(word, glsl_input, "{in}");
      replace_all(word, "{stage}", stages[static_cast<size_t>(shader.stage)]);
    }
    return run_tool(std::move(words), {shader.text, file_name_for(shader)}, line_.timeout);
  }

  CommandLine line_;
};

Result<std::unique_ptr<Target>> make_command_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> {
    if (takes_glsl(options.argument)) return std::make_unique<GlslCommandTarget>(options);
    return std::make_unique<CommandTarget>(options);
  });
}

Recipe command_recipe(const Reproduction& finding) {
  const Test& test = finding.test;
  Recipe recipe;
  if (takes_glsl(finding.argument)) {
    const std::string first = add_glsl(test, recipe).at(0).first;
    recipe.remark =
        fmt::format("Run {}, with {} for `{}`. The reproducer has the inputs.", markdown_code(finding.argument),
                    test.programs.size() == 1 ? markdown_code(first) : "each shader", glsl_input);
    return recipe;
  }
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
