#include "oracle/targets/glsl_tool.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/spirv/output_checks.h"
#include "oracle/test/write_glsl.h"

namespace lockstep {
namespace {

struct Counterpart {
  std::string_view in_spirv, in_glsl;  // Empty: GLSL has no way to ask for it.
};

constexpr Counterpart counterparts[] = {
    {"SPV_KHR_float_controls", ""},
    {"SPV_KHR_float_controls2", ""},
    {"SPV_KHR_8bit_storage", "GL_EXT_shader_explicit_arithmetic_types_int8"},
    {"SPV_KHR_maximal_reconvergence", "GL_EXT_maximal_reconvergence"},
    {"SPV_KHR_physical_storage_buffer", "GL_EXT_buffer_reference"},
    {"SPV_KHR_quad_control", "GL_EXT_shader_quad_control"},
    {"SPV_KHR_subgroup_rotate", "GL_KHR_shader_subgroup_rotate"},
};

const Counterpart* counterpart_of(std::string_view extension) {
  const auto* found = std::ranges::find(counterparts, extension, &Counterpart::in_spirv);
  return found == std::end(counterparts) ? nullptr : found;
}

}  // namespace

TargetLimits ThroughSource::limits() const {
  TargetLimits limits = SpirvTool::limits();
  limits.dialect.negative_remainders = false;
  limits.lacking.insert(limits.lacking.end(),
                        {"variablePointers", "shaderSignedZeroInfNanPreserveFloat32", "shaderRoundingModeRTZFloat16"});
  limits.lacking.emplace_back("specializedLengths");  // Source text must also compile with the default length.
  return limits;
}

bool ThroughSource::takes_extension(std::string_view name) const {
  const Counterpart* row = counterpart_of(name);
  return (!row || !row->in_glsl.empty()) && SpirvTool::takes_extension(name);
}

// A tool that turns down the plain shader too tells nothing.
SpirvTool::Trial ThroughSource::try_in_glsl(std::string_view extension,
                                            const std::function<ToolOutput(const spirv::ShaderText&)>& compile) {
  const Counterpart* row = counterpart_of(extension);
  if (!row) return Trial::taken;
  const auto attempt = [&](std::string_view line) {
    return compile({fmt::format("#version 460\n{}\nlayout(local_size_x = 1) in;\nvoid main() {{}}\n", line)});
  };
  const ToolOutput output = attempt(fmt::format("#extension {} : require", row->in_glsl));
  if (output.fault == FindingKind::hang) return Trial::hung;
  return output.refused && !attempt("").refused ? Trial::refused : Trial::taken;
}

TargetLimits GlslTool::limits() const {
  TargetLimits limits = ThroughSource::limits();
  limits.starts_from_glsl = true;
  return limits;
}

Settings GlslTool::settle(const Test& test) const {
  Settings settings = test.settings;
  settings.glsl_spellings = glsl_spellings_of(settings);
  return settings;
}

SpirvTool::Trial GlslTool::try_extension(std::string_view name) const {
  return try_in_glsl(name, [this](const spirv::ShaderText& shader) { return compile_glsl(shader); });
}

void GlslTool::compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const {
  const spirv::ShaderText shader = glsl_for(program, settings).or_throw();
  const std::string name = stage_name();
  sink.entering(name);
  const std::optional<Program> renamed = with_main_as_entry(program);
  const ToolOutput output = compile_glsl(shader);
  screen(program, output);
  yield(output, name, renamed ? *renamed : program, settings, sink, validator());
}

std::string file_name_for(const spirv::ShaderText& shader, std::string_view stem) {
  constexpr std::array stages{"comp", "frag", "vert"};
  return fmt::format("{}.{}{}", stem, stages[static_cast<size_t>(shader.stage)], shader.is_hlsl ? ".hlsl" : "");
}

std::optional<Program> with_main_as_entry(const Program& program) {
  const std::string& name = program.entry.name;
  if ((name.empty() ? spirv::default_entry_point(program.spirv.words) : name) == "main") return std::nullopt;
  Program renamed = program;
  renamed.entry.name = "main";
  return renamed;
}

std::vector<std::pair<std::string, spirv::ShaderText>> add_glsl(const Test& test, Recipe& recipe) {
  std::vector<std::pair<std::string, spirv::ShaderText>> files;
  for (const Program& program : test.programs) {
    spirv::ShaderText shader = glsl_for(program, test.settings).or_throw();
    std::string name = file_name_for(shader, files.empty() ? "shader" : fmt::format("shader{}", files.size() + 1));
    recipe.inputs.push_back({name, shader.text});
    files.emplace_back(std::move(name), std::move(shader));
  }
  return files;
}

}  // namespace lockstep
