// From a command's arguments to a running campaign and its progress on standard error.
#pragma once

#include <string>

#include "cli/commands.h"
#include "fuzz/campaign/campaign.h"

namespace lockstep::cli {

// Both leave the seed to the caller.
CampaignOptions campaign_options(const Arguments& arguments, const Target& target);
Provenance provenance_of(const Arguments& arguments, const Checker& checker);

std::string opening_line(const CampaignOptions& options, const Provenance& provenance);
std::string totals_line(const CampaignState& state);

// Also rewrites report.html now and then, but not at the end.
CampaignState run_with_progress(const CampaignOptions& options, const Checker& checker, const FindingStore& store);

}  // namespace lockstep::cli
