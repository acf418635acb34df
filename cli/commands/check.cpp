// lockstep check: every stage of the given tests, each test in a worker process.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/all.h"
#include "cli/commands/captured_tests.h"
#include "cli/options/loading.h"
#include "cli/options/subject.h"
#include "cli/options/test_files.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "support/wire.h"

namespace lockstep::cli {
namespace {

struct CheckArguments : SubjectArguments {
  std::vector<std::string> files;
  LoadOptions load;
  std::optional<uint64_t> sample;
  bool json = false;
  bool bisect = false;  // `run_command_line` acts on it, since it holds for bad usage too.
};

void declare(Options& options, CheckArguments& to) {
  options.files(to.files, "Tests, shaders, or folders of them");
  options.flag("--bisect", to.bisect, "Exit as `git bisect run` wants: 0 good, 1 bad, 125 cannot judge, 128 bad usage");
  declare_must_compile(options, to);
  declare_subject(options, to);
  declare_loading(options, to.load);
  declare_input_seed(options, to.load);
  options.number("--sample", to.sample, 1,
                 "Of a captured dispatch, judge the results of N workgroups (default: a second's worth)");
  declare_workers(options, to);
  options.json(to.json);
}

Verdict check_file(const Checker& checker, const std::string& file, Activity& activity) {
  activity.work_on(file);
  return checker.check_file(file, activity);
}

// A failure that no further run shows again was the machine's doing.
Verdict allow_for_mishap(Verdict verdict, const std::string& file, Checker checker) {
  constexpr int further_runs = 10;
  const bool is_a_death = verdict.kind == FindingKind::crash || verdict.kind == FindingKind::hang;
  const bool is_deterministic = checker.target->compiles_in_this_process() && !is_a_death;
  if (verdict.judgement != Judgement::finding || is_deterministic) return verdict;
  checker.judges.clear();
  Worker worker([&](std::string_view, Activity& activity) { return wire::pack(check_file(checker, file, activity)); });
  Verdict again;
  for (int run = 0; run < further_runs; ++run) {
    again = verdict_of(worker.call("", checker.timeout).value());
    if (again.judgement == Judgement::finding) return verdict;
  }
  again.warnings.push_back(fmt::format("this did not recur in {} further runs: {}", further_runs, headline(verdict)));
  return again;
}

// A flag that no file has a use for would let the user think that it was applied.
void require_use_of_flags(const CheckArguments& arguments, const std::vector<std::string>& files) {
  const auto is_recorded = [&](const std::string& file) { return is_judged_as_recorded(file, arguments); };
  if (arguments.sample && std::ranges::none_of(files, is_recorded))
    reject("--sample is for a captured dispatch that is checked without --target");
  if (!std::ranges::all_of(files, is_recorded)) return;
  const KnownInputs& given = arguments.load.inputs;
  if (!given.spec.empty() || !given.push.empty() || given.groups)
    reject("a captured dispatch has its own inputs; --spec, --push and --groups are for a shader that has none");
  if (arguments.rules.value_or(Rules::vulkan) != Rules::vulkan)
    reject("a captured result is judged by Vulkan's rules; --rules needs a --target");
}

ExitStatus check_command(const CheckArguments& arguments) {
  Subject subject(arguments);
  subject.seat_judges(arguments);
  subject.checker.load = for_paths(arguments.load, arguments.files);
  const std::vector<std::string> files = expand_folders(arguments.files, arguments.load);
  require_use_of_flags(arguments, files);
  require_use_of_names(subject.checker.load, files, arguments.timeout);
  VerdictPrinter printer(arguments.json, subject.target.get());
  map_in_workers(
      files.size(), arguments.jobs(), arguments.timeout,
      [&](size_t i, Activity& activity) {
        return wire::pack(is_judged_as_recorded(files[i], arguments)
                              ? check_recorded(files[i], arguments.sample.value_or(0), arguments.timeout, activity)
                              : check_file(subject.checker, files[i], activity));
      },
      [&](size_t i, const Reply& reply) {
        if (is_judged_as_recorded(files[i], arguments))
          return printer.print(files[i], verdict_of(reply), {}, recorded_target(files[i]));
        printer.print(files[i], allow_for_mishap(verdict_of(reply), files[i], subject.checker));
      });
  return printer.finish();
}

}  // namespace

Action prepare_check(Options& options) { return prepare(options, declare, check_command); }

}  // namespace lockstep::cli
