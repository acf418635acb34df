// lockstep reduce: the smallest test with the same finding.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "cli/commands/all.h"
#include "cli/commands/captured_tests.h"
#include "cli/options/loading.h"
#include "cli/options/subject.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "fuzz/gate/base_build.h"
#include "fuzz/reduce/reducer.h"
#include "fuzz/witness.h"
#include "oracle/formats/capture_reader.h"
#include "oracle/formats/formats.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

struct ReduceArguments : SubjectArguments {
  std::vector<std::string> files;
  std::string output, base_tool;
  std::optional<double> seconds;
  LoadOptions load;
};

void declare(Options& options, ReduceArguments& to) {
  options.files(to.files, "A test or a shader that `check` has a finding for").exactly_one();
  options.text("-o,--output", "FILE", to.output, "Where to write the reduced test: .amber or .ir").required();
  options.time(to.seconds, "Write the smallest test so far after this long (default: no limit)");
  options.text("--base-tool", "PATH", to.base_tool, "A build that passes the test, and must pass it at every step");
  declare_must_compile(options, to);
  declare_subject(options, to);
  declare_loading(options, to.load);
  declare_input_seed(options, to.load);
  declare_workers(options, to);
}

Verdict check_in_worker(const ReduceArguments& arguments, Checker checker) {
  checker.judges.clear();  // They see the reduced test.
  Worker worker([&](std::string_view, Activity& activity) {
    return wire::pack(checker.check_file(arguments.files[0], activity));
  });
  return verdict_of(worker.call("", checker.timeout).value());
}

// Empty if the name leaves the format open.
std::string_view extension_asked_for(const std::string& output) {
  for (std::string_view extension : {".amber", ".ir"}) {
    if (output.ends_with(extension)) return extension;
  }
  if (has_test_extension(output)) reject(fmt::format("{}: a reduced test is written as .amber or .ir", output));
  return {};
}

reduce::Holder holder_of(std::string_view extension) {
  return extension.empty() ? reduce::Holder::any : extension == ".ir" ? reduce::Holder::ir : reduce::Holder::spirv;
}

// The output file. It only ever holds a test that has shown the finding when read back from disk.
class Output {
 public:
  Output(const ReduceArguments& arguments, const Verdict& finding)
      : arguments_(arguments), finding_(finding), extension_(extension_asked_for(arguments.output)) {}

  // Keeps the file close behind the search, in a small share of its time. A pipe or a device gets only the last test.
  void keep_up(const reduce::Reduction& so_far, Checker checker) {
    constexpr double least_pause = 0.25, pause_factor = 10;
    if (so_far.improvements == improvements_ || now() < due_ || !is_replaceable(arguments_.output)) return;
    const double start = now();
    checker.judges.clear();
    if (confirm(so_far.test, checker, {})) write();
    improvements_ = so_far.improvements;
    due_ = now() + std::max(least_pause, pause_factor * (now() - start));
  }

  bool confirm(const Test& test, const Checker& checker, Deadline deadline) {
    require_format(arguments_.output, test);
    Witness witness = replayed_witness(test, finding_, checker, scratch_.path(), deadline, extension_);
    if (witness.replay != Replay::confirmed) return false;
    best_ = std::move(witness);
    return true;
  }

  void write() const { write_output(arguments_.output, best_->reproducer.text); }
  const std::optional<Witness>& best() const { return best_; }

 private:
  static bool is_replaceable(const std::string& path) {
    struct stat status{};
    return path != "-" && (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode));
  }

  const ReduceArguments& arguments_;
  const Verdict& finding_;
  std::string_view extension_;
  TemporaryFolder scratch_;
  std::optional<Witness> best_;
  uint64_t improvements_ = 0;
  double due_ = 0;
};

reduce::Reduction reduce_with_progress(const ReduceArguments& arguments, const Test& test, const Verdict& finding,
                                       const Checker& checker, const BaseBuild* base, Deadline deadline,
                                       Output& output) {
  ProgressLine progress;
  const auto listener = [&](const reduce::Reduction& so_far, std::string_view step) {
    output.keep_up(so_far, checker);
    if (!progress.is_due()) return;
    progress.show(fmt::format("{} after {}: {}", counted(count_instructions(so_far.test), "instruction"),
                              counted(so_far.trials, "trial"), step));
  };
  return reduce::reduce(test, finding, checker, deadline, listener,
                        {arguments.jobs(), holder_of(extension_asked_for(arguments.output)),
                         base ? base->passes() : reduce::Condition()})
      .or_throw();
}

void require_pass(const BaseBuild& base, Test test, const Verdict& finding, const Checker& checker) {
  test.settings = checker.target->settle(test);
  Worker worker([&](std::string_view, Activity& activity) { return wire::pack(base.judge(test, finding, activity)); });
  const Reply reply = worker.call("", checker.timeout).value();
  const Judgement judgement = reply.answered() ? wire::unpack<Judgement>(reply.text) : Judgement::inconclusive;
  if (judgement == Judgement::finding) reject(test.path + ": the base fails it too; reduce it without --base-tool");
  if (judgement != Judgement::pass) unsupported(test.path + ": the base cannot judge it; `check --tool` says why");
}

ExitStatus reduce_command(const ReduceArguments& arguments) {
  const std::string& path = arguments.files[0];
  const bool is_as_recorded = is_judged_as_recorded(path, arguments);
  const SubjectArguments chosen = is_as_recorded ? with_recorded_driver(arguments, path) : SubjectArguments(arguments);
  Subject subject(chosen);
  subject.seat_judges(arguments);
  subject.checker.load = for_paths(arguments.load, arguments.files);
  const std::string_view extension = extension_asked_for(arguments.output);
  const double start = now();
  const auto [finding, excerpt] = is_captured(path) ? find_failing_excerpt(path, subject.checker, is_as_recorded)
                                                    : Excerpt{check_in_worker(arguments, subject.checker)};
  if (finding.judgement == Judgement::pass) reject(fmt::format("{}: it passes, so there is no finding to keep", path));
  if (finding.judgement != Judgement::finding) return print_failure(path, finding);
  print_note(fmt::format("{}: {}", path, headline(finding)));

  const Test test = is_captured(path) ? excerpt : load_test(path, subject.checker.load).or_throw();
  if (extension == ".ir" && subject.target->limits().needs_spirv && !ir_text_keeps_spirv(test.programs.at(0).module)) {
    reject("this target takes SPIR-V, which .ir holds only for an OpenCL kernel, a draw, or a shader with images");
  }
  std::optional<BaseBuild> base;
  if (!arguments.base_tool.empty()) {
    require_pass(base.emplace(chosen.target, arguments.base_tool, subject.checker), test, finding, subject.checker);
  }
  const InterruptGuard interrupts;
  Output output(arguments, finding);
  const reduce::Reduction reduction =
      reduce_with_progress(arguments, test, finding, subject.checker, base ? &*base : nullptr,
                           {start + arguments.seconds.value_or(never)}, output);
  if (!output.confirm(reduction.test, subject.checker, {.after_interrupt = never})) {
    if (!output.best()) {
      print_note("lockstep: could not judge: the reduced test does not show the finding when it is read back");
      return ExitStatus::could_not_judge;
    }
    print_note(
        "lockstep: warning: the smallest test does not show the finding when it is read back; keeping an earlier one");
  }
  output.write();

  const Witness& witness = *output.best();
  print_note(fmt::format("{}: reduced from {} to {} in {:.1f} s and {}{}", arguments.output, count_instructions(test),
                         counted(witness.reproducer.instructions, "instruction"), now() - start,
                         counted(reduction.trials, "trial"), reduction.finished ? "" : "; stopped early"));
  if (!witness.verdict.explanation.opinions.empty()) print_result(opinions_text(witness.verdict));
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_reduce(Options& options) { return prepare(options, declare, reduce_command); }

}  // namespace lockstep::cli
