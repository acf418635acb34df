// A campaign's numbered tests, from being handed out to being counted, which happens in their order.
//
// A test that fails is checked again with the cause switched off, and so on, so that one bug does not hide another in
// the same test. All of that depends on the test alone, and so is the same for any number of workers or shards.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "fuzz/campaign/jobs.h"

namespace lockstep {

struct CheckedTest {
  uint64_t number = 0;
  TestResult result;  // Of its first check.
  std::vector<Hit> hits;
  std::optional<Verdict> excused;
  uint32_t steered_checks = 0;
};

class TestQueue {
 public:
  TestQueue(const CampaignOptions& options, const CampaignRecord& so_far);

  bool has_more() const;                    // Tests below the count that no worker has had.
  std::optional<Job> next(bool may_begin);  // Begun tests come first.
  void take(uint64_t number, const Reply& reply);
  void put_back(uint64_t number, bool was_slow);  // Its worker was stopped.
  uint64_t count_unsettled() const;               // Tests that are not done, and that were slow or have failed.

  // The next test in order, if it is checked. With `skip_unfinished` any that is, for the end of a run.
  std::optional<CheckedTest> pop(bool skip_unfinished = false);
  void store_progress(CampaignRecord& record) const;

 private:
  enum class Status : uint8_t { unbegun, due, running, checked };
  struct Entry {
    Status status = Status::unbegun;
    Job job;
    CheckedTest test;
    bool was_slow = false;
    bool is_last = false;  // As its latest `TestResult` says.
  };

  void take_result(Entry& entry, TestResult result) const;
  static void look_behind(Entry& entry, const Verdict& finding);

  const CampaignOptions& options_;
  uint64_t next_test_;
  std::map<uint64_t, Entry> entries_;  // The tests below `next_test_` that are not counted.
  std::vector<uint64_t> idle_;         // Those of them that are unbegun or due.
};

}  // namespace lockstep
