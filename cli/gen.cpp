// lockstep gen: one generated test, with the results that Vulkan fixes as its expected values.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/values.h"
#include "fuzz/campaign.h"
#include "oracle/formats/formats.h"
#include "oracle/reference.h"

namespace lockstep::cli {

ExitStatus gen_command(const Arguments& arguments) {
  const Subject subject(arguments);
  GeneratorPolicy policy = policy_for(subject.checker);
  // A campaign's test may be an OpenCL kernel or a goto graph, which AmberScript cannot hold.
  if (!arguments.index) policy.allowed = policy.allowed.without(Feature::opencl).without(Feature::gotos);
  Test test = generate(*arguments.seed, arguments.index.value_or(0), policy);
  record_expectations(test);
  require_format(arguments.output, test);
  write_output(arguments, arguments.output.ends_with(".ir") ? write_ir_test(test) : write_test(test));
  return ExitStatus::nothing_found;
}

}  // namespace lockstep::cli
