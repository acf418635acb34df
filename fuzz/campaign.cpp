#include "fuzz/campaign.h"

#include <algorithm>
#include <deque>
#include <map>

#include "fuzz/jobs.h"

namespace lockstep {
namespace {

// Reduction ends in a local minimum, so a bucket's next hits get a turn while its reproducer is larger than this.
constexpr uint32_t small_enough = 10;
constexpr uint64_t samples_to_reduce = 3;

// Seconds that work in progress may run over: past the time limit, and past an interrupt.
struct Grace {
  double after_limit, after_interrupt;
};
constexpr Grace no_grace{0, 0}, for_tests{1, 0.5}, for_reducing{5, 0}, for_replaying{7, 2}, for_everything{8, 3};

// The failing tests of one kind and blame. `CampaignState::findings` has its finding at the same position.
struct Bucket {
  std::deque<Job> waiting;
  bool busy = false;          // One job at a time, so that the order of its witnesses is fixed.
  uint32_t smallest_hit = 0;  // In instructions.
};

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
           const CampaignListener& listener)
      : options_(options), checker_(checker), store_(store), listener_(listener), runner_(options, checker) {
    while (workers_.size() < options.jobs) {
      workers_.emplace_back([this](std::string_view request, Activity& activity) {
        return runner_.answer(wire::unpack<Job>(request), activity);
      });
    }
    assignments_.resize(workers_.size());
  }

  CampaignState run() {
    while (assign_jobs() && !deadline(for_everything).passed()) {
      wait_for_any(workers_);
      for (size_t i = 0; i < workers_.size(); ++i) collect(workers_[i], assignments_[i]);
      take_results();
      state_.seconds = now() - start_;
      if (listener_.on_progress) listener_.on_progress(state_);
    }
    for (Finding& finding : state_.findings) *store_.save(finding);  // With its final count of hits.
    state_.seconds = now() - start_;
    return std::move(state_);
  }

 private:
  struct Assignment {
    Job job;
    size_t bucket = 0;
  };

  Deadline deadline(Grace grace) const {
    return {start_ + options_.seconds + grace.after_limit, grace.after_interrupt};
  }
  bool has_enough_findings() const { return buckets_.size() >= options_.max_findings; }
  // One frequent bug must not use up a short campaign, nor a hang a long one.
  double seconds_per_reduction() const { return std::clamp(options_.seconds / 3, for_reducing.after_limit, 60.0); }

  // Returns whether any worker is busy.
  bool assign_jobs() {
    bool any_busy = false;
    state_.reducing = 0;
    for (size_t i = 0; i < workers_.size(); ++i) {
      Worker& worker = workers_[i];
      if (!worker.busy()) assign(worker, assignments_[i]);
      any_busy |= worker.busy();
      state_.reducing += worker.busy() && assignments_[i].job.kind == Job::Kind::reduce;
    }
    return any_busy;
  }

  void assign(Worker& worker, Assignment& assignment) {
    // Getting every finding on disk comes before reducing any.
    for (Job::Kind kind : {Job::Kind::record, Job::Kind::reduce}) {
      for (size_t i = 0; i < buckets_.size(); ++i) {
        if (!has_job(i, kind)) continue;
        assignment = {std::move(buckets_[i].waiting.front()), i};
        buckets_[i].waiting.pop_front();
        buckets_[i].busy = true;
        assignment.job.reduce_by = deadline(for_reducing);
        assignment.job.reduce_by.at = std::min(assignment.job.reduce_by.at, now() + seconds_per_reduction());
        assignment.job.replay_by = deadline(for_replaying);
        // The target runs in that worker's own workers, which it watches; this limit is for our code alone.
        return worker.send(wire::pack(assignment.job), seconds_per_reduction() + 10 * checker_.timeout);
      }
    }
    if (next_test_ >= options_.count || has_enough_findings() || deadline(no_grace).passed()) return;
    assignment = {{.test = next_test_}};
    next_test_ += options_.shards;
    unfinished_.emplace(assignment.job.test, std::nullopt);
    worker.send(wire::pack(assignment.job), checker_.timeout);
  }

  bool has_job(size_t index, Job::Kind kind) const {
    const Bucket& bucket = buckets_[index];
    if (bucket.busy || bucket.waiting.empty() || bucket.waiting.front().kind != kind) return false;
    if (kind == Job::Kind::record) return true;
    const Witness& best = state_.findings[index].witness;
    if (!best.reduced) return !deadline(for_reducing).passed();
    return best.reproducer.instructions > small_enough && !deadline(no_grace).passed();
  }

  void collect(Worker& worker, const Assignment& assignment) {
    const std::optional<Reply> reply = worker.take_reply();
    const Job& job = assignment.job;
    if (job.kind != Job::Kind::test) {
      if (reply) take_witness(assignment.bucket, *reply);
    } else if (reply) {
      unfinished_[job.test] =
          reply->answered() ? wire::unpack<TestResult>(reply->text) : TestResult{verdict_of_death(*reply)};
    } else if (worker.busy() && (has_enough_findings() || deadline(for_tests).passed())) {
      worker.stop();
      unfinished_.erase(job.test);
    }
  }

  void take_results() {
    while (!unfinished_.empty() && unfinished_.begin()->second && !has_enough_findings()) {
      const auto entry = unfinished_.extract(unfinished_.begin());
      const TestResult& result = *entry.mapped();
      state_.tally.add(entry.key(), result.verdict, result.coverage);
      if (result.verdict.judgement == Judgement::finding) take_hit(entry.key(), result);
    }
  }

  void take_hit(uint64_t test, const TestResult& result) {
    std::vector<Finding>& findings = state_.findings;
    size_t index = 0;
    while (index < findings.size() && !same_finding(findings[index].witness.verdict, result.verdict)) ++index;
    if (index == findings.size()) {
      findings.push_back({.witness = {.test = test, .verdict = result.verdict}});
      buckets_.emplace_back();
    }
    const uint64_t hits = ++findings[index].hits;
    if (result.verdict.blame == HarnessStage::generator) {  // There is no test to keep.
      if (hits == 1) save(findings[index]);
      return;
    }
    Bucket& bucket = buckets_[index];
    if (hits == 1 || (!options_.reduce && result.instructions < bucket.smallest_hit)) {
      bucket.smallest_hit = result.instructions;
      bucket.waiting.push_back({Job::Kind::record, test, result.verdict});
    }
    if (options_.reduce && hits <= samples_to_reduce)
      bucket.waiting.push_back({Job::Kind::reduce, test, result.verdict});
  }

  // If the job failed, the finding keeps the witness that it has.
  void take_witness(size_t index, const Reply& reply) {
    buckets_[index].busy = false;
    Finding& finding = state_.findings[index];
    Witness witness = reply.answered() ? wire::unpack<Witness>(reply.text) : Witness();
    const bool better = is_better(witness, finding.witness);
    if (better) finding.witness = std::move(witness);
    if (better || finding.id.empty()) save(finding);
  }

  void save(Finding& finding) const {
    *store_.save(finding);
    if (listener_.on_saved) listener_.on_saved(finding);
  }

  const CampaignOptions& options_;
  const Checker& checker_;
  const FindingStore& store_;
  const CampaignListener& listener_;
  const JobRunner runner_;
  const double start_ = now();

  std::deque<Worker> workers_;
  std::vector<Assignment> assignments_;  // Of each worker.
  uint64_t next_test_ = options_.shard;
  // Tests that were handed out and are not yet counted. A result waits here for those of all earlier tests.
  std::map<uint64_t, std::optional<TestResult>> unfinished_;
  std::vector<Bucket> buckets_;
  CampaignState state_{.tally = Tally(options_.coverage)};
};

}  // namespace

GeneratorPolicy policy_for(const Checker& checker) {
  return {.rules = checker.rules.value_or(checker.target->rules()), .limits = checker.target->limits()};
}

Test campaign_test(uint64_t seed, uint64_t index, const Checker& checker) {
  Test test = generate(seed, index, policy_for(checker));
  test.settings = checker.target->settle(test);
  return test;
}

Result<CampaignState> run_campaign(const CampaignOptions& options, const Checker& checker, const FindingStore& store,
                                   const CampaignListener& listener) {
  return guarded([&] { return Campaign(options, checker, store, listener).run(); });
}

}  // namespace lockstep
