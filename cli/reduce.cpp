// lockstep reduce: the smallest test with the same finding.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/values.h"
#include "fuzz/reduce/reducer.h"
#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

Verdict check_in_worker(const Arguments& arguments, Checker checker) {
  checker.judges.clear();  // They see the reduced test.
  Worker worker([&](std::string_view, Activity& activity) {
    return wire::pack(checker.check_file(arguments.files[0], arguments.seed.value_or(0), activity));
  });
  return verdict_of(worker.call("", checker.timeout).value());
}

reduce::Reduction reduce_with_progress(const Test& test, const Verdict& finding, const Checker& checker,
                                       Deadline deadline) {
  ProgressLine progress;
  return *reduce::reduce(test, finding, checker, deadline, [&](const reduce::Reduction& so_far, std::string_view step) {
    if (!progress.is_due()) return;
    progress.show(fmt::format("{} after {}: {}", counted(count_instructions(so_far.test), "instruction"),
                              counted(so_far.trials, "trial"), step));
  });
}

// Empty if the name leaves the format open.
std::string_view extension_asked_for(const std::string& output) {
  for (std::string_view extension : {".amber", ".ir"}) {
    if (output.ends_with(extension)) return extension;
  }
  if (has_test_extension(output)) reject(fmt::format("{}: a reduced test is written as .amber or .ir", output));
  return {};
}

}  // namespace

ExitStatus reduce_command(const Arguments& arguments) {
  Subject subject(arguments);
  subject.seat_judges(arguments);
  const std::string& path = arguments.files[0];
  const std::string_view extension = extension_asked_for(arguments.output);
  if (extension == ".ir" && subject.target->limits().needs_spirv)
    reject("this target takes SPIR-V, which .ir does not hold");
  const double start = now();
  const Verdict finding = check_in_worker(arguments, subject.checker);
  if (finding.judgement == Judgement::pass) reject(fmt::format("{}: it passes, so there is no finding to keep", path));
  if (finding.judgement != Judgement::finding || finding.blame == HarnessStage::loader)
    return print_failure(path, finding);
  print_note(fmt::format("{}: {}", path, headline(finding)));

  const Test test = *load_test(path, arguments.seed.value_or(0));
  const InterruptGuard interrupts;
  const reduce::Reduction reduction =
      reduce_with_progress(test, finding, subject.checker, {start + arguments.seconds.value_or(never)});
  require_format(arguments.output, reduction.test);
  const TemporaryFolder scratch;
  const Witness witness =
      replayed_witness(reduction.test, finding, subject.checker, scratch.path(), {.after_interrupt = never}, extension);
  write_output(arguments, witness.reproducer.text);

  print_note(fmt::format("{}: reduced from {} to {} in {:.1f} s and {}{}", arguments.output, count_instructions(test),
                         counted(witness.reproducer.instructions, "instruction"), now() - start,
                         counted(reduction.trials, "trial"), reduction.finished ? "" : "; stopped early"));
  if (!witness.verdict.opinions.empty()) print_result(opinions_text(witness.verdict));
  if (witness.replay == Replay::confirmed) return ExitStatus::nothing_found;
  print_note(
      fmt::format("lockstep: could not judge: {} does not show the finding when it is read back", arguments.output));
  return ExitStatus::could_not_judge;
}

}  // namespace lockstep::cli
