// The gate: decides which failures of a corpus and of a campaign are new. docs/reference/gate.md has the rules.
//
// Nothing is new on a campaign's word alone: each candidate is tried again from its file, on both builds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/gate/trial.h"
#include "reports/ci/outcome.h"
#include "reports/findings/baseline.h"
#include "support/files.h"

namespace lockstep {

class Gate {
 public:
  // With a base, the baseline only supplies tests. Either may be absent. The store's folder must be this run's alone.
  Gate(const Checker& checker, const BaseBuild* base, std::optional<Baseline> baseline, const FindingStore& store,
       unsigned jobs);

  // These three are called once each, in this order. The baseline's own tests are replayed with `files`.
  void replay(std::vector<std::string> files);
  void screen(CampaignOptions& options) const;  // The campaign then refers to this gate.
  void take(CampaignState& campaign);

  // Writes the baseline with what is new and without what is fixed. Nothing is new afterwards.
  void update_baseline();

  GateOutcome outcome() const;  // With all that the gate itself knows.

 private:
  struct Entry {
    GateCase shown;
    Finding finding;                // If it fails. Without a folder unless it is stored.
    const KnownBug* bug = nullptr;  // Whose test it is.
  };

  Entry file_entry(const std::string& file, const Trial& trial) const;
  void decide(const Trial& trial, const KnownBug* bug, GateCase& shown) const;
  void store_new_files();

  // These five run in workers.
  Witness witness_of(const GateCase& failing, Deadline reduce_by, Activity& activity) const;
  TestFile for_base(Test test, const Verdict& finding) const;
  Judgement on_base(const TestFile& test, Activity& activity) const;
  reduce::Condition base_passes() const;
  bool is_old(const Test& test, const Verdict& finding, Activity& activity) const;

  void take_finding(Finding& finding, const std::optional<Trial>& trial);
  void take_excused(const Excused& excused);
  bool base_passes_test(uint64_t number) const;
  void question_base(const CampaignState& campaign);

  const Checker& checker_;  // With a base, it must take a refusal for a finding.
  const BaseBuild* base_;
  std::optional<Baseline> baseline_;
  const FindingStore& store_;
  unsigned jobs_;

  TemporaryFolder scratch_;
  std::vector<Entry> entries_;
  GateOutcome totals_;
};

}  // namespace lockstep
