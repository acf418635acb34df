// The gate: decides which failures of a corpus and of a campaign are new. docs/reference/gate.md has the rules.
//
// Nothing is new on a campaign's word alone: each candidate is tried again from its file, on both builds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/gate/known_bugs.h"
#include "fuzz/gate/trial.h"
#include "reports/ci/outcome.h"
#include "support/files.h"

namespace lockstep {

class Gate {
 public:
  // With a base, the baseline only supplies tests. Either may be absent. The store's folder must be this run's alone.
  Gate(const Checker& checker, const BaseBuild* base, const KnownBugs* known, const FindingStore& store, unsigned jobs);

  // These three are called once each, in this order. The baseline's own tests are replayed with `files`.
  void replay(std::vector<std::string> files);
  void screen(CampaignOptions& options);  // The campaign then refers to this gate.
  void take(CampaignState& campaign);

  // Writes the baseline with what is new and without what is fixed. Nothing is new afterwards. `is_whole`: the campaign
  // has left no gap in its tests, so they can be the baseline's list.
  void update_baseline(bool is_whole);

  GateOutcome outcome() const;  // With all that the gate itself knows.

 private:
  struct Entry {
    GateCase shown;
    Finding finding;                // If it fails. Without a folder unless it is stored.
    const KnownBug* bug = nullptr;  // Whose test it is.
  };

  Entry file_entry(const std::string& file, const Trial& trial) const;
  void decide(const Trial& trial, const std::string& known_as, GateCase& shown) const;
  void store_new_files();

  // These three run in workers.
  Witness witness_of(const GateCase& failing, Deadline reduce_by, Activity& activity) const;
  reduce::Condition base_passes() const;
  bool is_old(const Test& test, const Verdict& finding, Activity& activity) const;

  void take_finding(Finding& finding, const std::optional<Trial>& trial);
  void take_excused(const Excused& excused);
  bool has_basis(KnownBugs::Basis basis) const { return !base_ && known_ && known_->basis() == basis; }
  bool base_passes_test(uint64_t number) const;
  void question_base(const CampaignState& campaign);

  const Checker& checker_;  // With a base, it must take a refusal for a finding.
  const BaseBuild* base_;
  const KnownBugs* known_;
  const Baseline* baseline_;  // Of `known_`.
  const FindingStore& store_;
  unsigned jobs_;

  TemporaryFolder scratch_;
  std::vector<Entry> entries_;
  std::vector<uint64_t> failing_tests_;
  GateOutcome totals_;
};

}  // namespace lockstep
