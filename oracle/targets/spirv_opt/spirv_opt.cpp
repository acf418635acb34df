// The target spirv-opt.
//
// Its passes share cached analyses, so running them one at a time would hide the bugs of a stale cache. The whole
// pipeline runs in one go; only if that goes wrong do its prefixes, each from the start, to name the pass.
#include <fmt/format.h>

#include <map>
#include <set>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/words.h"
#include "oracle/target_kind.h"
#include "oracle/targets/spirv_opt/arguments.h"
#include "oracle/targets/spirv_opt/filing.h"
#include "oracle/targets/spirv_opt/optimizer.h"
#include "oracle/targets/spirv_opt/prefixes.h"
#include "oracle/targets/spirv_opt/spirv_opt_passes.h"
#include "oracle/targets/spirv_opt/stale.h"

namespace lockstep {
namespace {

using Flags = SpirvOptPasses::Flags;

// A sampled image must be loaded in the block that consumes it, but the validator holds only OpSampledImage to that.
// So its complaint may come from a pass that merely makes such an instruction of a load that an earlier one has moved.
constexpr std::string_view stray_sampled_image = "OpSampledImage instructions must be in the same block";

bool has_stray_image_load(const std::vector<uint32_t>& words) {
  using spv::Op;
  std::set<uint32_t> types;
  std::map<uint32_t, uint32_t> block_of_load;
  uint32_t block = 0;
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (in.op() == Op::OpTypeSampledImage) types.insert(in[1]);
    if (in.op() == Op::OpLabel) block = in[1];
    if (in.op() == Op::OpLoad && types.contains(in[1])) block_of_load[in[2]] = block;
    if (in.op() < Op::OpImageSampleImplicitLod || in.op() > Op::OpImageQueryLod) continue;
    if (const auto load = block_of_load.find(in[3]); load != block_of_load.end() && load->second != block) return true;
  }
  return false;
}

class SpirvOptTarget final : public SpirvTool {
 public:
  SpirvOptTarget(const TargetOptions& options, const SpirvOptArguments& arguments)
      : optimizer_(options.tool, arguments.options, options.timeout), passes_(arguments, optimizer_) {
    introduce(optimizer_.description(), {.beside = optimizer_.path(),
                                         .is_optimizer = true,
                                         .flags = arguments.for_validator,
                                         .legalizes = arguments.legalizes,
                                         .timeout = options.timeout});
  }

  Settings settle(const Test& test) const override {
    Settings settings = test.settings;
    settings.tool_passes = passes_.choose(test);
    return settings;
  }

  std::optional<Settings> without(const Verdict& finding, const Settings& settings) const override {
    Settings rest = settings;
    const auto is_blamed = [&](const std::string& flag) { return stage_name(flag) == finding.blame; };
    // An empty pipeline would leave the choice to `settle` again.
    if (std::erase_if(rest.tool_passes, is_blamed) == 0 || rest.tool_passes.empty()) return std::nullopt;
    return rest;
  }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    blame_stale_analysis(optimizer_, validator(), test, finding, in_full);
  }

 private:
  // One that only some of the passes skip is still worth having, for the others.
  Trial try_extension(std::string_view name) const override {
    const bool is_taken = optimizer_.reads_extension(name) && !optimizer_.skips_modules_with(name, passes_.given());
    return is_taken ? Trial::taken : Trial::refused;
  }

  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    const Flags& flags = settings.tool_passes;
    passes_.require_known(flags);
    const Validator rules = validator().for_input(program.spirv);
    sink.entering("spirv-opt");
    // Only a prefix can name a pass that hangs, so the time to be sure of that is better spent there.
    const ToolOutput whole = optimizer_.run(program.spirv.words, flags, 0.1);
    if (whole.refused) unsupported(whole.message);
    if (whole.words == program.spirv.words) require_some_pass_to_look(program.spirv, flags);
    bool seeks_stray_load = false;
    if (whole.fault == FindingKind::none) {
      const SpirvStage stage(whole.words, program, settings, rules);
      if (sink.approves(stage)) return static_cast<void>(sink.stage("spirv-opt", stage));
      seeks_stray_load = stage.validate().value_or("").find(stray_sampled_image) != std::string::npos &&
                         !has_stray_image_load(program.spirv.words);
    }
    // A fault that the input already shows is our front end's, not the optimizer's.
    if (!yield({program.spirv.words}, "read_spirv", program, settings, sink, rules)) return;
    prefixes_.start(program.spirv.words, flags, whole);
    std::vector<uint32_t> previous = program.spirv.words;
    for (auto end = flags.begin(); end != flags.end();) {
      const std::string name = stage_name(*end++);
      sink.entering(name);
      const bool is_known = end == flags.end() && whole.fault != FindingKind::hang;
      const ToolOutput output = is_known ? whole : prefixes_.output_of(optimizer_, end - flags.begin());
      if (output.words == previous) continue;
      if (!yield(output, name, program, settings, sink, rules)) return;
      if (seeks_stray_load && has_stray_image_load(output.words))
        return sink.failed(name, FindingKind::invalid, "a sampled image is loaded outside the block that consumes it");
      previous = output.words;
    }
  }

  void require_some_pass_to_look(const spirv::Binary& input, const Flags& flags) const {
    for (const std::string& extension : spirv::declared_extensions(input.words)) {
      if (optimizer_.skips_modules_with(extension, flags))
        unsupported(fmt::format("each pass of the pipeline skips a module that declares {}", extension));
    }
  }

  Optimizer optimizer_;
  SpirvOptPasses passes_;
  mutable Prefixes prefixes_;
};

Result<std::unique_ptr<Target>> make_spirv_opt_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> {
    return std::make_unique<SpirvOptTarget>(options, parse_spirv_opt_arguments(options.argument, true));
  });
}

StageKind kind_of_optimizer_stage(std::string_view stage) {
  return stage == "spirv-opt" ? StageKind::whole_compiler : StageKind::pass;
}

}  // namespace

TargetKind spirv_opt_kind() {
  return {.name = "spirv-opt",
          .make = make_spirv_opt_target,
          .language = ir::Language::vulkan,
          .kind_of_stage = kind_of_optimizer_stage,
          .project = spirv_tools_project,
          .recipe = spirv_opt_recipe};
}

}  // namespace lockstep
