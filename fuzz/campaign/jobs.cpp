#include "fuzz/campaign/jobs.h"

#include <fmt/format.h>
#include <unistd.h>

#include "fuzz/campaign/signature.h"
#include "fuzz/reduce/reducer.h"
#include "oracle/target_kind.h"
#include "reports/findings/code_change.h"

namespace lockstep {
namespace {

// In a larger test, what the bug needs drowns in what the reducer could not remove.
constexpr uint32_t largest_with_signature = 60;
constexpr int further_replays = 2, runs_to_rule_out_a_fault = 10;

// The default pipeline is the one that the target chooses for a user's own test.
bool is_off_default(Test test, const Verdict& finding, const Target& target) {
  const Settings own = target.settle(test);
  test.generated = false;
  test.settings.tool_passes.clear();
  const Settings usual = target.settle(test);
  return usual.tool_passes != own.tool_passes && !target.without(finding, usual);
}

}  // namespace

bool needs_signature(const Target& target, const Cause& key) {
  if (key.kind == FindingKind::invalid)
    return kind_of_stage(kind_of_target(key.target), key.blame) == StageKind::register_allocator;
  return key.frames.empty() && (key.rewrite.empty() || target.is_outside());
}

JobRunner::JobRunner(const CampaignOptions& options, const Checker& checker)
    : options_(options), checker_(checker), probe_(options.coverage) {}

std::string JobRunner::answer(const Job& job, Activity& activity) const {
  activity.work_on(fmt::format("test {} of seed {}", job.test, options_.seed));
  activity.enter(HarnessStage::generator);
  const std::optional<Test> test = make_test(job.test, job.steering, activity);
  if (job.kind == Job::Kind::test) {
    return wire::pack(test ? check(*test, job.test, activity) : TestResult{.steerable = false});
  }
  LOCKSTEP_CHECK(test);
  activity.enter(HarnessStage::reducer);
  if (job.kind == Job::Kind::excuse) return wire::pack(options_.is_known(job.test, *test, job.finding, activity));
  return wire::pack(evidence(*test, job));
}

Test JobRunner::draw_test(uint64_t number, const Signature& avoided, Activity& activity) const {
  if (options_.source) return options_.source->test(options_.seed, number, activity);
  return campaign_test(options_.seed, number, checker_, avoided);
}

std::optional<Test> JobRunner::make_test(uint64_t number, const Steering& steering, Activity& activity) const {
  const Target& target = *checker_.target;
  Test test = draw_test(number, steering.avoided, activity);
  Signature avoided = steering.avoided;
  for (const Finding& finding : options_.avoided) {
    const std::optional<Signature>& signature = finding.cause.signature;
    const bool may_hit = signature && !target.without(finding.witness.verdict, test.settings);
    if (may_hit) add_way_round(*signature, avoided);
  }
  if (avoided != steering.avoided) test = draw_test(number, avoided, activity);
  for (const Finding& finding : options_.avoided) {
    test.settings = target.without(finding.witness.verdict, test.settings).value_or(test.settings);
  }
  for (const Verdict& finding : steering.behind) {
    const std::optional<Settings> settings = target.without(finding, test.settings);
    if (!settings || *settings == test.settings) return std::nullopt;
    test.settings = *settings;
  }
  return test;
}

TestResult JobRunner::check(const Test& test, uint64_t number, Activity& activity) const {
  TestResult result{.instructions = count_instructions(test)};
  result.verdict = probe_.check(test, number, checker_, activity, result.coverage);
  if (result.verdict.judgement != Judgement::finding) return result;
  result.contents = contents_of(test);
  result.is_last = checker_.target->without(result.verdict, test.settings).value_or(test.settings) == test.settings;
  return result;
}

Evidence JobRunner::evidence(const Test& test, const Job& job) const {
  reduce::Reduction shown{test};
  const bool reduced = job.kind == Job::Kind::reduce;
  if (reduced) {
    const reduce::ReduceOptions how{.condition = job.is_old ? reduce::Condition() : options_.stays_new};
    shown = reduce::reduce(test, job.finding, checker_, job.reduce_by, {}, how).or_throw();
  }
  Checker replayer = checker_;
  if (!reduced) replayer.judges.clear();  // On a whole test, a driver's own bugs would drown the one in question.
  Evidence made{replayed_witness(shown.test, job.finding, replayer, scratch_.path(), job.replay_by), shown.finished};
  Witness& witness = made.witness;
  witness.test = job.test;
  if (options_.source) witness.made_from = options_.source->file_of(job.test);
  witness.reduced = reduced;
  // Hits are compared by their size before they are written, and a merge must choose as one campaign does.
  if (!reduced) witness.reproducer.instructions = count_instructions(test);
  made.off_default = is_off_default(test, witness.verdict, *checker_.target);
  // A deadline that has passed writes the file and skips its replay.
  witness.original = reduced ? replayed_witness(test, job.finding, checker_, scratch_.path(), {.at = 0}).reproducer
                             : witness.reproducer;
  if (witness.replay == Replay::lost) made.one_off = !fails_again(test, job.replay_by);
  if (witness.replay != Replay::confirmed) return made;

  // A whole test is dear to replay, and a reduced one will soon take its place.
  made.intermittent = (reduced || !options_.reduce) && is_intermittent(witness, job.replay_by);
  if (reduced && !made.intermittent && count_instructions(shown.test) <= largest_with_signature &&
      needs_signature(*checker_.target, cause_of(checker_.target->description(), witness.verdict))) {
    made.signature = signature_of(shown.test, job.finding, checker_, job.replay_by);
    made.has_signature = !job.replay_by.passed();
    if (made.has_signature) made.edit = change_in(witness.verdict).marked();
  }
  return made;
}

// In any way, and from memory: its file may be what has lost the finding. With no time to tell, it is taken to.
bool JobRunner::fails_again(const Test& test, Deadline deadline) const {
  Worker worker([&](std::string_view /*request*/, Activity& activity) {
    return wire::pack(checker_.check(test, activity, {.investigate = false}));
  });
  for (int run = 0; run < runs_to_rule_out_a_fault; ++run) {
    const std::optional<Reply> reply = worker.call("", checker_.timeout, deadline);
    if (!reply) return run == 0;
    if (verdict_of(*reply).judgement == Judgement::finding) return true;
  }
  return false;
}

// One replay confirms half of the findings that show only half of the time.
bool JobRunner::is_intermittent(const Witness& witness, Deadline deadline) const {
  if (witness.verdict.kind == FindingKind::hang) return false;  // Each replay would take a whole timeout.
  const std::string path = scratch_.file(fmt::format("{}{}", getpid(), witness.reproducer.extension));
  write_file(path, witness.reproducer.text).or_throw();
  const Checker as_recorded{
      .target = checker_.target, .timeout = checker_.timeout, .must_compile = checker_.must_compile};
  Worker worker([&](std::string_view /*request*/, Activity& activity) {
    return wire::pack(as_recorded.check_file(path, activity));
  });
  for (int i = 0; i < further_replays; ++i) {
    const std::optional<Reply> reply = worker.call("", checker_.timeout, deadline);
    if (reply && !same_finding(verdict_of(*reply), witness.verdict)) return true;
  }
  return false;
}

}  // namespace lockstep
