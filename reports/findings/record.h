// All that a folder remembers of one campaign apart from its findings. It is one file, replaced in one step, so the
// tests that are done, the tally and the hits always agree.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/findings/finding.h"
#include "reports/findings/tally.h"

namespace lockstep {

// What reports show of a tally.
struct Totals {
  struct Reason {
    std::string message;  // Of the first test that gave it,
    uint64_t test = 0;    // and that test's number.
    uint64_t count = 0;
  };
  struct Reach {
    uint64_t size = 0;  // 0: the target does not tell.
    std::vector<std::string> unreached;
  };

  uint64_t tests = 0, inconclusive = 0, unsupported = 0;
  uint64_t failed = 0;     // Tests with a finding, whether new or known.
  uint64_t forgotten = 0;  // Hits whose finding someone has deleted.
  uint64_t unsettled = 0;  // Not among `tests`: they were slow or failing when the last run ended.
  uint64_t internal_errors = 0;
  double seconds = 0;                                             // By the wall clock, summed over runs.
  std::vector<Reason> inconclusive_reasons, unsupported_reasons;  // The commonest first.
  Reach passes, rules, opcodes, instructions;

  uint64_t judged() const { return tests - inconclusive - unsupported; }
  void add(const Totals& other);
};

// The totals at one time.
struct Sample {
  double seconds = 0;
  uint64_t tests = 0, findings = 0;
  uint64_t passes = 0, rules = 0;  // That were reached.
};

inline constexpr size_t most_samples = 200;

// Keeps the samples evenly spread and at most `most_samples`, with the latest last.
void add_sample(std::vector<Sample>& series, const Sample& sample);

// A failing test that is in the tally, and whose finding is not yet decided.
struct Hit {
  uint64_t test = 0;
  Steering steering;
  Verdict verdict;
  uint32_t instructions = 0;   // 0 if its worker died.
  Signature contents;          // All that it contains.
  bool counts = true;          // False: only a sample, since its test is counted already.
  bool looked_behind = false;  // Its test was checked again without the cause.
  bool is_old = false;         // As in `Cause`.
};

// Spaces out the samples of a bucket, further after each that shows nothing new.
struct Pace {
  uint64_t fruitless = 0, skipped = 0;
};

// The failing tests of one key.
struct BucketRecord {
  Cause key;
  std::deque<Hit> waiting;
  uint64_t samples = 0;
  uint32_t smallest_hit = 0;    // In instructions, of those that were written as they are.
  Pace explained, unexplained;  // For hits that contain the signature of a finding, and for those that do not.
};

struct CampaignRecord {
  std::string id;  // Its file is ID.campaign.json.
  Provenance provenance;
  uint64_t updated = 0;  // In microseconds since 1970.

  // The shard's tests below `next_test` are done, but for those that a run left unfinished.
  uint64_t next_test = 0;
  std::vector<uint64_t> unfinished;
  uint64_t count = 0;  // The last --count; 0 if there was none.
  // Whether the last run came to an end of its own, and was not cut off. None in a file that does not say.
  std::optional<bool> ended;

  Totals totals;
  Tally tally;
  std::vector<Sample> series;
  std::map<std::string, uint64_t> hits;                    // By `Source::label`.
  std::map<std::string, std::vector<uint64_t>> hit_tests;  // Likewise.
  std::vector<BucketRecord> buckets;
  double reducing_seconds = 0, testing_seconds = 0;  // Summed over the workers.

  bool counted = true;  // Not stored. False: another campaign of the folder has run the same tests.

  bool has_done(uint64_t test) const;
  bool has_done_all_below(uint64_t end) const;
};

// Equal for campaigns that differ only in seed and shard: "self-1f0c93ab".
std::string family_id(const Provenance& provenance);
// "self-1f0c93ab-7-2of8". Further campaigns of one identity have ".2", ".3" and so on after it.
std::string campaign_id(const Provenance& provenance);

// Clears `counted` for each campaign that shares a test with a larger one.
void discount_overlaps(std::vector<CampaignRecord>& campaigns);

// A line for each sharded campaign that lacks shards.
std::vector<std::string> missing_shards(const std::vector<CampaignRecord>& campaigns);

}  // namespace lockstep
