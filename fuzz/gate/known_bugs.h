// What a baseline can prove about a failure. docs/reference/gate.md has the rules.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/gate/base_build.h"
#include "reports/findings/baseline.h"

namespace lockstep {

// For `Baseline::build`. Empty for a script or a command line, which may do anything differently the next time.
std::string identity_of_build(const Provenance& provenance, const Checker& checker);

TestList list_of_tests(uint64_t seed, uint64_t count, const Checker& checker);  // With none failing.

class KnownBugs {
 public:
  // What decides, from the strongest evidence to the weakest.
  enum class Basis : uint8_t {
    same_build,     // The baseline's build is the one under test.
    other_build,    // It is on this machine, and can run each failing test.
    list,           // The baseline says which of its tests fail.
    outdated_list,  // It does, but this lockstep generates others. Only its entries are left.
    entries,
  };
  // A campaign cannot go by the list, and an update goes only by the entries. Beside a base, nothing is asked of it.
  enum class Use : uint8_t { campaign, gate, update, tests_only };

  // Replays the entries' tests, if they are needed as evidence.
  KnownBugs(Baseline baseline, Use use, const Provenance& provenance, const Checker& checker, unsigned jobs);

  const Baseline& baseline() const { return baseline_; }
  Basis basis() const { return basis_; }
  const BaseBuild* other_build() const { return other_build_.get(); }

  std::string name_of(const Cause& cause) const;  // Empty if a finding with that cause is new.
  void screen(CampaignOptions& options) const;    // The campaign then refers to this.

 private:
  // How an entry's test fails on the build under test.
  struct Shown {
    Cause cause;
    Signature contents;
  };

  void find_release(const Provenance& provenance);
  void replay_entries(const std::string& target, unsigned jobs);
  bool is_proved_by(size_t entry, const Cause& cause, bool is_reduced) const;
  const KnownBug* entry_for(const Cause& cause, bool is_reduced) const;

  Baseline baseline_;
  const Checker& checker_;
  bool reduces_;
  Basis basis_ = Basis::entries;
  std::unique_ptr<BaseBuild> other_build_;
  std::vector<std::optional<Shown>> shown_;  // For each entry.
};

}  // namespace lockstep
