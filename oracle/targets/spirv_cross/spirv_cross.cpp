// The target spirv-cross: SPIR-V to GLSL or HLSL, and back through the glslang that we link.
//
// Two tools are in that chain. A crash names its own, and only glslang can make SPIR-V invalid. For anything else,
// glslang first compiles the same shader as our own writer spells it, and has the blame if that goes wrong too. It also
// has the blame if the translation comes out right once there is no constant expression in it to fold.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/glsl/prepare.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/extensions.h"
#include "oracle/targets/glsl_tool.h"
#include "oracle/targets/glslang/front_end.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/spirv_cross/translator.h"
#include "oracle/targets/spirv_cross/unfolded.h"
#include "oracle/targets/spirv_cross/way_back.h"
#include "oracle/test/write_glsl.h"
#include "support/quoting.h"
#include "support/tool_time.h"

namespace lockstep {
namespace {

constexpr std::string_view translator_stage = "spirv-cross", front_end_stage = "glslang";
constexpr std::string_view hlsl_stage = "hlsl-round-trip";  // We have no HLSL of our own to try glslang with.
constexpr std::string_view own_stem = "plain", translated_stem = "translated";

bool names_hlsl(std::string_view argument) {
  if (!argument.empty() && argument != "glsl" && argument != "hlsl")
    reject(fmt::format("the target 'spirv-cross' goes through glsl or hlsl, not '{}'", argument));
  return argument == "hlsl";
}

spirv::ShaderText text_for(const Program& program, std::string text, bool is_hlsl) {
  constexpr unsigned least_minor = 3;  // SPIRV-Cross may use subgroup operations of its own.
  return {std::move(text), program.module.stage, std::max(least_minor, (program.spirv.words.at(1) >> 8) & 0xFF),
          is_hlsl};
}

std::string attachment_name(std::string_view stem, size_t program, const spirv::ShaderText& shader) {
  return file_name_for(shader, fmt::format("{}{}", stem, program == 0 ? "" : std::to_string(program + 1)));
}

// A test that the language cannot hold would come back changed through nobody's fault.
void require_translatable(const Program& program, bool is_hlsl) {
  const ir::Module& module = program.module;
  glsl::require_plain_floats(module);
  if (!is_hlsl) return;
  if (!program.entry.specializations.empty()) unsupported("specialization constants become macros in HLSL");
  if (module.stage != ir::ShaderStage::compute) unsupported("only compute shaders go through HLSL");
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space == ir::Space::push) unsupported("push constants come back from HLSL as a uniform buffer");
  }
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) == ir::Op::num_workgroups) unsupported("HLSL has no number of workgroups");
    }
  }
}

class SpirvCrossTarget final : public ThroughSource {
 public:
  explicit SpirvCrossTarget(const TargetOptions& options)
      : is_hlsl_(names_hlsl(options.argument)),
        translator_(options.tool, options.timeout),
        glslang_("", options.timeout) {
    introduce(fmt::format("spirv-cross: {}, through {} and {}", translator_.description(), is_hlsl_ ? "HLSL" : "GLSL",
                          spirv::name_of_linked_glslang()),
              {.timeout = options.timeout});
  }

  TargetLimits limits() const override {
    TargetLimits limits = ThroughSource::limits();
    limits.takes_padding = false;
    if (!is_hlsl_) return limits;
    limits.takes_graphics = false;
    limits.lacking.insert(limits.lacking.end(),
                          {"shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16", "bufferDeviceAddress",
                           "shaderStorageBufferArrayDynamicIndexing", "subgroupBasic", "numWorkgroups"});
    return limits;
  }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    for (size_t i = 0; in_full && i < test.programs.size(); ++i) {
      const Program& program = test.programs[i];
      const auto attach = [&](std::string_view stem, const spirv::ShaderText& shader) {
        if (!shader.text.empty())
          finding.explanation.attachments.push_back({attachment_name(stem, i, shader), shader.text});
      };
      attach(translated_stem, text_for(program, translator_.translate(program, false).text, false));
      if (is_hlsl_) attach(translated_stem, text_for(program, translator_.translate(program, true).text, true));
      const Result<spirv::ShaderText> own = glsl_for(program, {});
      if (own && finding.blame == front_end_stage) attach(own_stem, *own);
    }
  }

 private:
  // A way there and back, and whom it names if it gave no SPIR-V.
  struct Trip {
    ToolOutput output;
    std::string_view stage;
    bool has_inline_spirv = false;  // The text spells out instructions and capabilities, which glslang only copies.
    std::string glsl;               // What glslang was given, unless that was HLSL.
  };

  Trial try_extension(std::string_view name) const override {
    const Program probe{.spirv = spirv::probe_module(name).value()};
    if (translator_.translate(probe, is_hlsl_).refused) return Trial::refused;
    return try_in_glsl(name, [this](const spirv::ShaderText& shader) { return glslang_.compile(shader); });
  }

  ToolOutput compile_source(const spirv::ShaderText& shader) const {
    const InRole role(role_within_test(ToolRole::way_back));
    return glslang_.compile(shader);
  }

  Trip round_trip(const Program& program, bool is_hlsl, StageSink& sink) const {
    sink.entering(translator_stage);
    ToolOutput translated = translator_.translate(program, is_hlsl);
    if (translated.text.empty()) return {std::move(translated), translator_stage};
    const bool has_inline_spirv = translated.text.find("spirv_instruction") != std::string::npos;
    if (is_hlsl) count_buffers_in_bytes(translated.text);
    ToolOutput output = compile_source(text_for(program, translated.text, is_hlsl));
    const auto mended = output.refused ? without_constant_references(translated.text) : std::nullopt;
    if (mended) output = compile_source(text_for(program, *mended, is_hlsl));
    mark_shared_bindings(output.words);
    if (is_hlsl) truncate_remainders(output.words);
    if (output.fault != FindingKind::none) return {std::move(output), front_end_stage};
    // glslang takes only a part of HLSL.
    if (output.refused && !is_hlsl && !is_beyond_glslang(output.message, program.spirv.words))
      output = {.fault = FindingKind::invalid,
                .message = fmt::format("{}: {}{}{}", refusal_of_translation, gist_of_error(output.message),
                                       between_lines, output.message.substr(output.message.find(':') + 2))};
    if (is_hlsl) return {std::move(output), hlsl_stage, has_inline_spirv};
    return {std::move(output), translator_stage, has_inline_spirv, mended.value_or(translated.text)};
  }

  // glslang stops at its first error, so each attempt finds one more line that needs its constants.
  bool is_right_unfolded(const std::string& glsl, const Program& program, const Settings& settings,
                         StageSink& sink) const {
    constexpr size_t most_kept_lines = 32;
    for (std::set<size_t> kept; kept.size() <= most_kept_lines;) {
      const std::string text = with_nothing_to_fold(glsl, kept);
      ToolOutput output = compile_source(text_for(program, text, false));
      mark_shared_bindings(output.words);
      if (!output.words.empty()) return sink.approves(SpirvStage(output.words, program, settings, validator()));
      const std::optional<size_t> line = line_of_error(output.message, text);
      if (!line || !kept.insert(*line).second) break;
    }
    return false;
  }

  // Returns whether more stages are wanted.
  bool yield_trip(const Trip& trip, const Program& program, const Settings& settings, StageSink& sink) const {
    if (trip.output.words.empty()) return yield(trip.output, trip.stage, program, settings, sink, validator());
    const SpirvStage stage(trip.output.words, program, settings, validator());
    return sink.stage(sink.approves(stage) ? trip.stage : blame_for(trip, stage, program, settings, sink), stage);
  }

  // For SPIR-V that the sink does not approve.
  std::string_view blame_for(const Trip& trip, const SpirvStage& stage, const Program& program,
                             const Settings& settings, StageSink& sink) const {
    const std::optional<std::string> fault = stage.module() ? std::nullopt : stage.validate();
    // Inline SPIR-V can name a wrong type or lack a capability, but ids and specialization operations are glslang's
    // own.
    const auto says = [&](std::string_view words) { return fault->find(words) != std::string::npos; };
    const bool is_invalid =
        fault && (!trip.has_inline_spirv || says("has not been defined") || says("OpSpecConstantOp"));
    const bool is_misfolded =
        stage.module() && !trip.glsl.empty() && is_right_unfolded(trip.glsl, program, settings, sink);
    return is_invalid || is_misfolded ? front_end_stage : trip.stage;
  }

  bool yield_own_glsl(const Program& program, const Settings& settings, StageSink& sink) const {
    const Result<spirv::ShaderText> own = glsl_for(program, {});
    const ToolOutput output = own ? compile_source(*own) : ToolOutput{.refused = true};
    return output.refused || yield(output, front_end_stage, program, settings, sink, validator());
  }

  void compile_spirv(const Program& given, const Settings& settings, StageSink& sink) const override {
    require_translatable(given, is_hlsl_);
    const std::optional<Program> renamed = with_main_as_entry(given);
    const Program& program = renamed ? *renamed : given;
    const Trip trip = round_trip(given, is_hlsl_, sink);
    if (trip.output.words.empty()) return static_cast<void>(yield_trip(trip, program, settings, sink));
    const SpirvStage whole(trip.output.words, program, settings, validator());
    if (sink.approves(whole)) return static_cast<void>(sink.stage(translator_stage, whole));

    if (!yield_own_glsl(program, settings, sink)) return;
    if (!yield({given.spirv.words}, "read_spirv", given, settings, sink, validator())) return;
    // What is wrong in both languages is wrong in the part of SPIRV-Cross that they share.
    const Trip other = is_hlsl_ ? round_trip(given, false, sink) : Trip();
    if (!other.output.words.empty() && !yield_trip(other, program, settings, sink)) return;
    if (is_hlsl_ && !yield({given.spirv.words}, "read_spirv", given, settings, sink, validator())) return;
    sink.stage(blame_for(trip, whole, program, settings, sink), whole);
  }

  bool is_hlsl_;
  Translator translator_;
  Glslang glslang_;
};

Result<std::unique_ptr<Target>> make_spirv_cross_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> { return std::make_unique<SpirvCrossTarget>(options); });
}

const Project* spirv_cross_project(std::string_view /*description*/) {
  static const Project project{.name = "SPIRV-Cross",
                               .tracker = "https://github.com/KhronosGroup/SPIRV-Cross/issues",
                               .repository = "KhronosGroup/SPIRV-Cross",
                               .checklist = {"Try the newest spirv-cross, and search the tracker for the instruction.",
                                             "Read the translation, and make sure that the fault is in it."}};
  return &project;
}

// Where glslang has the blame, its maintainers need only the texts that it was given.
Recipe front_end_recipe(const Reproduction& finding) {
  Recipe recipe{.commands = "glslangValidator --version\n"};
  const std::vector<Attachment>& files = finding.verdict.explanation.attachments;
  for (size_t i = 0; i < finding.test.programs.size(); ++i) {
    for (const auto& [stem, is_hlsl] :
         {std::pair(own_stem, false), {translated_stem, false}, {translated_stem, true}}) {
      const spirv::ShaderText shader = text_for(finding.test.programs[i], "", is_hlsl);
      const std::string name = attachment_name(stem, i, shader), binary = name + ".spv";
      const auto file = std::ranges::find(files, name, &Attachment::name);
      if (file == files.end()) continue;
      recipe.inputs.push_back(*file);
      recipe.commands += fmt::format("glslangValidator {}\n", shell_line(glslang_arguments(shader, name, binary)));
      add_inspection(finding.verdict, binary, recipe);
    }
  }
  add_wrong_word(finding.verdict, recipe);
  if (names_hlsl(finding.argument))
    recipe.remark += " glslang has deprecated HLSL, so file this only if one of the GLSL texts shows it.";
  return recipe;
}

Recipe spirv_cross_recipe(const Reproduction& finding) {
  const Verdict& verdict = finding.verdict;
  if (verdict.blame == front_end_stage) return front_end_recipe(finding);
  const bool is_hlsl =
      names_hlsl(finding.argument) &&
      (verdict.blame == hlsl_stage || verdict.kind == FindingKind::crash || verdict.kind == FindingKind::hang);
  Recipe recipe;
  const std::vector<AssembledModule> modules = add_modules(finding.test, recipe);
  for (size_t i = 0; i < modules.size(); ++i) {
    const Program& program = finding.test.programs[i];
    const spirv::ShaderText shader = text_for(program, "", is_hlsl);
    const std::string text = file_name_for(shader, modules[i].stem);
    recipe.commands +=
        fmt::format("spirv-cross {}\ncat {}\n",
                    shell_line(translator_arguments(program, is_hlsl, modules[i].stem + ".spv", text)), text);
    if (verdict.kind == FindingKind::invalid)
      recipe.commands +=
          fmt::format("glslangValidator {}\n", shell_line(glslang_arguments(shader, text, text + ".spv")));
  }
  add_wrong_word(verdict, recipe);
  if (verdict.blame == hlsl_stage)
    recipe.remark += " The way through GLSL is right, so the fault is in this HLSL or in glslang's reading of it.";
  return recipe;
}

}  // namespace

TargetKind spirv_cross_kind() {
  return {.name = "spirv-cross",
          .make = make_spirv_cross_target,
          .language = ir::Language::vulkan,
          .is_probed = true,
          .kind_of_stage = [](std::string_view) { return StageKind::whole_compiler; },
          .project = spirv_cross_project,
          .recipe = spirv_cross_recipe};
}

}  // namespace lockstep
