#include "fuzz/campaign/test_queue.h"

#include <algorithm>

namespace lockstep {
namespace {

constexpr size_t most_causes_off = 8;
// While one test hangs, the others run ahead of it only this far.
constexpr size_t most_uncounted = 20'000;

}  // namespace

TestQueue::TestQueue(const CampaignOptions& options, const CampaignRecord& so_far)
    : options_(options), next_test_(so_far.next_test) {
  for (uint64_t number : so_far.unfinished) {
    entries_[number] = {.job = {.test = number}, .test = {number}};
    if (number < options.count) idle_.push_back(number);
  }
}

bool TestQueue::has_more() const { return !idle_.empty() || next_test_ < options_.count; }

std::optional<Job> TestQueue::next(bool may_begin) {
  auto chosen = std::find_if(idle_.begin(), idle_.end(),
                             [&](uint64_t number) { return may_begin || entries_[number].status == Status::due; });
  if (chosen == idle_.end()) {
    if (!may_begin || next_test_ >= options_.count || entries_.size() >= most_uncounted) return std::nullopt;
    entries_[next_test_] = {.job = {.test = next_test_}, .test = {next_test_}};
    chosen = idle_.insert(idle_.end(), next_test_);
    next_test_ += options_.shards;
  }
  Entry& entry = entries_[*chosen];
  idle_.erase(chosen);
  entry.status = Status::running;
  return entry.job;
}

uint64_t TestQueue::count_unsettled() const {
  return std::count_if(entries_.begin(), entries_.end(), [](const auto& numbered) {
    const Entry& entry = numbered.second;
    return entry.status != Status::checked && (entry.was_slow || !entry.test.hits.empty());
  });
}

void TestQueue::put_back(uint64_t number, bool was_slow) {
  entries_[number].was_slow = was_slow;
  entries_[number].status = Status::due;
  idle_.push_back(number);
}

void TestQueue::take(uint64_t number, const Reply& reply) {
  Entry& entry = entries_[number];
  entry.status = Status::checked;
  if (entry.job.kind == Job::Kind::test) {
    take_result(entry, reply.answered() ? wire::unpack<TestResult>(reply.text) : TestResult{verdict_of_death(reply)});
  } else if (const bool is_known = reply.answered() && wire::unpack<bool>(reply.text);
             is_known && !options_.keeps_known) {
    // Not looked behind: the pass that has the old bug may have a new one too, and its other hits will show that.
    if (entry.job.steering.behind.empty()) entry.test.excused = entry.job.finding;
    entry.test.hits.pop_back();
  } else {
    entry.test.hits.back().is_old = is_known;
    look_behind(entry, entry.job.finding);
  }
  if (entry.status == Status::due) idle_.push_back(number);
}

void TestQueue::take_result(Entry& entry, TestResult result) const {
  CheckedTest& test = entry.test;
  if (entry.job.steering.behind.empty()) {
    test.result = result;
  } else if (result.steerable) {
    ++test.steered_checks;
    test.hits.back().looked_behind = true;
  }
  if (result.verdict.judgement != Judgement::finding) return;
  entry.is_last = result.is_last;
  // A stage that reads a stray register is right until a later one moves that register. With that stage off, the next
  // one gets the blame, for the very same wrong words.
  const std::vector<Verdict>& behind = entry.job.steering.behind;
  const bool is_wrong_result = result.verdict.kind == FindingKind::wrong_result;
  if (is_wrong_result && !behind.empty() && behind.back().message == result.verdict.message) return;
  const Cause key = cause_of("", result.verdict);
  const auto has_key = [&](const Hit& hit) { return same_key(cause_of("", hit.verdict), key); };
  if (std::any_of(test.hits.begin(), test.hits.end(), has_key)) return look_behind(entry, result.verdict);

  test.hits.push_back(
      {test.number, entry.job.steering, result.verdict, result.instructions, std::move(result.contents)});
  if (!options_.is_known) return look_behind(entry, result.verdict);
  entry.job.kind = Job::Kind::excuse;
  entry.job.finding = std::move(result.verdict);
  entry.status = Status::due;
}

void TestQueue::look_behind(Entry& entry, const Verdict& finding) {
  if (entry.is_last || entry.job.steering.behind.size() == most_causes_off) return;
  entry.job.kind = Job::Kind::test;
  entry.job.steering.behind.push_back(finding);
  entry.status = Status::due;
}

std::optional<CheckedTest> TestQueue::pop(bool skip_unfinished) {
  auto first = entries_.begin();
  while (skip_unfinished && first != entries_.end() && first->second.status != Status::checked) ++first;
  if (first == entries_.end() || first->second.status != Status::checked) return std::nullopt;
  return std::move(entries_.extract(first).mapped().test);
}

void TestQueue::store_progress(CampaignRecord& record) const {
  record.next_test = next_test_;
  auto end = entries_.end();
  while (end != entries_.begin() && std::prev(end)->first == record.next_test - options_.shards) {
    record.next_test = (--end)->first;
  }
  record.unfinished.clear();
  for (auto entry = entries_.begin(); entry != end; ++entry) record.unfinished.push_back(entry->first);
}

}  // namespace lockstep
