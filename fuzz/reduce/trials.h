// Tries moves in worker processes. A worker makes each candidate itself, and only moves that it accepts are repeated in
// the parent, so neither a target nor a bad edit can take the search down. Workers outlive an improvement, since
// loading a driver costs more than most trials do.
#pragma once

#include <deque>
#include <span>
#include <unordered_set>

#include "fuzz/reduce/draft.h"
#include "fuzz/reduce/goal.h"

namespace lockstep::reduce {

class Trials {
 public:
  Trials(Draft& draft, const Goal& goal, unsigned jobs, bool are_slow);

  // Calls `take` with each move's index and whether its candidate meets the goal, in order, until it returns true.
  // Later moves are tried meanwhile, in case it does not.
  void run(std::span<const Move> moves, Deadline deadline, const std::function<bool(size_t, bool)>& take);
  void restart();  // So that the workers see a change to the goal.

 private:
  bool try_in_worker(const std::vector<Move>& moves, Activity& activity);

  Draft& draft_;
  const Goal& goal_;
  std::deque<Worker> workers_;
  bool are_slow_;
  // Hashes of the candidates that failed in this worker, kept if trials are slow. Many edits give the same candidate.
  std::unordered_set<size_t> failed_;
};

}  // namespace lockstep::reduce
