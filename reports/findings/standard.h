// The standard that a run must meet to be green: no finding that counts, and enough tests that were right.
#pragma once

#include <string>
#include <vector>

#include "reports/findings/record.h"

namespace lockstep {

// The failing tests of a run that no baseline excuses.
class NewFailures {
 public:
  void add(const Finding& finding);
  // A test that fails once and never again is most likely the machine's doing. Many of those are the compiler's.
  bool fail_a_run_of(uint64_t tests) const;

 private:
  bool any_recurs_ = false;
  uint64_t one_off_hits_ = 0;
};

// Why these tests cannot show that a compiler is right, even with no new finding among them. Empty if they can.
std::string why_not_judged(const Totals& totals);

// The same for a folder's campaigns, each by itself: a line for each that is missing, cut off, or judged too little.
std::vector<std::string> gaps_in(const std::vector<CampaignRecord>& campaigns);

// Counts among the campaign's `forgotten` tests the hits of those findings that none of `sources` stands for.
void forget_deleted_findings(CampaignRecord& campaign, const std::vector<Source>& sources);

}  // namespace lockstep
