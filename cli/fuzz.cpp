// lockstep fuzz: a campaign, its progress and its summary.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "cli/commands.h"
#include "cli/coverage.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/values.h"
#include "fuzz/campaign.h"

namespace lockstep::cli {
namespace {

constexpr double default_seconds = 30;

CampaignOptions campaign_options(const Arguments& arguments, const Target& target) {
  const bool limited = arguments.count || arguments.max_findings;
  const uint64_t seed = arguments.seed ? *arguments.seed : std::random_device()();
  return {.seed = seed,
          .shard = arguments.shard - 1,
          .shards = arguments.shards,
          .jobs = arguments.jobs,
          .reduce = !arguments.no_reduce,
          .seconds = arguments.seconds.value_or(limited ? never : default_seconds),
          .count = arguments.count.value_or(UINT64_MAX),
          .max_findings = arguments.max_findings.value_or(UINT64_MAX),
          .coverage = coverage_names(target)};
}

std::string opening_line(const CampaignOptions& options, const Provenance& provenance) {
  std::string line = fmt::format("Fuzzing {} under {} rules: seed {}, {}", provenance.target_description,
                                 name_of(provenance.rules), options.seed, counted(options.jobs, "worker"));
  if (options.shards > 1) line += fmt::format(", shard {}/{}", options.shard + 1, options.shards);
  if (options.seconds != never) line += fmt::format(", for {:g} s", options.seconds);
  for (const std::string& plant : provenance.plants) line += ", planted " + plant;
  return line;
}

std::string totals_line(const CampaignState& state) {
  const Tally& tally = state.tally;
  return fmt::format("{} in {:.1f} s ({:.0f}/s): {}, {} inconclusive, {} unsupported", counted(tally.tests, "test"),
                     state.seconds, static_cast<double>(tally.tests) / state.seconds,
                     counted(state.findings.size(), "finding"), tally.inconclusive.total(), tally.unsupported.total());
}

std::string saved_line(const Finding& finding) {
  const Witness& witness = finding.witness;
  if (!witness.reduced) return fmt::format("Test {}: {}", witness.test, headline(witness.verdict));
  return fmt::format("Test {}: reduced from {} to {}", witness.test, witness.original.instructions,
                     counted(witness.reproducer.instructions, "instruction"));
}

std::string finding_text(const Finding& finding, const Provenance& provenance) {
  const Witness& witness = finding.witness;
  std::string text = fmt::format("\n{}\n  {}", headline(witness.verdict), counted(finding.hits, "hit"));
  if (witness.replay != Replay::not_tried) {
    text += fmt::format(", reproducer of {}", counted(witness.reproducer.instructions, "instruction"));
    if (witness.replay == Replay::lost) text += " that DID NOT REPLAY";
    if (witness.replay == Replay::unfinished) text += " that there was no time to replay";
    text += "\n  replay: " + replay_command(finding, provenance);
  }
  return text + fmt::format("\n  report: {}/report.md\n", finding.folder) + opinions_text(witness.verdict);
}

std::string summary_text(const CampaignState& state, const CampaignOptions& options, const Provenance& provenance) {
  const Tally& tally = state.tally;
  std::string text = fmt::format("{}\n  target {}\n  seed {}; {:.1f} stages a test", totals_line(state),
                                 provenance.target_description, options.seed, tally.mean_stages());
  text += '\n' + coverage_text(tally);
  const auto list = [&](std::string_view judgement, const Reasons& reasons) {
    for (const Reasons::Reason& reason : reasons.commonest(3)) {
      text += fmt::format("  {} {}, as test {}: {}\n", reason.count, judgement, reason.test, reason.message);
    }
  };
  list("inconclusive", tally.inconclusive);
  list("unsupported", tally.unsupported);
  for (const Finding& finding : state.findings) text += finding_text(finding, provenance);
  return text;
}

CampaignState run_with_progress(const CampaignOptions& options, const Checker& checker, const FindingStore& store) {
  ProgressLine progress;
  const auto on_progress = [&](const CampaignState& state) {
    if (!progress.is_due()) return;
    progress.show(totals_line(state) + (interrupted() ? "; finishing" : state.reducing ? "; reducing" : ""));
  };
  return *run_campaign(options, checker, store,
                       {on_progress, [&](const Finding& finding) { progress.note(saved_line(finding)); }});
}

}  // namespace

ExitStatus fuzz_command(const Arguments& arguments) {
  Subject subject(arguments);
  subject.seat_judges(arguments);
  if (arguments.shards > 1 && !arguments.seed) {
    print_note("lockstep: warning: without --seed, each shard is part of a different campaign");
  }
  const CampaignOptions options = campaign_options(arguments, *subject.target);
  const FindingStore store = *FindingStore::open(arguments.out, {.program = arguments.program,
                                                                 .target = arguments.target,
                                                                 .tool = arguments.tool,
                                                                 .target_description = subject.target->description(),
                                                                 .plants = arguments.plants,
                                                                 .rules = policy_for(subject.checker).rules,
                                                                 .seed = options.seed,
                                                                 .timeout = arguments.timeout});
  const InterruptGuard interrupts;
  print_note(opening_line(options, store.provenance()));
  const CampaignState state = run_with_progress(options, subject.checker, store);
  print_result(arguments.json ? campaign_json(state, options, store.provenance())
                              : summary_text(state, options, store.provenance()));

  if (!state.findings.empty()) return ExitStatus::finding;
  if (state.tally.tests > 0 && 2 * state.tally.judged() >= state.tally.tests) return ExitStatus::nothing_found;
  print_note(fmt::format("lockstep: could not judge: only {} of {} got a verdict", state.tally.judged(),
                         counted(state.tally.tests, "test")));
  return ExitStatus::could_not_judge;
}

}  // namespace lockstep::cli
