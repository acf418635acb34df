// lockstep doctor: which targets and inputs work on this machine. Each is tried, in a worker, and not just looked for.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands/all.h"
#include "cli/options/values.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "compiler/spirv/extensions.h"
#include "compiler/spirv/libclc.h"
#include "compiler/spirv/tools.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/command/naga.h"
#include "oracle/targets/judges.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/tool_process.h"
#include "support/files.h"
#include "support/program_path.h"

namespace lockstep::cli {
namespace {

struct DoctorArguments {
  bool json = false;
};

void declare(Options& options, DoctorArguments& to) { options.json(to.json); }

struct Probe {
  std::string name;
  std::function<std::string()> run;  // Describes what works, or throws the reason why it does not.
};

// So small that it meets nothing which a tool refuses.
Test trial_within(GeneratorPolicy policy) {
  policy.allowed = policy.rules == Rules::opencl ? Features().with(Feature::opencl) : Features();
  policy.size = 1;
  policy.spellings = 0;
  return generate(0, 0, policy);
}

std::string try_target(const Target& target) {
  const Verdict verdict = check(trial_within(policy_for({&target})), target);
  if (verdict.judgement == Judgement::pass) return target.description();
  if (verdict.kind == FindingKind::wrong_result)
    return fmt::format("{}; its first test is a finding", target.description());
  unsupported(fmt::format("{}: {}", target.description(), verdict.message));
}

std::string try_opencl() {
  spirv::read(spirv::compile_opencl({"kernel void k(global float* x) { x[0] = tgamma(x[0]); }", "OpenCL C"}).or_throw(),
              {})
      .or_throw();
  return "OpenCL C input, through clang, llvm-spirv and libclc";
}

std::string try_library(const spirv::Library& library) {
  if (library.lacking.empty()) return fmt::format("{}, built in", library.name);
  unsupported(
      fmt::format("{} is built in, so tests with these extensions are unsupported: {}. Run ci/install, which finds a "
                  "newer one, and build again",
                  library.name, fmt::join(library.lacking, ", ")));
}

// In another lockstep, which can start again on the driver's own libraries.
std::string try_newest_driver(const std::string& target) {
  const TemporaryFolder folder;
  const Rules rules = kind_of_target(target).language == ir::Language::opencl ? Rules::opencl : Rules::vulkan;
  const Test test = trial_within({.rules = rules, .limits = {.needs_spirv = true}});
  const std::string shader = folder.file(fmt::format("trial{}", extension_for(test)));
  write_file(shader, write_test(test)).or_throw();
  const ProcessResult result = run_compiler_process(
      {program_path(), "check", shader, "--target", target, "--tool", std::string(newest_name), "--jobs", "1"},
      default_timeout);
  constexpr std::string_view mark = "Target: ";
  const size_t found = result.out.find(mark), start = found + mark.size();
  if (!result.succeeded() || found == std::string::npos) unsupported(printed_by(result));
  return result.out.substr(start, result.out.find('\n', start) - start);
}

void add_newest(std::vector<Probe>& list) {
  if (!newest_folder()) return list.push_back({std::string(newest_name), [] { return newest_folder().or_throw(); }});
  for (const NewestBuild& build : newest_builds) {
    const std::string target(build.target), tool(newest_name);
    list.push_back({target + tool, [=, is_driver = build.is_driver] {
                      if (is_driver) return try_newest_driver(target);
                      std::vector<std::string> device;  // The newest IGC lacks the default one.
                      if (!kind_of_target(target).devices.empty()) device.emplace_back("bmg");
                      return try_target(*make_target(target, {}, tool, default_timeout, device).or_throw());
                    }});
  }
}

std::vector<Probe> probes(const std::vector<JudgingDevice>& devices) {
  std::vector<Probe> list;
  for (const TargetKind& kind : target_kinds()) {
    // Each installed device gets a line of its own below.
    if (std::ranges::count(devices, kind.name + ":0", &JudgingDevice::spec) != 0) continue;
    const std::string spec = fmt::format("{}:{}", kind.name, kind.trial_argument);
    list.push_back({kind.name, [spec] { return try_target(*make_target(spec).or_throw()); }});
  }
  for (const JudgingDevice& device : devices)
    list.push_back({device.spec, [&device] { return try_target(*device.target); }});
  if (const std::string spec = "vulkan:swiftshader"; std::ranges::count(devices, spec, &JudgingDevice::spec) == 0)
    list.push_back({spec, [spec] { return try_target(*make_target(spec).or_throw()); }});
  list.push_back({"cmd:naga", [] { return try_target(*make_target(naga_target).or_throw()); }});
  list.push_back({"opencl-c", try_opencl});
  list.push_back({"libclc", [] { return "OpenCL's built-ins, from " + spirv::find_libclc().or_throw(); }});
  list.push_back({"spirv-tools", [] { return try_library(spirv::linked_spirv_tools()); }});
  list.push_back({"glsl", [] { return try_library(spirv::linked_glslang()); }});
  add_newest(list);
  return list;
}

ExitStatus doctor_command(const DoctorArguments& arguments) {
  std::vector<JudgingDevice> devices;
  for (const ir::Language language : {ir::Language::vulkan, ir::Language::opencl}) {
    for (JudgingDevice& device : find_judges(language, {}, default_timeout).or_throw())
      devices.push_back(std::move(device));
  }
  const std::vector<Probe> list = probes(devices);
  map_in_workers(
      list.size(), available_cores(), default_timeout, [&](size_t i, Activity&) { return list[i].run(); },
      [&](size_t i, const Reply& reply) {
        const std::string& name = list[i].name;
        print_result(arguments.json
                         ? health_json(name, reply.answered(), reply.text)
                         : fmt::format("{:20}{:9}{}\n", name, reply.answered() ? "works" : "missing", reply.text));
      });
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_doctor(Options& options) { return prepare(options, declare, doctor_command); }

}  // namespace lockstep::cli
