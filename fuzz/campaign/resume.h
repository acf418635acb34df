// Which of a folder's campaigns a run continues. Two runs are one campaign only if everything that decides their tests
// and verdicts is equal, down to the bytes of lockstep's executable: a rebuilt compiler has not passed the old tests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"

namespace lockstep {

struct Resumption {
  CampaignRecord record;                // Blank but for its identity, if the campaign is new.
  std::vector<StoredFinding> findings;  // The oldest first, each with this campaign's source first, and only its hits.
};

// Claims the campaign. One that has gone beyond the limits in `options` is left alone, and a new one starts beside it,
// so that `--count 50` is always about 50 tests.
Result<Resumption> resume(const FindingStore& store, const CampaignOptions& options);

// For a run without a seed: that of the latest such campaign which has work left within the limits, and which no other
// process is running. Claims it.
Result<std::optional<uint64_t>> seed_to_resume(const FindingStore& store, const CampaignOptions& options);

}  // namespace lockstep
