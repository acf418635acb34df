// lockstep run: one execution of each test, which is checked against the file's expected values or else printed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "cli/commands/all.h"
#include "cli/options/loading.h"
#include "cli/options/subject.h"
#include "cli/options/test_files.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "interpreter/trace.h"
#include "oracle/formats/formats.h"
#include "oracle/target_kind.h"
#include "support/wire.h"

namespace lockstep {

static auto fields(Buffer& buffer) { return std::tie(buffer.name, buffer.bytes, buffer.format); }

namespace cli {
namespace {

struct RunArguments : WorkerArguments {
  std::vector<std::string> files;
  std::string on = "ir";
  std::string tool;
  std::vector<std::string> plants, devices;
  std::optional<uint32_t> simd;
  std::optional<Rules> rules;
  LoadOptions load;
  bool trace = false, opcodes = false, json = false;
};

void declare(Options& options, RunArguments& to) {
  options.files(to.files, "Tests, shaders, or folders of them");
  options.text(
      "--on", "WHAT", to.on,
      "ir (the interpreter, default), vulkan[:DEVICE], opencl[:DEVICE], or on the simulator eu, anv or igc[:OPTIONS]");
  options.trace(to.trace);
  options.flag("--opcodes", to.opcodes,
               "Count the files that reach each opcode and message of the simulator, to standard error");
  options.tool(to.tool);
  declare_device(options, to.devices);
  options.simd(to.simd);
  options.rules(to.rules);
  options.plant(to.plants);
  declare_loading(options, to.load);
  declare_input_seed(options, to.load);
  declare_workers(options, to);
  options.json(to.json);
}

struct Ran {
  Verdict verdict;
  std::vector<Buffer> buffers;  // To be printed.
  std::vector<std::string> forms;
};
auto fields(Ran& ran) { return std::tie(ran.verdict, ran.buffers, ran.forms); }

bool has_expectations(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(),
                     [](const Command& command) { return std::holds_alternative<Expect>(command); });
}

Ran run_file(const std::string& path, const LoadOptions& load, const RunArguments& arguments, const Target* device,
             Activity& activity) {
  activity.enter(HarnessStage::loader);
  Result<Test> test = load_test(path, load);
  if (!test) return {verdict_of(test.error())};
  if (arguments.simd) test->settings.compile.simd = *arguments.simd;
  if (arguments.rules) test->settings.rules = arguments.rules;

  if (arguments.on == "eu") {
    activity.enter(arguments.on);
  } else {
    activity.enter(OwnStage{arguments.on});
  }
  const Executor executor = arguments.on == "eu" ? Executor::eu : Executor::ir;
  Trace trace;
  if (arguments.trace) trace.print = print_note;
  Execution execution =
      device ? execute(*test, *device, &trace) : execute(*test, executor, plants_named(arguments.plants), &trace);
  Ran ran{std::move(execution.verdict)};
  if (!trace.warnings.empty()) ran.verdict.warnings.push_back(trace.warnings.front());
  if (ran.verdict.judgement != Judgement::pass) return ran;
  ran.forms.assign(trace.forms.begin(), trace.forms.end());
  if (has_expectations(*test)) return ran;
  for (size_t i = 0; i < test->buffers.size(); ++i) test->buffers[i].bytes = std::move(execution.buffers[i]);
  ran.buffers = std::move(test->buffers);
  return ran;
}

// The given names, and those of the targets that run tests in one of the given ways.
std::vector<std::string_view> executors(std::vector<std::string_view> names, std::initializer_list<Runs> ways) {
  for (const TargetKind& kind : target_kinds()) {
    if (std::ranges::find(ways, kind.runs) != ways.end()) names.push_back(kind.name);
  }
  return names;
}

std::string one_of(const std::vector<std::string_view>& names) {
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

ExitStatus run_command(const RunArguments& arguments) {
  const std::string_view executor = name_in_spec(arguments.on);
  const Runs runs = kind_of_target(arguments.on).runs;
  const bool on_device = runs != Runs::nowhere;
  const auto any_driver = {Runs::on_a_device, Runs::on_the_simulator};
  parse_choice("executor", executor, executors({"ir", "eu"}, any_driver));
  if (!on_device && executor != arguments.on) reject(fmt::format("--on {} takes no argument", executor));
  if (arguments.trace && runs == Runs::on_a_device) reject("--trace cannot see into a device");
  if (arguments.opcodes && executor != "eu" && runs != Runs::on_the_simulator)
    reject("--opcodes needs --on " + one_of(executors({"eu"}, {Runs::on_the_simulator})));
  plants_named(arguments.plants);  // A misspelt bug is one error, and not one for each file.
  if (arguments.on != "eu" && !arguments.plants.empty())
    reject("--plant needs --on eu, since nothing else runs a pass");
  if (!on_device && !arguments.tool.empty())
    reject("--tool names a driver, so it needs --on " + one_of(executors({}, any_driver)));
  const std::vector<std::string> gpu = devices_named(arguments.on, arguments.devices, false);
  const std::unique_ptr<Target> device =
      on_device ? make_target(arguments.on, {}, arguments.tool, arguments.timeout, gpu).or_throw() : nullptr;

  const LoadOptions load = for_paths(arguments.load, arguments.files);
  const std::vector<std::string> files = expand_folders(arguments.files, load);
  require_use_of_names(load, files, arguments.timeout);
  VerdictPrinter printer(arguments.json, device.get());
  std::map<std::string, uint32_t> files_by_form;
  map_in_workers(
      files.size(), arguments.trace ? 1 : arguments.jobs(), arguments.timeout,
      [&](size_t i, Activity& activity) {
        return wire::pack(run_file(files[i], load, arguments, device.get(), activity));
      },
      [&](size_t i, const Reply& reply) {
        const Ran ran = reply.answered() ? wire::unpack<Ran>(reply.text) : Ran{verdict_of_death(reply)};
        printer.print(files[i], ran.verdict, ran.buffers);
        for (const std::string& form : ran.forms) ++files_by_form[form];
      });
  if (arguments.opcodes) {
    for (const auto& [form, count] : files_by_form) print_note(fmt::format("opcode\t{}\t{}", form, count));
  }
  return printer.finish();
}

}  // namespace

Action prepare_run(Options& options) { return prepare(options, declare, run_command); }

}  // namespace cli
}  // namespace lockstep
