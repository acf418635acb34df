#include "cli/options/subject.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/options/values.h"
#include "oracle/target_kind.h"
#include "oracle/targets/judges.h"
#include "oracle/targets/spirv_tool.h"
#include "support/quoting.h"

namespace lockstep::cli {

void declare_workers(Options& options, WorkerArguments& arguments) {
  options.jobs(arguments.asked_jobs);
  options.timeout(arguments.timeout);
}

void declare_device(Options& options, std::vector<std::string>& devices) {
  options.list("--device", "GPU", devices,
               fmt::format("For anv and igc: {} (default: the one that a file records, or else the first)",
                           fmt::join(kind_of_target("anv").devices, ", ")));
}

void declare_target(Options& options, SubjectArguments& arguments) {
  options.value("--target", "T",
                "self (default), spirv-opt[:FLAGS], glslang, spirv-cross[:hlsl], cmd:COMMAND, vulkan[:DEVICE], "
                "opencl[:DEVICE], anv or igc[:OPTIONS]",
                [&arguments](const std::string& given) {
                  arguments.target = given;
                  arguments.names_target = true;
                });
  options.tool(arguments.tool);
  declare_device(options, arguments.devices);
  options.text("--validator", "PATH", arguments.validator,
               "The spirv-val for a tool's output (default: the one beside the tool, or else the built-in one)");
  options.rules(arguments.rules);
}

void declare_subject(Options& options, SubjectArguments& arguments) {
  declare_target(options, arguments);
  options.paths("--second-opinion", "PATH", arguments.second_opinions,
                "One more Vulkan or OpenCL driver to ask before an outside compiler is blamed");
  options.plant(arguments.plants);
}

void declare_must_compile(Options& options, SubjectArguments& arguments) {
  options.flag("--must-compile", arguments.must_compile,
               "A shader that the target refuses is a finding, and not unsupported");
}

std::vector<std::string> devices_named(std::string_view target, const std::vector<std::string>& names,
                                       bool generates_tests) {
  const Names& known = kind_of_target(target).devices;
  if (known.empty() && !names.empty()) reject("--device chooses a simulated GPU, which only anv and igc have");
  std::vector<std::string> devices;
  for (const std::string& name : names) {
    parse_choice("device", name, known);
    if (std::ranges::count(devices, name) == 0) devices.push_back(name);
  }
  if (devices.size() > 1 && !generates_tests) reject("--device takes several GPUs only in a campaign");
  if (devices.empty() && !known.empty() && generates_tests) devices.emplace_back(known.front());
  return devices;
}

Plants plants_named(const std::vector<std::string>& ids) {
  Names known;
  for (const BugInfo& bug : bug_catalogue()) known.push_back(bug.id);
  Plants plants;
  for (const std::string& id : ids) plants.add(bug_catalogue()[parse_choice("bug", id, known)].bug);
  return plants;
}

void require_harmless_target(const std::string& target, const std::string& path) {
  std::string words(argument_in_spec(target));
  std::erase_if(words, [](char c) { return c == ' ' || c == '+' || c == '='; });
  if (words.empty() || (plain_word(words) == words && words.find("Oconfig") == std::string::npos)) return;
  reject(fmt::format("{}: its target names a command or a file; if you trust that, add --target {}", path,
                     shell_word(target)));
}

Subject::Subject(const SubjectArguments& arguments) {
  const Plants plants = plants_named(arguments.plants);
  const std::string_view name = name_in_spec(arguments.target);
  const std::vector<std::string> known = target_names();
  parse_choice("target", name, {known.begin(), known.end()});
  target = make_target(arguments.target, plants, arguments.tool, arguments.timeout,
                       devices_named(name, arguments.devices, arguments.generates_tests))
               .or_throw();
  if (target->is_outside() && !arguments.plants.empty()) reject("--plant switches on bugs in the target 'self' only");
  if (!arguments.validator.empty()) {
    auto* tool = dynamic_cast<SpirvTool*>(target.get());
    if (!tool) reject("--validator is for the targets that write SPIR-V: spirv-opt, glslang, spirv-cross and cmd");
    tool->validate_with(arguments.validator);
  }
  checker = {.target = target.get(),
             .rules = arguments.rules,
             .timeout = arguments.timeout,
             .only_fragments = arguments.only_fragments,
             .must_compile = arguments.must_compile};
  if (checker.only_fragments && !target->limits().takes_graphics)
    unsupported(fmt::format("the target '{}' takes no fragment shaders", name));
}

void Subject::seat_judges(const SubjectArguments& arguments) {
  if (!target->is_outside()) {
    if (!arguments.second_opinions.empty()) reject("--second-opinion is for targets that are outside compilers");
    return;
  }
  const ir::Language language = target->rules() == Rules::opencl ? ir::Language::opencl : ir::Language::vulkan;
  for (JudgingDevice& judge : find_judges(language, arguments.second_opinions, arguments.timeout).or_throw())
    judges.push_back(std::move(judge.target));
  // Few machines have two OpenCL devices, and Intel's compiler needs none.
  if (language == ir::Language::opencl && target->is_device()) {
    if (auto simulated = make_target("igc", {}, {}, arguments.timeout)) judges.push_back(*std::move(simulated));
  }
  for (const auto& judge : judges) checker.judges.push_back(judge.get());
}

}  // namespace lockstep::cli
