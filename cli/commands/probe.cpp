// lockstep probe: what a tool does not take, as a campaign would learn it.
#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/options/profiles.h"
#include "cli/output/output.h"

namespace lockstep::cli {
namespace {

struct ProbeArguments : SubjectArguments {
  std::string output;
  bool lists = false;
};

void declare(Options& options, ProbeArguments& to) {
  options.text("-o,--output", "FILE", to.output, "Also write it as a file for --profile");
  options.flag("--list", to.lists, "Only list the features, operations and spellings that a profile can leave out");
  to.generates_tests = true;
  declare_target(options, to);
  declare_workers(options, to);
}

ExitStatus probe_command(const ProbeArguments& arguments) {
  if (arguments.lists) {
    for (const std::string& name : listed_ingredients()) print_result(name + '\n');
    return ExitStatus::nothing_found;
  }
  const Subject subject(arguments);
  const ToolProfile profile = profile_of_tool(arguments, arguments.tool, subject.checker);
  if (!arguments.output.empty()) write_output(arguments.output, profile_text(profile));
  print_result(fmt::format("Target: {}\n", subject.target->description()));
  for (const auto& [ingredient, reason] : profile.left_out)
    print_result(fmt::format("{:39} {}\n", name_of(ingredient), reason));
  if (profile.left_out.empty()) print_result("Nothing is left out but what the target itself says that it lacks\n");
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_probe(Options& options) { return prepare(options, declare, probe_command); }

}  // namespace lockstep::cli
