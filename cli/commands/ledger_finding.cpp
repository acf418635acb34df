#include "cli/commands/ledger_finding.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/options/restart.h"
#include "cli/output/output.h"
#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "oracle/target_kind.h"
#include "oracle/targets/command/naga.h"
#include "oracle/targets/newest.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

bool is_among_newest(std::string_view target) {
  const NewestBuild* build = std::ranges::find(newest_builds, name_in_spec(target), &NewestBuild::target);
  if (build == std::end(newest_builds) || !newest_folder()) return false;
  const std::string_view device = build->is_driver ? argument_in_spec(target) : "";
  return build->file.find(device) != std::string_view::npos;
}

}  // namespace

StoredFinding replay_ledger_test(const std::string& path, const filing::LedgerHeader& header,
                                 SubjectArguments arguments) {
  if (arguments.target.empty()) {
    // That one command is known word for word, so the file chooses nothing by it.
    if (header.target != naga_target) require_harmless_target(header.target, path);
    arguments.target = header.target;
  }
  if (arguments.tool.empty() && header.is_in_newest() && is_among_newest(arguments.target))
    arguments.tool = newest_name;
  restart_for_tool(arguments.target, arguments.tool);

  const Test test = load_test(path).or_throw();
  // The target's description then names the GPU that the report is about.
  if (arguments.devices.empty() && !test.settings.device.empty() && !kind_of_target(arguments.target).devices.empty())
    arguments.devices = {test.settings.device};
  Subject subject(arguments);
  subject.seat_judges(arguments);
  Checker alone = subject.checker;
  alone.judges.clear();  // They see the replay of the reproducer.
  Worker worker([&](std::string_view, Activity& activity) { return wire::pack(alone.check_file(path, activity)); });
  const Verdict verdict = verdict_of(worker.call("", alone.timeout).value());
  if (verdict.judgement == Judgement::error) reject(verdict.message);
  const std::string description = subject.target->description();
  if (verdict.judgement != Judgement::finding || !header.has_kind(name_of(verdict.kind))) {
    unsupported(fmt::format("{}: its header says '{}', but the verdict with {} is '{}'; name another build with --tool",
                            path, header.finding, description,
                            verdict.judgement == Judgement::pass ? "pass" : headline(verdict)));
  }

  const TemporaryFolder scratch;
  Witness witness = replayed_witness(test, verdict, subject.checker, scratch.path(), {});
  witness.reduced = true;
  Cause cause = cause_of(name_in_spec(arguments.target), witness.verdict);
  return {{.witness = std::move(witness), .cause = std::move(cause)},
          {.target = arguments.target,
           .tool = arguments.tool,
           .devices = arguments.devices,
           .target_description = description,
           .rules = subject.checker.rules_for(test),
           .timeout = arguments.timeout}};
}

}  // namespace lockstep::cli
