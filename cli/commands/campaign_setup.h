// From a command's arguments to a running campaign and its progress on standard error.
#pragma once

#include <string>

#include "cli/options/subject.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/gate/known_bugs.h"

namespace lockstep::cli {

// What `fuzz` and `gate` have in common.
struct CampaignArguments : SubjectArguments {
  std::string program;  // As it was invoked, for replay commands.
  std::optional<uint64_t> seed, count, max_findings;
  std::optional<double> seconds;
  std::string baseline;
  LoadOptions load;  // For the files of --corpus.
  bool no_reduce = false, json = false;
};

// Both leave the seed to the caller.
CampaignOptions campaign_options(const CampaignArguments& arguments, double seconds_if_not_given);
Provenance provenance_of(const CampaignArguments& arguments, const Checker& checker);

std::string opening_line(const CampaignOptions& options, const Provenance& provenance);
std::string basis_line(const KnownBugs& known);  // How the baseline tells old from new in this run.
std::string totals_line(const CampaignState& state);

// Also rewrites report.html now and then, but not at the end.
CampaignState run_with_progress(const CampaignOptions& options, const Checker& checker, const FindingStore& store);

}  // namespace lockstep::cli
