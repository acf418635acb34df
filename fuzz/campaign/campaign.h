// A campaign: generated tests checked in worker processes, with findings bucketed, reduced and stored as they come.
//
// Tests are numbered from 0 and their results are taken in that order, whichever worker finishes first. So with a
// count for its limit, what a campaign reports does not depend on the number of workers. A campaign goes on from what
// its folder holds of it, and its state covers all of its runs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "fuzz/campaign/coverage.h"
#include "fuzz/checker.h"
#include "fuzz/gen/generator.h"
#include "fuzz/reduce/goal.h"
#include "fuzz/test_source.h"
#include "reports/findings/tally.h"
#include "reports/store.h"

namespace lockstep {

struct CampaignOptions {
  uint64_t seed = 0;
  uint64_t shard = 0, shards = 1;  // It runs the tests whose number is `shard` modulo `shards`.
  unsigned jobs = 1;
  bool reduce = true;

  // It stops at the first of these, or at an interrupt.
  double seconds = never;
  double seconds_spent = 0;     // Of those, on preparing for the campaign.
  uint64_t count = UINT64_MAX;  // For all shards together.
  uint64_t max_findings = UINT64_MAX;
  // How long a test may go on after `seconds`. By default that is enough to see one hang under the default timeout.
  double overtime = 1.5 * default_timeout;

  CoverageNames coverage;
  const TestSource* source = nullptr;  // In place of the generator.

  std::string tool_files;        // Their hash, for an outside compiler. If it changes, the campaign is another.
  bool fresh = false;            // Start at the first test even if the folder has this campaign.
  std::vector<Finding> avoided;  // Every test is steered round these, and they are known.
  // What a baseline calls a cause; empty if it is new. Known findings do not count towards `max_findings`.
  std::function<std::string(const Cause& cause)> known_as;
  // Asked in a worker about each failing test. True: it is only counted, as excused.
  std::function<bool(uint64_t number, const Test& test, const Verdict& finding, Activity& activity)> is_known;
  bool keeps_known = false;  // Such tests become findings after all, apart from the others, whose cause `is_old`.
  std::function<void(uint64_t number)> on_failure;  // Told of each failing test, in order.
  // Asked in a worker about each step of a reduction. False: it has slid to a known bug, and is not taken.
  reduce::Condition stays_new;
};

// Failing tests of one kind and blame, for which `CampaignOptions::is_known` held. Only the current run's.
struct Excused {
  FindingKind kind = FindingKind::none;
  std::string blame;
  uint64_t hits = 0;
};

struct CampaignState {
  Tally tally;
  Totals totals;                  // As last saved.
  std::vector<Finding> findings;  // Ranked, once the campaign has ended.
  unsigned reducing = 0;          // Findings that a worker is busy with.
  double seconds = 0;

  std::string id;               // Of its file in the folder.
  uint64_t resumed_tests = 0;   // What earlier runs had done,
  double resumed_seconds = 0;   // and in how long.
  uint64_t steered_checks = 0;  // That this run made, beside its tests, to get past bugs.
  std::vector<Excused> excused;
  std::map<uint32_t, uint64_t> judged_by_size;  // In this run: how many tests had each number of instructions.

  uint32_t median_instructions() const;  // Of those. 0 if there is none.
};

struct CampaignListener {
  std::function<void(const CampaignState& state)> on_progress;  // At least every tenth of a second.
  std::function<void(const Finding& finding)> on_saved;         // A new finding, or a better witness of one.
};

GeneratorPolicy policy_for(const Checker& checker);
// With the target's choices settled.
Test campaign_test(uint64_t seed, uint64_t index, const Checker& checker, const Signature& avoided = {});

// Fails only if the folder cannot be read or written, if another process is running the same campaign, or if a worker
// cannot be started.
Result<CampaignState> run_campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
                                   const CampaignListener& listener = {});

}  // namespace lockstep
