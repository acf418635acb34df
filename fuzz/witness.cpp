#include "fuzz/witness.h"

#include <fmt/core.h>
#include <unistd.h>

#include "compiler/ir/query.h"
#include "oracle/formats/formats.h"
#include "oracle/reference.h"
#include "support/files.h"

namespace lockstep {
namespace {

Witness replay(const Test& test, std::string_view extension, const Verdict& finding, const Checker& checker,
               const std::string& scratch_folder, Deadline deadline) {
  Witness witness{.verdict = finding, .replay = Replay::unfinished};
  TestFile& file = witness.reproducer;
  file = {std::string(extension), extension == ".ir" ? write_ir_test(test) : *write_amber(test),
          count_instructions(test)};
  const std::string path = fmt::format("{}/{}{}", scratch_folder, getpid(), extension);
  *write_file(path, file.text);
  if (const Result<Test> from_disk = load_programs(path)) file.instructions = count_instructions(*from_disk);

  Worker worker([&](std::string_view, Activity& activity) {
    Checker as_recorded = checker;
    as_recorded.rules.reset();
    return wire::pack(as_recorded.check_file(path, 0, activity, {.explain = true}));
  });
  if (const std::optional<Reply> reply = worker.call("", checker.timeout, deadline)) {
    const Verdict verdict = verdict_of(*reply);
    witness.replay = same_finding(verdict, finding) ? Replay::confirmed : Replay::lost;
    if (witness.replay == Replay::confirmed) witness.verdict = verdict;
  }
  return witness;
}

}  // namespace

uint32_t count_instructions(const Test& test) {
  uint32_t count = 0;
  for (const Program& program : test.programs) count += ir::count_instructions(program.module);
  return count;
}

Witness replayed_witness(Test test, const Verdict& finding, const Checker& checker, const std::string& scratch_folder,
                         Deadline deadline, std::string_view extension) {
  test.settings.rules = checker.rules.value_or(test.settings.rules.value_or(checker.target->rules()));
  if (finding.blame != HarnessStage::reference) record_expectations(test);  // It would crash here as well.

  const std::string_view first = extension.empty() ? extension_for(test) : extension;
  Witness witness = replay(test, first, finding, checker, scratch_folder, deadline);
  if (witness.replay != Replay::lost || first == ".ir" || !extension.empty()) return witness;
  Witness as_ir = replay(test, ".ir", finding, checker, scratch_folder, deadline);
  return as_ir.replay == Replay::confirmed ? as_ir : witness;
}

}  // namespace lockstep
