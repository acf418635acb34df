#include "fuzz/jobs.h"

#include "fuzz/reduce/reducer.h"

namespace lockstep {

JobRunner::JobRunner(const CampaignOptions& options, const Checker& checker)
    : seed_(options.seed), checker_(checker), probe_(options.coverage) {}

std::string JobRunner::answer(const Job& job, Activity& activity) const {
  activity.enter(HarnessStage::generator);
  const Test test = campaign_test(seed_, job.test, checker_);
  if (job.kind == Job::Kind::test) return wire::pack(check(test, job.test, activity));
  activity.enter(HarnessStage::reducer);
  return wire::pack(witness(test, job));
}

TestResult JobRunner::check(const Test& test, uint64_t number, Activity& activity) const {
  TestResult result{.instructions = count_instructions(test)};
  result.verdict = probe_.check(test, number, checker_, activity, result.coverage);
  return result;
}

Witness JobRunner::witness(const Test& test, const Job& job) const {
  const bool reducing = job.kind == Job::Kind::reduce;
  const Test shown = reducing ? reduce::reduce(test, job.finding, checker_, job.reduce_by)->test : test;
  Checker replayer = checker_;
  if (!reducing) replayer.judges.clear();  // On a whole test, a driver's own bugs would drown the one in question.
  Witness made = replayed_witness(shown, job.finding, replayer, scratch_.path(), job.replay_by);
  made.test = job.test;
  made.reduced = reducing;
  // A deadline that has passed writes the file and skips its replay.
  made.original =
      reducing ? replayed_witness(test, job.finding, checker_, scratch_.path(), {.at = 0}).reproducer : made.reproducer;
  return made;
}

}  // namespace lockstep
