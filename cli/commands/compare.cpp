// lockstep compare: the same tests on a real GPU and on the simulator, to check the simulator.
#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/options/loading.h"
#include "cli/options/subject.h"
#include "cli/options/test_files.h"
#include "cli/output/output.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/formats/formats.h"
#include "oracle/target_kind.h"
#include "oracle/targets/intel/against_hardware.h"
#include "oracle/targets/newest.h"

namespace lockstep::cli {
namespace {

struct CompareArguments : WorkerArguments {
  std::vector<std::string> files, devices;
  std::string on = "vulkan:Intel", tool;
  std::optional<uint64_t> seed, count;
  bool json = false;
};

constexpr uint64_t default_count = 200;

void declare(Options& options, CompareArguments& to) {
  options.paths("--tests", "PATH", to.files, "Tests, shaders, or folders of them (default: generated tests)");
  declare_device(options, to.devices);
  options.text("--on", "WHAT", to.on, "The real GPU, as vulkan[:DEVICE] (default: the first of Intel's)");
  options.tool(to.tool);
  options.number("--count", to.count, 1, fmt::format("How many tests to generate (default: {})", default_count));
  options.number("--seed", to.seed, 0, "Decides those tests (default: 0)");
  declare_workers(options, to);
  options.json(to.json);
}

ExitStatus compare_command(const CompareArguments& arguments) {
  if (arguments.devices.size() != 1) reject("compare needs one --device: the simulated GPU that is like yours");
  if (name_in_spec(arguments.on) != "vulkan") reject("--on names the real GPU, as vulkan[:DEVICE]");
  if (!arguments.files.empty() && (arguments.count || arguments.seed))
    reject("--count and --seed choose generated tests, and --tests gives others");
  const std::vector<std::string> device = devices_named("anv", arguments.devices, false);
  const auto simulated = make_target("anv", {}, arguments.tool, arguments.timeout, device).or_throw();
  const auto real =
      make_target(arguments.on, {}, locate_tool("anv", arguments.tool).or_throw(), arguments.timeout).or_throw();
  print_note("The real GPU: " + real->description());

  const LoadOptions load = for_paths({}, arguments.files);
  const std::vector<std::string> files =
      arguments.files.empty() ? arguments.files : expand_folders(arguments.files, load);
  const uint64_t seed = arguments.seed.value_or(0);
  VerdictPrinter printer(arguments.json, simulated.get());
  map_in_workers(
      files.empty() ? arguments.count.value_or(default_count) : files.size(), arguments.jobs(), arguments.timeout,
      [&](size_t i, Activity& activity) {
        activity.enter(HarnessStage::loader);
        const Result<Test> test = files.empty() ? campaign_test(seed, i, {simulated.get()}) : load_test(files[i], load);
        activity.enter(OwnStage{"comparison"});
        return wire::pack(test ? intel::compare_with_hardware(*test, *simulated, *real) : verdict_of(test.error()));
      },
      [&](size_t i, const Reply& reply) {
        printer.print(files.empty() ? fmt::format("seed {}, test {}", seed, i) : files[i], verdict_of(reply));
      });
  return printer.finish();
}

}  // namespace

Action prepare_compare(Options& options) { return prepare(options, declare, compare_command); }

}  // namespace lockstep::cli
