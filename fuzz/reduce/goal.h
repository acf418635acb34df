// What a candidate must do to be kept: be defined, end soon, and show the same finding.
#pragma once

#include "fuzz/checker.h"
#include "fuzz/reduce/kept_expectation.h"

namespace lockstep::reduce {

// What else a candidate must satisfy, such as that another build passes it. It is asked in a worker.
using Condition = std::function<bool(const Test& candidate, const Verdict& finding, Activity& activity)>;

class Goal {
 public:
  Goal(const Verdict& finding, const Checker& checker, Condition condition = {})
      : finding_(finding), checker_(checker), condition_(std::move(condition)) {}

  // Takes limits from a test that meets the goal: later ones may not run much longer.
  void calibrate(const Test& test);
  void forget_limits() { step_limit_ = CheckOptions().step_limit; }
  void keep(const KeptExpectation* expectation) { expectation_ = expectation; }  // It is added to each candidate.
  // Compile all stages but run only the blamed one, before the full check. That is quicker, but misses a stage that
  // adds undefined behaviour which only a later one shows.
  void screen(bool on) { screens_ = on; }
  // Take an outside compiler to hang after a part of its time. Every edit that is kept would cost all of it.
  void hurry(bool on) { hurries_ = on; }

  bool is_met(const Test& candidate, Activity& activity) const;  // In a worker.
  // The same, from a worker's reply: either the packed answer or the way that the worker died.
  bool is_met(const Reply& reply) const;
  double timeout() const;

 private:
  bool is_met_as_it_is(const Test& candidate, Activity& activity) const;
  bool is_shown_by(const Test& candidate, Activity& activity) const;

  const Verdict& finding_;
  const Checker& checker_;
  Condition condition_;
  uint64_t step_limit_ = CheckOptions().step_limit;
  const KeptExpectation* expectation_ = nullptr;
  bool screens_ = false, hurries_ = false, needs_output_ = false, needs_dispatch_ = false;
};

}  // namespace lockstep::reduce
