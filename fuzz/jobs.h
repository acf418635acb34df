// What a campaign asks of its workers, and their side of it.
#pragma once

#include <cstdint>
#include <string>

#include "fuzz/campaign.h"
#include "fuzz/witness.h"
#include "support/files.h"

namespace lockstep {

struct Job {
  enum class Kind : uint8_t {
    test,    // Answered by a `TestResult`.
    record,  // The test as it is, answered by a `Witness`.
    reduce,  // Likewise, but reduced first.
  };
  Kind kind = Kind::test;
  uint64_t test = 0;
  Verdict finding;  // That the witness must show.
  Deadline reduce_by, replay_by;
};

struct TestResult {
  Verdict verdict;
  uint32_t instructions = 0;  // 0 if the worker died.
  Coverage coverage;
};

inline auto fields(Job& job) { return std::tie(job.kind, job.test, job.finding, job.reduce_by, job.replay_by); }
inline auto fields(TestResult& r) { return std::tie(r.verdict, r.instructions, r.coverage); }

class JobRunner {
 public:
  JobRunner(const CampaignOptions& options, const Checker& checker);
  std::string answer(const Job& job, Activity& activity) const;

 private:
  TestResult check(const Test& test, uint64_t number, Activity& activity) const;
  Witness witness(const Test& test, const Job& job) const;

  uint64_t seed_;
  Checker checker_;
  CoverageProbe probe_;
  TemporaryFolder scratch_;  // The parent's, so that a killed worker leaves nothing behind.
};

}  // namespace lockstep
