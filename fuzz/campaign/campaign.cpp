// The scheduler: hands jobs to workers, and keeps the campaign's record on disk.
#include "fuzz/campaign/campaign.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "fuzz/campaign/buckets.h"
#include "fuzz/campaign/duplicates.h"
#include "fuzz/campaign/resume.h"
#include "fuzz/campaign/signature.h"
#include "fuzz/campaign/test_queue.h"
#include "fuzz/probe/tool_profile.h"
#include "reports/findings/title.h"
#include "support/internal_errors.h"

namespace lockstep {
namespace {

// Seconds that work in progress may run over: past the time limit, and past an interrupt.
struct Grace {
  double after_limit, after_interrupt;
};
constexpr Grace no_grace{0, 0}, for_variants{1, 0.5}, for_reducing{5, 0};
// These two count from the end of the last test, if that is after the limit.
constexpr Grace for_replaying{7, 2}, for_everything{8, 3};

constexpr double head_start_of_first_reductions = 10;  // In seconds.

// A kill costs at most a twentieth of the run so far, within these bounds.
constexpr double shortest_checkpoint_interval = 0.05, longest_checkpoint_interval = 10;

Totals totals_of(const CampaignState& state) {
  const auto reasons = [](const Reasons& all) {
    std::vector<Totals::Reason> listed;
    for (const Reasons::Reason& r : all.commonest(10)) listed.push_back({r.message, r.test, r.count});
    return listed;
  };
  const Tally& tally = state.tally;
  return {.tests = tally.tests,
          .inconclusive = tally.inconclusive.total(),
          .unsupported = tally.unsupported.total(),
          .failed = tally.failed,
          .seconds = state.seconds,
          .inconclusive_reasons = reasons(tally.inconclusive),
          .unsupported_reasons = reasons(tally.unsupported),
          .passes = {tally.passes.size(), tally.passes.unreached()},
          .rules = {tally.rules.size(), tally.rules.unreached()},
          .opcodes = {tally.opcodes.size(), tally.opcodes.unreached()},
          .instructions = {tally.instructions.size(), tally.instructions.unreached()}};
}

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
           const CampaignListener& listener, const Resumption& resumed)
      : options_(options),
        checker_(checker),
        listener_(listener),
        runner_(options, checker),
        record_(resumed.record),
        store_(store.with(record_.provenance)),
        state_{.tally = Tally(options.coverage),
               .findings = {resumed.findings.begin(), resumed.findings.end()},
               .seconds = record_.totals.seconds,
               .id = record_.id,
               .resumed_tests = record_.totals.tests,
               .resumed_seconds = record_.totals.seconds},
        tests_(options, record_),
        buckets_(options, *checker.target, record_, state_.findings, [this](Finding& finding) { announce(finding); }) {
    state_.tally.merge(record_.tally);
    if (state_.tally.tests != record_.totals.tests) {
      reject(store.folder() + '/' + record_.id + std::string(campaign_suffix) +
             ": damaged: 'tally' and 'totals' disagree");
    }
    for (const StoredFinding& finding : resumed.findings) inherited_[finding.id] = finding;
    while (workers_.size() < options.jobs) {
      workers_.emplace_back([this](std::string_view request, Activity& activity) {
        return runner_.answer(wire::unpack<Job>(request), activity);
      });
    }
    tasks_.resize(workers_.size());
  }

  CampaignState run() {
    record_.ended = false;
    checkpoint();
    if (listener_.on_progress) listener_.on_progress(state_);
    while (assign_jobs() && !late_deadline(for_everything).passed()) {
      wait_for_any(workers_);
      keep_time();
      for (size_t i = 0; i < workers_.size(); ++i) collect(workers_[i], tasks_[i]);
      count_tests(false);
      if (now() >= checkpoint_at_) checkpoint();
      if (listener_.on_progress) listener_.on_progress(state_);
    }
    finish();
    return std::move(state_);
  }

 private:
  using Task = Buckets::Task;

  Deadline deadline(Grace grace) const {
    return {start_ + options_.seconds + grace.after_limit, grace.after_interrupt};
  }
  Deadline late_deadline(Grace grace) const {
    return {std::max(start_ + options_.seconds, tested_until_) + grace.after_limit, grace.after_interrupt};
  }
  // A test that is still running may be hanging, so it gets the time to show that.
  bool are_tests_over() const {
    return overtime_used_ >= options_.overtime || is_over({never, for_variants.after_interrupt});
  }
  bool is_over(Grace grace) const { return buckets_.has_enough_findings() || deadline(grace).passed(); }
  // One frequent bug must not use up a short campaign, nor a hang a long one.
  double seconds_per_reduction() const { return std::clamp(options_.seconds / 3, for_reducing.after_limit, 60.0); }
  static bool is_for_bucket(const Job& job) { return job.kind == Job::Kind::record || job.kind == Job::Kind::reduce; }

  // Returns whether any worker is busy.
  bool assign_jobs() {
    bool any_busy = false;
    state_.reducing = 0;
    for (size_t i = 0; i < workers_.size(); ++i) {
      Worker& worker = workers_[i];
      if (!worker.busy()) assign(worker, tasks_[i]);
      any_busy |= worker.busy();
      state_.reducing += worker.busy() && tasks_[i].job.kind == Job::Kind::reduce;
    }
    return any_busy;
  }

  // Reducing gets half of the time, for as long as there are tests to spend the rest on.
  bool is_within_share(double head_start) const {
    return reducing_seconds_ <= testing_seconds_ + head_start || !tests_.has_more() || buckets_.has_enough_findings();
  }

  // Getting every finding on disk comes before reducing any, and no run should end with one unreduced.
  std::optional<Task> next_task() {
    const bool in_last_third = now() - start_ > options_.seconds * 2 / 3;
    const bool may_reduce = in_last_third || is_within_share(head_start_of_first_reductions);
    std::optional<Task> task = buckets_.next_task(Need::record);
    if (!task && may_reduce && !deadline(for_reducing).passed()) task = buckets_.next_task(Need::first_reduction);
    // Over the share, a bucket still gets its own part: one slow reduction must not keep all others from splitting.
    const double for_samples = is_within_share(0) ? never : testing_seconds_;
    if (!task && !deadline(no_grace).passed()) task = buckets_.next_task(Need::sample, for_samples);
    if (task || are_tests_over()) return task;
    std::optional<Job> job = is_over(no_grace) ? std::nullopt : buckets_.next_variant();
    if (!job) job = tests_.next(!is_over(no_grace));
    return job ? std::optional(Task{.job = std::move(*job)}) : std::nullopt;
  }

  void assign(Worker& worker, Task& task) {
    std::optional<Task> next = next_task();
    if (!next) return;
    task = std::move(*next);
    Job& job = task.job;
    job.reduce_by = deadline(for_reducing);
    job.reduce_by.at = std::min(job.reduce_by.at, now() + seconds_per_reduction());
    job.replay_by = late_deadline(for_replaying);
    // For a bucket the target runs in that worker's own workers, which it watches; this limit is for our code alone.
    worker.send(wire::pack(job),
                is_for_bucket(job) ? seconds_per_reduction() + 10 * checker_.timeout : checker_.timeout);
  }

  void collect(Worker& worker, const Task& task) {
    const std::optional<Reply> reply = worker.take_reply();
    const Job& job = task.job;
    const bool is_variant = job.steering.regenerated();
    if (!reply && !worker.busy()) return;
    if (!is_for_bucket(job) && !is_variant) tested_until_ = now();
    if (!reply) {
      if (is_for_bucket(job) || !(is_variant ? is_over(for_variants) : are_tests_over())) return;
      worker.stop();
      // An interrupt cuts off whatever happens to be running, and that alone is no cause for doubt.
      const bool is_slow = task.seconds >= std::min(checker_.timeout, options_.overtime) / 2;
      if (!is_variant) tests_.put_back(job.test, is_slow);
    } else if (is_for_bucket(job)) {
      if (runner_.blames_disk(*reply)) reject(reply->text);
      std::optional<Evidence> evidence;
      if (reply->answered()) evidence = wire::unpack<Evidence>(reply->text);
      buckets_.take(task, std::move(evidence), deadline(for_reducing).passed());
    } else if (is_variant) {
      take_variant(job, *reply);
    } else {
      tests_.take(job.test, *reply);
    }
  }

  void take_variant(const Job& job, const Reply& reply) {
    TestResult result = reply.answered() ? wire::unpack<TestResult>(reply.text) : TestResult{verdict_of_death(reply)};
    state_.steered_checks += result.steerable;
    if (result.verdict.judgement != Judgement::finding || buckets_.has_enough_findings()) return;
    buckets_.add({job.test, job.steering, std::move(result.verdict), result.instructions, std::move(result.contents),
                  /*counts=*/false});
  }

  void count_tests(bool at_end) {
    while (!buckets_.has_enough_findings()) {
      std::optional<CheckedTest> test = tests_.pop(at_end);
      if (!test) return;
      state_.tally.add(test->number, test->result.verdict, test->result.coverage);
      state_.steered_checks += test->steered_checks;
      const Judgement judgement = test->result.verdict.judgement;
      if ((judgement == Judgement::pass || judgement == Judgement::finding) && test->result.instructions != 0)
        ++state_.judged_by_size[test->result.instructions];
      if (options_.on_failure && judgement == Judgement::finding) options_.on_failure(test->number);
      if (test->excused) count_excused(*test->excused);
      for (Hit& hit : test->hits) buckets_.add(std::move(hit));
    }
  }

  void count_excused(const Verdict& finding) {
    std::vector<Excused>& all = state_.excused;
    auto same = std::find_if(all.begin(), all.end(),
                             [&](const Excused& e) { return e.kind == finding.kind && e.blame == finding.blame; });
    if (same == all.end()) same = all.insert(same, {finding.kind, finding.blame});
    ++same->hits;
  }

  void keep_time() {
    const double before = std::exchange(state_.seconds, state_.resumed_seconds + now() - start_);
    const double elapsed = state_.seconds - before;
    // A suspension gave no test any time, and must not make one look slow.
    const double awake = std::min(elapsed, longest_believable_pause);
    if (now() > start_ + options_.seconds) overtime_used_ += awake;
    for (size_t i = 0; i < workers_.size(); ++i) {
      if (!workers_[i].busy()) continue;
      tasks_[i].seconds += awake;
      const bool is_reducing = is_for_bucket(tasks_[i].job);
      (is_reducing ? reducing_seconds_ : testing_seconds_) += elapsed;
      (is_reducing ? record_.reducing_seconds : record_.testing_seconds) += elapsed;
      if (is_reducing) buckets_.charge(tasks_[i], elapsed);
    }
  }

  void checkpoint() {
    const Tally& tally = state_.tally;
    tests_.store_progress(record_);
    buckets_.store(record_);
    record_.updated = static_cast<uint64_t>(seconds_on(CLOCK_REALTIME) * 1e6);
    record_.count = options_.count == UINT64_MAX ? 0 : options_.count;
    state_.totals = totals_of(state_);
    state_.totals.forgotten = earlier_.forgotten;
    state_.totals.unsettled = record_.ended == true || interrupted() ? tests_.count_unsettled() : 0;
    state_.totals.internal_errors = earlier_.internal_errors + count_internal_errors() - internal_errors_before_;
    record_.totals = state_.totals;
    record_.tally = tally;
    add_sample(record_.series,
               {state_.seconds, tally.tests, state_.findings.size(), tally.passes.reached(), tally.rules.reached()});
    const double began = now();
    store_.save(record_).or_throw();
    const double interval =
        std::clamp((now() - start_) / 20, shortest_checkpoint_interval, longest_checkpoint_interval);
    checkpoint_at_ = now() + std::max(interval, 50 * (now() - began));  // A slow disk gets fewer.
  }

  void save(Finding& finding) const {
    finding.sources[0].hits = finding.hits;
    const auto earlier = inherited_.find(finding.id);  // After a merge, its witness may be another seed's.
    *(earlier == inherited_.end() ? store_ : store_.with(earlier->second.provenance)).save(finding);
  }

  // A new finding goes to disk before the record that counts its hit. Killed in between, the next run meets that hit
  // again, and finds its finding there.
  void announce(Finding& finding) {
    if (finding.id.empty()) finding.first_seen = state_.seconds;
    inherited_.erase(finding.id);
    if (!finding.id.empty()) store_.rename(finding).or_throw();
    save(finding);
    checkpoint_at_ = 0;
    if (listener_.on_saved) listener_.on_saved(finding);
  }

  void finish() {
    for (Worker& worker : workers_) worker.stop();
    count_tests(true);
    buckets_.finish();
    keep_time();
    record_.ended = !interrupted() || options_.count == UINT64_MAX;
    checkpoint();
    for (Finding& finding : state_.findings) {
      const auto earlier = inherited_.find(finding.id);
      const bool relabelled = earlier != inherited_.end() && earlier->second.known != finding.known;
      if (finding.sources[0].hits != finding.hits || relabelled) save(finding);
    }
    std::stable_sort(state_.findings.begin(), state_.findings.end(), ranks_before);
    unite_duplicates();
    save_titles();
  }

  // The finding that stays is saved first, then the record, and the other folder moves last. Whenever a kill comes,
  // each hit has a finding and counts once.
  void unite_duplicates() {
    constexpr double seconds_past_the_limit = 2;
    std::vector<Finding>& findings = state_.findings;
    const std::vector<size_t> originals =
        find_originals(findings, checker_, {std::max(now(), start_ + options_.seconds) + seconds_past_the_limit, 0});
    for (size_t i = findings.size(); i-- > 0;) {
      if (originals[i] == i) continue;
      const Finding duplicate = std::move(findings[i]);
      findings.erase(findings.begin() + static_cast<ptrdiff_t>(i));
      absorb(duplicate, findings[originals[i]]);
      save(findings[originals[i]]);
      checkpoint();
      store_.move_into(duplicate, findings[originals[i]]).or_throw();
    }
    std::stable_sort(findings.begin(), findings.end(), ranks_before);
  }

  void save_titles() {
    std::vector<uint64_t> before;
    for (const Finding& finding : state_.findings) before.push_back(finding.namesakes);
    tell_titles_apart(state_.findings);
    for (size_t i = 0; i < before.size(); ++i) {
      if (state_.findings[i].namesakes != before[i]) save(state_.findings[i]);
    }
  }

  const CampaignOptions& options_;
  const Checker& checker_;
  const CampaignListener& listener_;
  const JobRunner runner_;
  const double start_ = now() - options_.seconds_spent;
  const uint64_t internal_errors_before_ = count_internal_errors();
  double tested_until_ = 0;  // When a test was last seen running.
  double overtime_used_ = 0;
  double checkpoint_at_ = 0;
  double reducing_seconds_ = 0, testing_seconds_ = 0;  // In this run, summed over the workers.

  CampaignRecord record_;
  const Totals earlier_ = record_.totals;  // Of the runs before this one.
  const FindingStore store_;
  CampaignState state_;
  std::map<std::string, StoredFinding> inherited_;  // By id: those that still have the witness of an earlier run.
  TestQueue tests_;
  Buckets buckets_;
  std::deque<Worker> workers_;
  std::vector<Task> tasks_;  // Of each worker.
};

}  // namespace

uint32_t CampaignState::median_instructions() const {
  uint64_t all = 0, so_far = 0;
  for (const auto& [size, tests] : judged_by_size) all += tests;
  for (const auto& [size, tests] : judged_by_size) {
    so_far += tests;
    if (2 * so_far >= all) return size;
  }
  return 0;
}

GeneratorPolicy policy_for(const Checker& checker) {
  const GeneratorPolicy policy{.rules = checker.rules.value_or(checker.target->rules()),
                               .allowed = features_for(*checker.target, checker.base),
                               .limits = checker.target->limits(),
                               .only_fragments = checker.only_fragments};
  return checker.profile ? checker.profile->narrowed(policy) : policy;
}

Test campaign_test(uint64_t seed, uint64_t index, const Checker& checker, const Signature& avoided) {
  Checker own = checker;
  own.target = &checker.target->for_test(index);
  const GeneratorPolicy policy = avoiding(avoided, policy_for(own));
  Test test = checker.profile ? checker.profile->draw(seed, index, policy).test : generate(seed, index, policy);
  test.settings = own.target->settle(test);
  return test;
}

Result<CampaignState> run_campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
                                   const CampaignListener& listener) {
  return guarded([&] { return Campaign(options, checker, store, listener, resume(store, options).or_throw()).run(); });
}

}  // namespace lockstep
