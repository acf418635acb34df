#include "reports/findings/standard.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/findings/facts.h"

namespace lockstep {

void NewFailures::add(const Finding& finding) {
  if (!finding.known.empty()) return;
  any_recurs_ |= !finding.one_off;
  if (finding.one_off) one_off_hits_ += finding.hits;
}

bool NewFailures::fail_a_run_of(uint64_t tests) const {
  constexpr uint64_t too_many_for_chance = 3, tests_for_each_mishap = 10'000;
  return any_recurs_ || one_off_hits_ >= too_many_for_chance + tests / tests_for_each_mishap;
}

std::string why_not_judged(const Totals& totals) {
  if (totals.internal_errors > 0) return "lockstep had " + counted(totals.internal_errors, "internal error");
  if (totals.forgotten > 0) {
    return fmt::format("the findings of {} were deleted; `fuzz --fresh` finds them again",
                       counted(totals.forgotten, "failing test"));
  }
  if (totals.unsettled > 0) {
    return fmt::format("the run ended on {} that seemed to hang or to fail", counted(totals.unsettled, "test"));
  }
  const std::string all = counted(totals.tests, "test");
  if (totals.tests == 0 || 2 * totals.judged() < totals.tests) {
    return fmt::format("only {} of {} got a verdict", totals.judged(), all);
  }
  // Tests are generated for what a target says that it takes, so it may turn down only a few.
  if (10 * totals.unsupported > totals.tests) return fmt::format("{} of {} were unsupported", totals.unsupported, all);
  // An old bug hides any new one in the tests that it breaks.
  const uint64_t passed = totals.judged() - std::min(totals.failed, totals.judged());
  return 4 * passed < totals.tests ? fmt::format("only {} of {} passed", passed, all) : "";
}

std::vector<std::string> gaps_in(const std::vector<CampaignRecord>& campaigns) {
  constexpr uint64_t enough_for_shares = 50;
  std::vector<std::string> gaps = missing_shards(campaigns);
  for (const CampaignRecord& campaign : campaigns) {
    const Totals& totals = campaign.totals;
    if (!campaign.counted && totals.forgotten == 0) continue;
    const bool has_reached_count = campaign.has_done_all_below(campaign.count);
    const bool had_no_test_to_run = totals.tests == 0 && campaign.count > 0 && has_reached_count;
    const bool stands_alone =
        totals.tests >= enough_for_shares || totals.forgotten > 0 || (totals.judged() == 0 && !had_no_test_to_run);
    // A record that does not say may also have stopped at its --max-findings.
    if (!campaign.ended.value_or(has_reached_count || !campaign.hits.empty())) {
      gaps.push_back(fmt::format("{} is unfinished: it was stopped, or is still running", campaign.id));
    } else if (const std::string why = why_not_judged(totals); stands_alone && !why.empty()) {
      gaps.push_back(fmt::format("{}: {}", campaign.id, why));
    }
  }
  return gaps;
}

void forget_deleted_findings(CampaignRecord& campaign, const std::vector<Source>& sources) {
  for (const auto& entry : campaign.hits) {
    const auto stands_for_it = [&](const Source& source) {
      return source.label == entry.first && source.campaign == campaign.id;
    };
    if (std::none_of(sources.begin(), sources.end(), stands_for_it)) campaign.totals.forgotten += entry.second;
  }
}

}  // namespace lockstep
