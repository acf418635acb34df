// lockstep run: one execution of each test, which is checked against the file's expected values or else printed.
#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/values.h"
#include "oracle/formats/formats.h"
#include "support/wire.h"

namespace lockstep {

static auto fields(Buffer& buffer) { return std::tie(buffer.name, buffer.bytes, buffer.format); }

namespace cli {
namespace {

struct Ran {
  Verdict verdict;
  std::vector<Buffer> buffers;  // To be printed.
};
auto fields(Ran& ran) { return std::tie(ran.verdict, ran.buffers); }

bool has_expectations(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(),
                     [](const Command& command) { return std::holds_alternative<Expect>(command); });
}

Ran run_file(const std::string& path, const Arguments& arguments, const Target* device, Activity& activity) {
  activity.enter(HarnessStage::loader);
  Result<Test> test = load_test(path, arguments.seed.value_or(0));
  if (!test) return {verdict_of(test.error())};
  if (arguments.simd) test->settings.compile.simd = *arguments.simd;
  if (arguments.rules) test->settings.rules = arguments.rules;

  activity.enter(arguments.on);
  const Executor executor = arguments.on == "eu" ? Executor::eu : Executor::ir;
  Execution execution = device ? execute(*test, *device) : execute(*test, executor, plants_from(arguments));
  if (execution.verdict.judgement != Judgement::pass || has_expectations(*test)) return {execution.verdict};
  for (size_t i = 0; i < test->buffers.size(); ++i) test->buffers[i].bytes = std::move(execution.buffers[i]);
  return {execution.verdict, std::move(test->buffers)};
}

}  // namespace

ExitStatus run_command(const Arguments& arguments) {
  const bool on_device = arguments.on == "vulkan" || arguments.on.starts_with("vulkan:");
  if (!on_device) parse_choice("executor", arguments.on, {"ir", "eu", "vulkan"}, planned_targets);
  plants_from(arguments);  // A misspelt bug is one error, and not one for each file.
  if (arguments.on != "eu" && !arguments.plants.empty())
    reject("--plant needs --on eu, since nothing else runs a pass");
  if (!on_device && !arguments.tool.empty()) reject("--tool names a driver, so it needs --on vulkan");
  const std::unique_ptr<Target> device =
      on_device ? *make_target(arguments.on, {}, arguments.tool, arguments.timeout) : nullptr;

  const std::vector<std::string> files = expand_folders(arguments.files);
  VerdictPrinter printer(arguments.json, device.get());
  map_in_workers(
      files.size(), arguments.jobs, arguments.timeout,
      [&](size_t i, Activity& activity) { return wire::pack(run_file(files[i], arguments, device.get(), activity)); },
      [&](size_t i, const Reply& reply) {
        const Ran ran = reply.answered() ? wire::unpack<Ran>(reply.text) : Ran{verdict_of_death(reply)};
        printer.print(files[i], ran.verdict, ran.buffers);
      });
  return printer.finish();
}

}  // namespace cli
}  // namespace lockstep
