#include "fuzz/gate/trial.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace lockstep {
namespace {

// An old bug that shows on half its runs passes for a new one in one of 65,536 meetings by the first of these two
// tests, and in about one of 1,000 by the second.
constexpr unsigned failures_in_a_row = 8;
constexpr unsigned lead_in_failures = 10, failures_for_each_of_the_base = 4;

constexpr unsigned hangs_in_a_row = 2;  // Each takes a whole timeout.
constexpr unsigned quiet_runs_after_a_failure = 20;

bool is_finding(const Verdict& verdict) { return verdict.judgement == Judgement::finding; }

bool is_settled(const Trial& trial, unsigned quiet_runs) {
  if (trial.shows_regression()) return true;
  if (trial.base && trial.base->judgement != Judgement::pass) {
    if (!is_finding(*trial.base) || trial.base_failures == trial.runs) return true;
    const bool is_no_better = trial.failures < failures_for_each_of_the_base * trial.base_failures;
    if (is_no_better && trial.base_failures >= 3) return true;
  }
  if (trial.failures == 0) return trial.runs >= quiet_runs;
  return trial.runs >= (trial.failures + 1) * std::max(quiet_runs, quiet_runs_after_a_failure);
}

void take_verdict(Trial& trial, Verdict verdict) {
  ++trial.runs;
  trial.failures += is_finding(verdict);
  if (trial.runs == 1 || (is_finding(verdict) && trial.failures == 1)) trial.verdict = std::move(verdict);
}

void take_verdict_of_base(Trial& trial, Verdict verdict) {
  trial.base_failures += is_finding(verdict);
  if (!trial.base || trial.base->judgement == Judgement::pass) trial.base = std::move(verdict);
}

}  // namespace

bool Trial::shows_regression() const {
  if (base && base->judgement != Judgement::pass && !is_finding(*base)) return false;
  const unsigned in_a_row = verdict.kind == FindingKind::hang ? hangs_in_a_row : failures_in_a_row;
  if (failures == runs && failures >= in_a_row && base_failures == 0) return true;
  return failures >= lead_in_failures + failures_for_each_of_the_base * base_failures;
}

std::vector<Trial> try_files(const std::vector<std::string>& files, const Checker& checker, const BaseBuild* base,
                             unsigned jobs, Patience patience) {
  std::vector<Trial> trials(files.size());
  std::vector<size_t> open(files.size());  // The trials that another round could change.
  std::iota(open.begin(), open.end(), 0);
  const auto check_open = [&](const std::function<Verdict(const std::string&, Activity&)>& check,
                              void (*take)(Trial&, Verdict)) {
    map_in_workers(
        open.size(), jobs, checker.timeout,
        [&](size_t i, Activity& activity) {
          activity.work_on(files[open[i]]);
          return wire::pack(check(files[open[i]], activity));
        },
        [&](size_t i, const Reply& reply) { take(trials[open[i]], verdict_of(reply)); });
  };

  Checker alone = checker;
  alone.judges.clear();
  Deadline deadline;
  for (unsigned round = 1; !open.empty() && !deadline.passed(); ++round) {
    check_open([&](const std::string& file, Activity& activity) { return alone.check_file(file, activity); },
               take_verdict);
    if (base) {
      check_open([&](const std::string& file, Activity& activity) { return base->check_file(file, activity); },
                 take_verdict_of_base);
    }
    std::erase_if(open, [&](size_t i) { return is_settled(trials[i], patience.quiet_runs); });
    if (round == failures_in_a_row) deadline.at = now() + patience.seconds;
  }
  for (Trial& trial : trials) {
    if (trial.verdict.kind != FindingKind::refusal || trial.shows_regression()) continue;
    trial.verdict = {.judgement = Judgement::unsupported, .message = trial.verdict.message};
  }
  return trials;
}

}  // namespace lockstep
