// lockstep gen: one generated test, with the results that Vulkan fixes as its expected values.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/all.h"
#include "cli/options/profiles.h"
#include "cli/options/subject.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/reference.h"

namespace lockstep::cli {
namespace {

struct GenArguments : SubjectArguments {
  std::optional<uint64_t> seed, index;
  std::string output;  // Empty: standard output.
};

void declare(Options& options, GenArguments& to) {
  options.number("--seed", to.seed, 0, "Decides the test").required();
  const Option index = options.number("--index", to.index, 0,
                                      "Give this test of the campaign with that seed; it may be in the IR's form");
  options.flag("--fragments", to.only_fragments, "Of the campaign with this option too").needs(index);
  options.text("-o,--output", "FILE", to.output, "Where to write it (default: standard output)");
  to.generates_tests = true;
  declare_target(options, to);
  declare_profile(options, to);
}

// A campaign's test may be an OpenCL kernel, or branch on a float that only our own rules decide. AmberScript cannot
// hold the one, and Vulkan fixes no word of the other.
Test test_for_any_driver(uint64_t seed, const Checker& checker) {
  constexpr uint64_t attempts = 100;
  GeneratorPolicy policy = policy_for(checker);
  const Rules rules = std::exchange(policy.rules, checker.rules == Rules::ieee ? Rules::ieee : Rules::vulkan);
  policy.allowed = policy.allowed.without(Feature::opencl).without(Feature::gotos);
  policy.limits.takes_graphics = policy.limits.takes_images = false;  // Amber cannot fill the levels of an image.
  for (uint64_t index = 0; index < attempts; ++index) {
    Test test = generate(seed, index, policy);
    // Amber cannot put a device address in a buffer.
    const auto holds_address = [](const Buffer& buffer) { return !buffer.addresses.empty(); };
    if (std::any_of(test.buffers.begin(), test.buffers.end(), holds_address)) continue;
    record_expectations(test);
    if (!std::holds_alternative<Expect>(test.commands.back())) continue;
    test.settings = checker.target->settle(test);
    test.settings.rules = rules;
    test.settings.origin = fmt::format("gen --seed {}", seed);
    return test;
  }
  LOCKSTEP_UNREACHABLE("no generated test has a result that Vulkan fixes");
}

Test numbered_test(uint64_t seed, uint64_t index, const Checker& checker) {
  Test test = campaign_test(seed, index, checker);
  record_expectations(test);
  return test;
}

ExitStatus gen_command(const GenArguments& arguments) {
  Subject subject(arguments);
  const ToolProfile profile = chosen_profile(arguments, subject.checker);
  subject.checker.profile = &profile;
  const Test test = arguments.index ? numbered_test(*arguments.seed, *arguments.index, subject.checker)
                                    : test_for_any_driver(*arguments.seed, subject.checker);
  require_format(arguments.output, test);
  write_output(arguments.output, arguments.output.ends_with(".ir") ? write_ir_test(test) : write_test(test));
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_gen(Options& options) { return prepare(options, declare, gen_command); }

}  // namespace lockstep::cli
