// A campaign: generated tests checked in worker processes, with findings bucketed, reduced and stored as they come.
//
// Tests are numbered from 0 and their results are taken in that order, whichever worker finishes first. So with a
// count for its limit, what a campaign reports does not depend on the number of workers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "fuzz/checker.h"
#include "fuzz/gen/generator.h"
#include "fuzz/tally.h"
#include "reports/store.h"

namespace lockstep {

struct CampaignOptions {
  uint64_t seed = 0;
  uint64_t shard = 0, shards = 1;  // It runs the tests whose number is `shard` modulo `shards`.
  unsigned jobs = 1;
  bool reduce = true;

  // It stops at the first of these, or at an interrupt.
  double seconds = never;
  uint64_t count = UINT64_MAX;  // For all shards together.
  uint64_t max_findings = UINT64_MAX;

  CoverageNames coverage;
};

struct CampaignState {
  Tally tally;
  std::vector<Finding> findings;  // In the order of their first tests.
  unsigned reducing = 0;          // Findings that a worker is busy with.
  double seconds = 0;
};

struct CampaignListener {
  std::function<void(const CampaignState& state)> on_progress;  // At least every tenth of a second.
  std::function<void(const Finding& finding)> on_saved;         // A new finding, or a better witness of one.
};

GeneratorPolicy policy_for(const Checker& checker);
Test campaign_test(uint64_t seed, uint64_t index, const Checker& checker);  // With the target's choices settled.

// Fails only if a finding cannot be stored or a worker cannot be started.
Result<CampaignState> run_campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
                                   const CampaignListener& listener = {});

}  // namespace lockstep
