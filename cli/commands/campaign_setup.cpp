#include "cli/commands/campaign_setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/output/findings.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"

namespace lockstep::cli {
namespace {

constexpr double shortest_page_interval = 45, longest_page_interval = 600;

std::string saved_line(const Finding& finding) {
  const Witness& witness = finding.witness;
  if (!witness.reduced) return fmt::format("Test {}: {}", witness.test, headline(witness.verdict));
  return fmt::format("Test {}: reduced from {} to {}", witness.test, witness.original.instructions,
                     counted(witness.reproducer.instructions, "instruction"));
}

}  // namespace

CampaignOptions campaign_options(const CampaignArguments& arguments, double seconds_if_not_given) {
  return {.jobs = arguments.jobs(),
          .reduce = !arguments.no_reduce,
          .seconds = arguments.seconds.value_or(seconds_if_not_given),
          .count = arguments.count.value_or(UINT64_MAX),
          .max_findings = arguments.max_findings.value_or(UINT64_MAX),
          .coverage = coverage_names(kind_of_target(arguments.target))};
}

Provenance provenance_of(const CampaignArguments& arguments, const Checker& checker) {
  return {.program = arguments.program,
          .target = arguments.target,
          .tool = arguments.tool,
          .validator = arguments.validator,
          .devices = arguments.devices,
          .target_description = checker.target->description(),
          .plants = arguments.plants,
          .rules = policy_for(checker).rules,
          .timeout = arguments.timeout};
}

std::string opening_line(const CampaignOptions& options, const Provenance& provenance) {
  std::string line = fmt::format("Fuzzing {} under {} rules: seed {}, {}", provenance.target_description,
                                 name_of(provenance.rules), options.seed, counted(options.jobs, "worker"));
  if (options.shards > 1) line += fmt::format(", shard {}/{}", options.shard + 1, options.shards);
  if (options.seconds != never) line += fmt::format(", for {:g} s", options.seconds);
  for (const std::string& plant : provenance.plants) line += ", planted " + plant;
  return line;
}

std::string basis_line(const KnownBugs& known) {
  const Baseline& baseline = known.baseline();
  switch (known.basis()) {
    case KnownBugs::Basis::same_build: return "The baseline was written for this very build, so all its bugs are known";
    case KnownBugs::Basis::other_build: return "Known is what also fails on " + known.other_build()->description();
    case KnownBugs::Basis::list:
      return fmt::format("Running the baseline's list, in which {} of {} may fail",
                         baseline.list.value().failing.size(), counted(baseline.list.value().count, "test"));
    case KnownBugs::Basis::outdated_list:
      return "lockstep: warning: this version of lockstep cannot generate the baseline's list of tests";
    case KnownBugs::Basis::entries: break;
  }
  return "Known is what fails in the same way as one of the baseline's entries";
}

std::string totals_line(const CampaignState& state) {
  const Tally& tally = state.tally;
  return fmt::format("{} in {:.1f} s ({:.0f}/s): {}, {} inconclusive, {} unsupported", counted(tally.tests, "test"),
                     state.seconds, static_cast<double>(tally.tests) / state.seconds,
                     counted(state.findings.size(), "finding"), tally.inconclusive.total(), tally.unsupported.total());
}

CampaignState run_with_progress(const CampaignOptions& options, const Checker& checker, const FindingStore& store) {
  ProgressLine progress;
  const double start = now();
  double page_due = start + shortest_page_interval;
  bool is_first = true;
  const auto on_progress = [&](const CampaignState& state) {
    if (std::exchange(is_first, false) && state.resumed_tests > 0) {
      progress.note(fmt::format("Resuming after {} and {}; --fresh starts over", counted(state.resumed_tests, "test"),
                                counted(state.findings.size(), "finding")));
    }
    if (const double began = now(); began >= page_due && !interrupted()) {
      update_page(store.folder());
      // Idle workers wait for it, so it gets a hundredth of the time at most.
      page_due = now() + std::max(std::clamp((began - start) / 4, shortest_page_interval, longest_page_interval),
                                  100 * (now() - began));
    }
    for (const std::string& line : new_internal_errors()) progress.note(line);
    if (!progress.is_due()) return;
    progress.show(totals_line(state) + (interrupted() ? "; finishing" : state.reducing ? "; reducing" : ""));
  };
  return run_campaign(options, checker, store,
                      {on_progress, [&](const Finding& finding) { progress.note(saved_line(finding)); }})
      .or_throw();
}

}  // namespace lockstep::cli
