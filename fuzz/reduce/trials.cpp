#include "fuzz/reduce/trials.h"

#include <map>

#include "oracle/formats/formats.h"

namespace lockstep::reduce {

Trials::Trials(Draft& draft, const Goal& goal, unsigned jobs, bool are_slow)
    : draft_(draft), goal_(goal), are_slow_(are_slow) {
  while (workers_.size() < jobs) {
    workers_.emplace_back([this](std::string_view request, Activity& activity) {
      return wire::pack(try_in_worker(wire::unpack<std::vector<Move>>(request), activity));
    });
  }
}

void Trials::run(std::span<const Move> moves, Deadline deadline, const std::function<bool(size_t, bool)>& take) {
  std::vector<Move> request = draft_.moves();
  request.emplace_back();
  // The move that each worker is trying. None if it is still busy with one from an earlier call.
  std::vector<std::optional<size_t>> working_on(workers_.size());
  std::map<size_t, bool> early;  // Results that have arrived but have not been passed to `take` yet.
  size_t needed = moves.size();  // Moves after a successful one are sent only if `take` declines it.
  for (size_t sent = 0, taken = 0; taken < moves.size() && !deadline.passed();) {
    for (size_t i = 0; i < workers_.size() && sent < needed; ++i) {
      if (workers_[i].busy()) continue;
      working_on[i] = sent;
      request.back() = moves[sent++];
      workers_[i].send(wire::pack(request), goal_.timeout());
    }
    wait_for_any(workers_);
    for (size_t i = 0; i < workers_.size(); ++i) {
      const std::optional<Reply> reply = workers_[i].take_reply();
      if (!reply || !working_on[i]) continue;
      const bool is_met = goal_.is_met(*reply);
      early[*working_on[i]] = is_met;
      if (is_met) needed = std::min(needed, *working_on[i] + 1);
    }
    for (; early.contains(taken); ++taken) {
      if (take(taken, early.extract(taken).mapped())) return;
      if (taken + 1 == needed) needed = moves.size();
    }
  }
}

void Trials::restart() {
  for (Worker& worker : workers_) worker.stop();
}

// All moves but the last have been accepted.
bool Trials::try_in_worker(const std::vector<Move>& moves, Activity& activity) {
  activity.enter(HarnessStage::reducer);
  // A worker that replaces a killed one starts from the parent's draft, which may have moved past the request.
  if (draft_.moves().size() >= moves.size()) return false;
  while (draft_.moves().size() + 1 < moves.size()) {
    const Move accepted = moves[draft_.moves().size()];
    draft_.advance(accepted, draft_.candidate(accepted).value());
  }
  const std::optional<Test> candidate = draft_.candidate(moves.back());
  if (!candidate) return false;
  if (!are_slow_) return goal_.is_met(*candidate, activity);
  const size_t hash = std::hash<std::string>()(write_ir_test(*candidate));
  if (failed_.contains(hash)) return false;
  const bool is_met = goal_.is_met(*candidate, activity);
  if (!is_met) failed_.insert(hash);
  return is_met;
}

}  // namespace lockstep::reduce
