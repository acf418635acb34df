// lockstep doctor: which targets and inputs work on this machine. Each is tried, in a worker, and not just looked for.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/options/values.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "compiler/spirv/tools.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/diagnose/second_opinion.h"

namespace lockstep::cli {
namespace {

struct Examination {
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
  *spirv::read(*spirv::compile_opencl({"kernel void k(global float* x) { x[0] = tgamma(x[0]); }", "OpenCL C"}), {});
  return "OpenCL C input, through clang, llvm-spirv and libclc";
}

std::vector<Examination> examinations(const std::vector<std::unique_ptr<Target>>& devices) {
  std::vector<Examination> list;
  for (const std::string& name : target_names()) {
    if (name == "vulkan" && !devices.empty()) continue;
    const std::string spec = name == "cmd" ? "cmd:/bin/cp {in} {out}" : name;
    list.push_back({name, [spec] { return try_target(**make_target(spec)); }});
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    list.push_back({fmt::format("vulkan:{}", i), [&device = *devices[i]] { return try_target(device); }});
  }
  list.push_back({"opencl-c", try_opencl});
  return list;
}

}  // namespace

ExitStatus doctor_command(const Arguments& arguments) {
  const std::vector<std::unique_ptr<Target>> devices = *find_judges({}, arguments.timeout);
  const std::vector<Examination> list = examinations(devices);
  map_in_workers(
      list.size(), arguments.jobs, arguments.timeout, [&](size_t i, Activity&) { return list[i].run(); },
      [&](size_t i, const Reply& reply) {
        const std::string& name = list[i].name;
        print_result(arguments.json
                         ? health_json(name, reply.answered(), reply.text)
                         : fmt::format("{:16}{:9}{}\n", name, reply.answered() ? "works" : "missing", reply.text));
      });
  return ExitStatus::nothing_found;
}

}  // namespace lockstep::cli
