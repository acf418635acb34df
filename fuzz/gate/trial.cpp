#include "fuzz/gate/trial.h"

#include <functional>
#include <numeric>

namespace lockstep {
namespace {

// An old bug that shows on half its runs then passes for a new one in one of 1,024 meetings.
constexpr unsigned rounds = 5;
constexpr unsigned rounds_for_a_hang = 2;  // Each takes a whole timeout.

bool is_finding(const Verdict& verdict) { return verdict.judgement == Judgement::finding; }

}  // namespace

std::vector<Trial> try_files(const std::vector<std::string>& files, const Checker& checker, const BaseBuild* base,
                             unsigned jobs) {
  std::vector<Trial> trials(files.size());
  std::vector<size_t> open(files.size());  // The trials that another round could change.
  std::iota(open.begin(), open.end(), 0);
  const auto check_open = [&](const std::function<Verdict(const std::string&, Activity&)>& check,
                              const std::function<void(Trial&, Verdict)>& take) {
    map_in_workers(
        open.size(), jobs, checker.timeout,
        [&](size_t i, Activity& activity) { return wire::pack(check(files[open[i]], activity)); },
        [&](size_t i, const Reply& reply) { take(trials[open[i]], verdict_of(reply)); });
  };

  Checker alone = checker;
  alone.judges.clear();
  for (unsigned round = 1; !open.empty(); ++round) {
    check_open([&](const std::string& file, Activity& activity) { return alone.check_file(file, 0, activity); },
               [&](Trial& trial, Verdict verdict) {
                 if (round > 1) trial.steady = same_finding(verdict, trial.verdict);
                 if (round == 1) trial.verdict = std::move(verdict);
               });
    if (base) {
      check_open([&](const std::string& file, Activity& activity) { return base->check_file(file, activity); },
                 [](Trial& trial, Verdict verdict) { trial.base = std::move(verdict); });
    }
    std::erase_if(open, [&](size_t i) {
      const Trial& trial = trials[i];
      const bool may_be_new =
          is_finding(trial.verdict) && trial.steady && (!base || trial.base->judgement == Judgement::pass);
      return !may_be_new || round == (trial.verdict.kind == FindingKind::hang ? rounds_for_a_hang : rounds);
    });
  }
  return trials;
}

}  // namespace lockstep
