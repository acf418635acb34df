// What a campaign asks of its workers, and their side of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fuzz/campaign/campaign.h"
#include "fuzz/witness.h"
#include "support/files.h"

namespace lockstep {

struct Job {
  enum class Kind : uint8_t {
    test,    // Answered by a `TestResult`.
    record,  // The test as it is, answered by `Evidence`.
    reduce,  // Likewise, but reduced first.
    excuse,  // Answered by what `CampaignOptions::is_known` says.
  };
  Kind kind = Kind::test;
  uint64_t test = 0;
  Verdict finding;  // That the witness must show.
  Deadline reduce_by, replay_by;
  Steering steering;
  bool is_old = false;  // As in `Cause`.
};

struct TestResult {
  Verdict verdict;
  uint32_t instructions = 0;  // 0 if the worker died.
  Coverage coverage;
  Signature contents;     // Of a failing test.
  bool steerable = true;  // False: the target cannot do without a cause that the job names, so nothing was checked.
  bool is_last = false;   // It cannot do without the cause of this finding, so there is no looking behind that.
};

struct Evidence {
  Witness witness;
  bool minimal = false, intermittent = false, one_off = false;  // As in `Finding`.
  bool has_signature = false;
  Signature signature;
  std::vector<std::string> edit;  // As in `Cause`.
  bool off_default = false;       // As in `Finding`.
};

inline auto fields(Signature& s) { return std::tie(s.operations, s.constructs, s.spellings, s.is_respelled); }
inline auto fields(Steering& s) { return std::tie(s.behind, s.avoided); }
inline auto fields(Job& j) {
  return std::tie(j.kind, j.test, j.finding, j.reduce_by, j.replay_by, j.steering, j.is_old);
}
inline auto fields(TestResult& r) {
  return std::tie(r.verdict, r.instructions, r.coverage, r.contents, r.steerable, r.is_last);
}
inline auto fields(Evidence& e) {
  return std::tie(e.witness, e.minimal, e.intermittent, e.one_off, e.has_signature, e.signature, e.edit, e.off_default);
}

// Whether one key can stand for several bugs. One of our own rules cannot, nor the top of a stack, but a driver's pass
// can. A validator's complaint names the mistake, but for that of a register allocator, which is the same for all.
bool needs_signature(const Target& target, const Cause& key);

class JobRunner {
 public:
  JobRunner(const CampaignOptions& options, const Checker& checker);  // `options` must outlive it.
  std::string answer(const Job& job, Activity& activity) const;
  // Whether a job failed because it could not write a file, which says nothing about its test.
  bool blames_disk(const Reply& reply) const { return !reply.answered() && reply.text.starts_with(scratch_.path()); }

 private:
  Test draw_test(uint64_t number, const Signature& avoided, Activity& activity) const;
  std::optional<Test> make_test(uint64_t number, const Steering& steering, Activity& activity) const;
  TestResult check(const Test& test, uint64_t number, Activity& activity) const;
  Evidence evidence(const Test& test, const Job& job) const;
  bool fails_again(const Test& test, Deadline deadline) const;
  bool is_intermittent(const Witness& witness, Deadline deadline) const;

  const CampaignOptions& options_;
  Checker checker_;
  CoverageProbe probe_;
  TemporaryFolder scratch_;  // The parent's, so that a killed worker leaves nothing behind.
};

}  // namespace lockstep
