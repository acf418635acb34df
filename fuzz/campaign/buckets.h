// From failing tests to findings, one for each cause.
//
// Hits of one key share a bucket, which takes them strictly in order and has one job at a time: the first is written as
// it is, some are reduced as samples, and a sample with a new signature becomes a finding of its own. Which hits are
// samples depends on that order alone. Time only decides when they are reduced.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "fuzz/campaign/jobs.h"

namespace lockstep {

// What a bucket wants done with its first waiting hit, the most urgent first.
enum class Need : uint8_t { record, first_reduction, sample };

class Buckets {
 public:
  struct Task {
    size_t bucket = 0;
    Job job;
    double seconds = 0;  // That it has run.
  };

  // Each of `findings` has its campaign's source first. `changed` is told of a new finding or a better witness.
  Buckets(const CampaignOptions& options, const Target& target, const CampaignRecord& so_far,
          std::vector<Finding>& findings, std::function<void(Finding&)> changed);

  void add(Hit hit);
  // From the bucket that has had the least time, unless that is more than its equal part of `seconds`.
  std::optional<Task> next_task(Need need, double seconds = never);
  void charge(const Task& task, double seconds) { buckets_[task.bucket].seconds += seconds; }
  // No evidence: the job failed. `cut_short`: the run ended first, so the next one should try again.
  void take(const Task& task, std::optional<Evidence> evidence, bool cut_short);

  // A test that hit a frequent bug which the target cannot switch off, to be generated again without what that needs.
  std::optional<Job> next_variant();

  bool has_enough_findings() const { return new_findings(buckets_.size()) >= options_.max_findings; }
  void finish();  // Counts the hits that still wait.
  void store(CampaignRecord& record) const;

 private:
  struct Bucket : BucketRecord {
    std::vector<size_t> findings;  // Indices, the oldest first.
    // Those of them that belong to another bucket, with the cause of this one that an earlier run united with each.
    // They count its hits, but take no witness from it.
    std::map<size_t, Cause> united;
    double seconds = 0;  // That its jobs took in this run.
    bool busy = false;
    bool held = false;  // Its next finding would be one more than was asked for.
  };

  size_t bucket_for(Cause key);
  void recall_united(size_t finding);
  const Cause& cause_in(const Bucket& bucket, size_t finding) const;
  uint64_t new_findings(size_t buckets) const;  // In so many of the first buckets, those to come included.
  bool is_open(size_t index) const;
  std::string known_as(const Cause& cause) const;

  std::optional<Need> need_of(const Bucket& bucket) const;
  std::optional<size_t> explanation(const Bucket& bucket, const Hit& hit) const;
  bool awaits_reduction(const Bucket& bucket, const Hit& hit) const;
  void pass_over_hits(Bucket& bucket);
  void make_room(Bucket& bucket);
  void count(Bucket& bucket, Hit& hit, std::optional<size_t> finding = {});

  size_t create_finding(Bucket& bucket, Hit& hit);
  void take_sample(Bucket& bucket, Evidence evidence, bool cut_short);
  bool offer(Finding& finding, const Hit& hit, Evidence evidence) const;

  const CampaignOptions& options_;
  const Target& target_;
  std::string target_name_, campaign_;
  std::vector<Finding>& findings_;
  std::function<void(Finding&)> changed_;
  std::vector<Bucket> buckets_;
  std::deque<Job> variants_;
};

}  // namespace lockstep
