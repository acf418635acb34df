// lockstep exec: any Vulkan compute program, on Mesa's Intel driver and the simulator.
#include <fmt/format.h>

#include <utility>

#include "cli/commands/all.h"
#include "cli/options/subject.h"
#include "cli/output/output.h"
#include "interpreter/trace.h"
#include "oracle/targets/intel/anv_driver.h"
#include "oracle/targets/intel/hosting.h"

namespace lockstep::cli {
namespace {

struct ExecArguments {
  std::vector<std::string> files;
  std::vector<std::string> devices;
  std::string tool;
  bool trace = false;
};

void declare(Options& options, ExecArguments& to) {
  options.files(to.files, "The program and its arguments, after --");
  options.tool(to.tool);
  declare_device(options, to.devices);
  options.trace(to.trace);
}

ExitStatus exec_command(const ExecArguments& arguments) {
  const std::vector<std::string> devices = devices_named("anv", arguments.devices, false);
  // Says why the driver does not start, which the program could not.
  make_target("anv", {}, arguments.tool, default_timeout, devices).or_throw();
  const intel::Platform& platform = intel::platform_named(devices.empty() ? "" : devices[0]);
  intel::make_driver_compute();
  Trace trace{.print = print_note};
  const RunOptions options{.step_limit = ~uint64_t{0}, .trace = arguments.trace ? &trace : nullptr};
  bool has_failed = false;
  const auto report = [&](const Outcome& outcome) {
    for (const std::string& warning : std::exchange(trace.warnings, {})) print_note("lockstep: warning: " + warning);
    if (outcome.status == Status::ok) return;
    has_failed = true;
    const char* kind = outcome.status == Status::unsupported ? "unsupported"
                       : outcome.status == Status::invalid   ? "invalid"
                                                             : "undefined";
    print_note(fmt::format("lockstep: {}: {}", kind, outcome.message));
  };
  const intel::Hosted hosted =
      intel::host_program(arguments.files, intel::find_anv(arguments.tool).or_throw(), platform, options, report)
          .or_throw();
  print_note(fmt::format("lockstep: {} dispatch{} ran on the simulator", hosted.dispatches,
                         hosted.dispatches == 1 ? "" : "es"));
  return has_failed ? ExitStatus::could_not_judge : static_cast<ExitStatus>(hosted.exit_status);
}

}  // namespace

Action prepare_exec(Options& options) { return prepare(options, declare, exec_command); }

}  // namespace lockstep::cli
