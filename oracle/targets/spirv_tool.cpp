#include "oracle/targets/spirv_tool.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "compiler/spirv/validation.h"
#include "support/files.h"
#include "support/text.h"
#include "support/wire.h"
#include "support/worker.h"

namespace lockstep {
namespace {

// Without the scratch folder's name, which would differ on every run.
std::string complaint(const ProcessResult& result, const TemporaryFolder& folder) {
  std::string text = printed_by(result);
  replace_all(text, folder.path() + '/', "");
  return text.empty() ? "" : ": " + text;
}

}  // namespace

Result<Done> VulkanSpirvTarget::compile(const Program& program, const Settings& settings, StageSink& sink) const {
  return guarded([&] {
    if (program.spirv.words.empty() || program.module.language != ir::Language::vulkan) {
      unsupported("this target takes Vulkan SPIR-V, and the test has none");
    }
    compile_spirv(program, settings, sink);
    return Done{};
  });
}

void SpirvTool::introduce(std::string description, Validator::Choice choice) {
  description_ = std::move(description);
  choice_ = std::move(choice);
  validator_ = Validator(choice_);
}

void SpirvTool::validate_with(const std::string& program) {
  choice_.given = program;
  validator_ = Validator(choice_);
  extensions_.clear();
}

TargetLimits SpirvTool::limits() const {
  TargetLimits limits = VulkanSpirvTarget::limits();
  // The tool validates its input first, so it must have been told to let such a module in.
  limits.takes_unlegalized =
      choice_.legalizes && std::ranges::count(choice_.flags, spirv::before_legalization_flag) != 0;
  return limits;
}

bool SpirvTool::takes_extension(std::string_view name) const {
  if (const auto known = extensions_.find(name); known != extensions_.end()) return known->second;
  // In a worker, so that all that the tool starts ends with lockstep.
  Worker worker([&](std::string_view, Activity&) {
    const Result<Trial> trial = guarded([&] {
      if (!validator_.takes_extension(name)) return Trial::refused;
      return hangs_on_trials_ ? Trial::hung : try_extension(name);
    });
    return wire::pack(trial ? *trial : Trial::taken);  // Tests will meet the same error, and report it.
  });
  const std::optional<Reply> reply = worker.call("", never);
  const Trial trial = reply && reply->answered() ? wire::unpack<Trial>(reply->text) : Trial::taken;
  hangs_on_trials_ |= trial == Trial::hung;
  return extensions_.emplace(name, trial != Trial::refused).first->second;
}

ToolOutput output_of(const Reply& reply) {
  if (reply.answered()) return wire::unpack<ToolOutput>(reply.text);
  return {.fault = reply.end == Reply::End::hung ? FindingKind::hang : FindingKind::crash, .message = reply.text};
}

std::string_view bytes_of(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

bool may_have_come_with_a_validator(const std::string& program) {
  const std::filesystem::path path = program;
  const bool is_among_all = path.parent_path() == "/usr/bin" || path.parent_path() == "/bin";
  const std::string name = path.filename();
  return !is_among_all || name.starts_with("spirv-") || name.starts_with("glslang");
}

ToolOutput run_tool(std::vector<std::string> arguments, const std::vector<uint32_t>& input, double timeout,
                    const Starter& starter) {
  return run_steps({std::move(arguments)}, {bytes_of(input), "in.spv"}, timeout, starter);
}

ToolOutput run_tool(std::vector<std::string> arguments, const ToolInput& input, double timeout) {
  return run_steps({std::move(arguments)}, input, timeout);
}

ToolOutput run_steps(Steps steps, const ToolInput& input, double timeout, const Starter& starter) {
  const TemporaryFolder folder;
  const std::string in = folder.file(input.name), out = folder.file(input.becomes_text ? "out.txt" : "out.spv");
  write_file(in, input.contents).or_throw();
  ProcessResult result;
  for (std::vector<std::string>& arguments : steps) {
    for (std::string& argument : arguments) {
      replace_all(argument, "{in}", in);
      replace_all(argument, "{out}", out);
    }
    result = run_compiler_process(arguments, timeout, nullptr, starter);
    if (result.succeeded()) continue;
    const FindingKind fault = fault_of(result);
    return {.fault = fault,
            .refused = fault == FindingKind::none,
            .message = fmt::format("{} {}{}", arguments[0], result.ending(), complaint(result, folder))};
  }
  const Result<std::string> bytes = read_file(out);
  if (bytes && !bytes->empty() && input.becomes_text) return {.text = *bytes};
  if (!bytes || bytes->size() % 4 != 0 || bytes->empty()) {
    return {.fault = FindingKind::invalid,
            .message = fmt::format("{} reported success, but wrote no {} to {{out}}{}", steps.back()[0],
                                   input.becomes_text ? "text" : "SPIR-V", complaint(result, folder))};
  }
  ToolOutput output{std::vector<uint32_t>(bytes->size() / 4)};
  std::memcpy(output.words.data(), bytes->data(), bytes->size());
  if (input.by_product.empty()) return output;
  if (const Result<std::string> text = read_file(out + std::string(input.by_product))) output.text = *text;
  return output;
}

bool yield(const ToolOutput& output, std::string_view name, const Program& program, const Settings& settings,
           StageSink& sink, const Validator& validator) {
  if (output.refused) unsupported(output.message);
  if (output.fault == FindingKind::none)
    return sink.stage(name, SpirvStage(output.words, program, settings, validator));
  validator.require_valid_input(program.spirv);
  sink.failed(name, output.fault, output.message);
  return false;
}

}  // namespace lockstep
