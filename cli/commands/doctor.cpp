// lockstep doctor: which targets and inputs work on this machine. Each is tried, in a worker, and not just looked for.
#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/options/values.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "compiler/spirv/tools.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/targets/vulkan/vulkan.h"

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

std::string try_target(const Target& target) {
  GeneratorPolicy policy = policy_for({&target});
  policy.allowed = policy.rules == Rules::opencl ? Features().with(Feature::opencl) : Features();
  const Verdict verdict = check(generate(0, 0, policy), target);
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

std::vector<Probe> probes(const std::vector<std::unique_ptr<Target>>& devices) {
  std::vector<Probe> list;
  for (const TargetKind& kind : target_kinds()) {
    if (kind.name == "vulkan" && !devices.empty()) continue;  // Each device gets a line of its own below.
    const std::string spec = fmt::format("{}:{}", kind.name, kind.trial_argument);
    list.push_back({kind.name, [spec] { return try_target(*make_target(spec).or_throw()); }});
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    list.push_back({fmt::format("vulkan:{}", i), [&device = *devices[i]] { return try_target(device); }});
  }
  list.push_back({"opencl-c", try_opencl});
  return list;
}

ExitStatus doctor_command(const DoctorArguments& arguments) {
  const std::vector<std::unique_ptr<Target>> devices = find_judges({}, default_timeout).or_throw();
  const std::vector<Probe> list = probes(devices);
  map_in_workers(
      list.size(), available_cores(), default_timeout, [&](size_t i, Activity&) { return list[i].run(); },
      [&](size_t i, const Reply& reply) {
        const std::string& name = list[i].name;
        print_result(arguments.json
                         ? health_json(name, reply.answered(), reply.text)
                         : fmt::format("{:16}{:9}{}\n", name, reply.answered() ? "works" : "missing", reply.text));
      });
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_doctor(Options& options) { return prepare(options, declare, doctor_command); }

}  // namespace lockstep::cli
