// Any tool that turns SPIR-V or GLSL into SPIR-V.
#include <array>

#include "compiler/spirv/extensions.h"
#include "oracle/targets/command/command_line.h"
#include "oracle/targets/command/filing.h"
#include "oracle/targets/command/freezing.h"
#include "oracle/targets/glsl_tool.h"
#include "support/text.h"

namespace lockstep {
namespace {

class CommandTarget final : public SpirvTool {
 public:
  explicit CommandTarget(const TargetOptions& options) : line_(options) {
    introduce(line_.description, line_.validator);
  }

  TargetLimits limits() const override { return line_.narrowed(SpirvTool::limits()); }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    if (!in_full || !line_.passes_through_wgsl || finding.kind == FindingKind::hang) return;
    for (size_t i = 0; i < test.programs.size(); ++i) {
      const ToolInput input{
          .contents = bytes_of(test.programs[i].spirv.words), .name = "in.spv", .by_product = ".wgsl"};
      const std::string text = run_steps(line_.steps, input, line_.timeout).text;
      const std::string name = "translated" + (i == 0 ? "" : std::to_string(i + 1)) + ".wgsl";
      if (!text.empty()) finding.explanation.attachments.push_back({name, text});
    }
  }

 private:
  ToolOutput run(const std::vector<uint32_t>& words) const {
    return run_steps(line_.steps, {bytes_of(words), "in.spv"}, line_.timeout);
  }

  // A tool that turns down the plain module too, or this one only now and then, tells nothing. One that crashes or
  // hangs has a bug for tests to find.
  Trial try_extension(std::string_view name) const override {
    const auto attempt = [&](std::string_view extension) {
      const ToolOutput output = run(spirv::probe_module(extension).value().words);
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
    const ToolOutput output = run(program.spirv.words);
    freezing_.require_kept(program, output, [this] { return run(command::specialized_spirv()); });
    yield(output, line_.name, program, settings, sink, validator().for_input(program.spirv));
  }

  command::CommandLine line_;
  command::FreezeCheck freezing_;
};

class GlslCommandTarget final : public GlslTool {
 public:
  explicit GlslCommandTarget(const TargetOptions& options) : line_(options) {
    introduce(line_.description, line_.validator);
  }

  TargetLimits limits() const override { return line_.narrowed(GlslTool::limits()); }

 private:
  std::string stage_name() const override { return line_.name; }

  void screen(const Program& program, const ToolOutput& output) const override {
    freezing_.require_kept(program, output, [this] { return compile_glsl(command::specialized_glsl()); });
  }

  ToolOutput compile_glsl(const spirv::ShaderText& shader) const override {
    constexpr std::array stages{"compute", "fragment", "vertex"};
    Steps steps = line_.steps;
    for (std::vector<std::string>& words : steps) {
      for (std::string& word : words) {
        replace_all(word, command::glsl_input, "{in}");
        replace_all(word, "{stage}", stages[static_cast<size_t>(shader.stage)]);
      }
    }
    return run_steps(std::move(steps), {shader.text, file_name_for(shader)}, line_.timeout);
  }

  command::CommandLine line_;
  command::FreezeCheck freezing_;
};

Result<std::unique_ptr<Target>> make_command_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> {
    if (command::takes_glsl(options.argument)) return std::make_unique<GlslCommandTarget>(options);
    return std::make_unique<CommandTarget>(options);
  });
}

}  // namespace

TargetKind command_kind() {
  return {.name = "cmd",
          .make = make_command_target,
          .trial_argument = "/bin/cp {in} {out}",
          .language = ir::Language::vulkan,
          .is_probed = true,
          .project = command::project_of,
          .usual_name = command::usual_name_of,
          .recipe = command::recipe_of};
}

}  // namespace lockstep
