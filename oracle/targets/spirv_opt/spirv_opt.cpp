// SPIRV-Tools' optimizer: the one that we link, or a user's own binary.
//
// Its passes share cached analyses, so running them one at a time would hide the bugs of a stale cache. The whole
// pipeline runs in one go; only if that goes wrong do its prefixes, each from the start, to name the pass.
#include <fmt/format.h>

#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/tools.h"
#include "oracle/target_kind.h"
#include "oracle/targets/side_worker.h"
#include "oracle/targets/spirv_opt/filing.h"
#include "oracle/targets/spirv_opt/spirv_opt_passes.h"
#include "oracle/targets/spirv_tool.h"
#include "support/process.h"
#include "support/wire.h"

namespace lockstep {

auto fields(ToolOutput& output) { return std::tie(output.words, output.fault, output.refused, output.message); }

namespace {

using Flags = SpirvOptPasses::Flags;

struct Request {
  std::vector<uint32_t> words;
  Flags flags;
};
auto fields(Request& request) { return std::tie(request.words, request.flags); }

std::string optimize_here(std::string_view packed, Activity& activity) {
  const auto request = wire::unpack<Request>(packed);
  activity.enter("spirv-opt");
  const auto words = spirv::optimize(request.words, request.flags);
  return wire::pack(words ? ToolOutput{*words} : ToolOutput{.refused = true, .message = words.error().message});
}

// "--loop-fusion=20" is the stage "loop-fusion".
std::string stage_name(const std::string& flag) {
  const size_t start = std::min(flag.find_first_not_of('-'), flag.size());
  return flag.substr(start, flag.find('=') - start);
}

// The tool, wherever it is.
class Optimizer {
 public:
  explicit Optimizer(const TargetOptions& options) : timeout_(options.timeout) {
    if (options.tool.empty()) return;
    path_ = find_program(options.tool).value_or("");
    if (path_.empty()) unsupported(fmt::format("{}: no such program", options.tool));
  }

  std::string description() const {
    if (path_.empty()) return fmt::format("spirv-opt: {}, built in", spirv::optimizer_version());
    const ProcessResult answer = run_process({path_, "--version"}, timeout_).or_throw();
    const std::string& version = answer.out.empty() ? answer.err : answer.out;  // 2026.4 prints it as an error.
    return fmt::format("spirv-opt: {} from {}", version.substr(0, version.find('\n')), identify_file(path_));
  }

  // One flag for each pass. A binary names the passes of -O when asked to print the module before each.
  Flags expand(const Flags& flags) const {
    if (path_.empty()) return spirv::optimizer_passes(flags).or_throw();
    const std::vector<uint32_t> empty = spirv::compile_glsl({"#version 450\nvoid main() {}", "empty.comp"})->words;
    Flags passes;
    for (const std::string& flag : flags) {
      const ProcessResult result = run_process({path_, flag, "--print-all", "-", "-o", "/dev/null"}, timeout_,
                                               {reinterpret_cast<const char*>(empty.data()), 4 * empty.size()})
                                       .or_throw();
      if (!result.succeeded())
        reject(fmt::format("{} {} {}: {}", path_, flag, result.ending(), result.err.substr(0, result.err.find('\n'))));
      constexpr std::string_view marker = "; IR before pass ";
      Flags named;
      for (size_t at = result.err.find(marker); at != std::string::npos; at = result.err.find(marker, at)) {
        at += marker.size();
        named.push_back("--" + result.err.substr(at, result.err.find('\n', at) - at));
      }
      if (named.size() <= 1) named = {flag};
      passes.insert(passes.end(), named.begin(), named.end());
    }
    return passes;
  }

  ToolOutput run(const std::vector<uint32_t>& words, Flags flags, double share_of_timeout = 1) const {
    const double timeout = share_of_timeout * timeout_;
    if (!path_.empty()) {
      flags.insert(flags.begin(), {path_, "--skip-validation", "{in}", "-o", "{out}"});
      return run_tool(std::move(flags), words, timeout);
    }
    const Reply reply = worker_.run(wire::pack(Request{words, std::move(flags)}), timeout);
    if (reply.answered()) return wire::unpack<ToolOutput>(reply.text);
    return {.fault = reply.end == Reply::End::hung ? FindingKind::hang : FindingKind::crash, .message = reply.text};
  }

 private:
  std::string path_;
  double timeout_;
  mutable SideWorker worker_{optimize_here};
};

SpirvOptPasses passes_for(const std::string& argument, const Optimizer& optimizer) {
  Flags given, extra;
  const Flags words = split_words(argument).or_throw();
  for (const std::string& word : words) {
    (word.starts_with('+') ? extra : given).push_back(word.substr(word.starts_with('+')));
  }
  if (!given.empty() && !extra.empty()) reject("spirv-opt takes a pipeline, or passes to add with +, but not both");
  return {optimizer.expand(given), optimizer.expand(extra), optimizer.expand({"-O"})};
}

class SpirvOptTarget final : public VulkanSpirvTarget {
 public:
  explicit SpirvOptTarget(const TargetOptions& options)
      : optimizer_(options),
        passes_(passes_for(options.argument, optimizer_)),
        description_(optimizer_.description()) {}

  std::string description() const override { return description_; }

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

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    const Flags& flags = settings.tool_passes;
    passes_.require_known(flags);
    sink.entering("spirv-opt");
    // Only a prefix can name a pass that hangs, so the time to be sure of that is better spent there.
    const ToolOutput whole = optimizer_.run(program.spirv.words, flags, 0.1);
    if (whole.refused) unsupported(whole.message);
    if (whole.fault == FindingKind::none) {
      const SpirvStage stage(whole.words, program, settings);
      if (sink.approves(stage)) return static_cast<void>(sink.stage("spirv-opt", stage));
    }
    // A fault that the input already shows is our front end's, not the optimizer's.
    if (!yield({program.spirv.words}, "read_spirv", program, settings, sink)) return;
    std::vector<uint32_t> previous = program.spirv.words;
    for (auto end = flags.begin(); end != flags.end();) {
      const std::string name = stage_name(*end++);
      sink.entering(name);
      const bool is_known = end == flags.end() && whole.fault != FindingKind::hang;
      const ToolOutput output = is_known ? whole : optimizer_.run(program.spirv.words, {flags.begin(), end});
      if (output.words == previous) continue;
      if (!yield(output, name, program, settings, sink)) return;
      previous = output.words;
    }
  }

  Optimizer optimizer_;
  SpirvOptPasses passes_;
  std::string description_;
};

Result<std::unique_ptr<Target>> make_spirv_opt_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> { return std::make_unique<SpirvOptTarget>(options); });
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
