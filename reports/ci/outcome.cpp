#include "reports/ci/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reports/findings/facts.h"
#include "reports/findings/standard.h"

namespace lockstep {

std::string_view name_of(Standing standing) {
  constexpr std::array<std::string_view, 8> names{"new",   "unreadable", "undecided", "flaky",
                                                  "fixed", "known",      "unjudged",  "passed"};
  return names[static_cast<size_t>(standing)];
}

std::string GateCase::title() const {
  if (verdict.judgement != Judgement::finding) return file;
  return generated ? title_of(verdict) : fmt::format("{}: {}", file, title_of(verdict));
}

std::string GateCase::brief() const {
  if (generated) return fmt::format("{}; {}", counted(hits, "hit"), reason);
  return reason.empty() ? verdict.message : reason;
}

std::string GateCase::details() const {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty()) text += fmt::format("{}{}\n", label, line);
  };
  add("", verdict.message);
  if (!reason.empty()) add("", brief());
  for (const std::string& opinion : verdict.explanation.opinions) add("second opinion: ", opinion);
  add("replay: ", replay);
  add("finding: ", folder);
  return text;
}

uint64_t GateOutcome::count(Standing standing) const {
  return std::count_if(cases.begin(), cases.end(), [&](const GateCase& one) { return one.standing == standing; });
}

uint64_t GateOutcome::files() const {
  return std::count_if(cases.begin(), cases.end(), [](const GateCase& one) { return !one.generated; });
}

// A large corpus that passes must not make up for a campaign that judged nothing, so the campaign also counts alone.
std::string GateOutcome::why_not_judged() const {
  if (interrupted) return "it was interrupted";
  if (list_is_outdated) {
    return "the baseline lists the tests of another version of lockstep; run --update-baseline on a trusted build";
  }
  if (base_is_broken) return "the base passes next to no test, so it cannot tell which failures are old";
  if (const std::string why = lockstep::why_not_judged(generated); !why.empty()) return why;
  const uint64_t all = generated.tests + files();
  const uint64_t judged = generated.judged() + files() - count(Standing::unjudged) - count(Standing::unreadable);
  if (2 * judged < all) return fmt::format("only {} of {} got a verdict", judged, counted(all, "test"));
  if (2 * failing_and_undecided <= failing) return "";
  return fmt::format("for {} of {} there is no telling whether the fault is new", failing_and_undecided,
                     counted(failing, "failing test"));
}

GateOutcome::Result GateOutcome::result() const {
  if (count(Standing::is_new) > 0) return Result::failed;
  if (count(Standing::unreadable) > 0) return Result::bad_input;
  return why_not_judged().empty() ? Result::passed : Result::could_not_judge;
}

std::string GateOutcome::headline() const {
  if (result() == Result::passed) return "The gate passed: nothing new";
  if (result() == Result::could_not_judge) return "The gate could not judge: " + why_not_judged();
  if (result() == Result::bad_input) return "The gate could not read " + counted(count(Standing::unreadable), "test");
  std::vector<std::string> stages;
  std::string text = fmt::format("The gate failed: {}, in", counted(count(Standing::is_new), "new finding"));
  for (const GateCase& one : cases) {
    const std::string& stage = one.verdict.blame;
    if (one.standing != Standing::is_new || std::find(stages.begin(), stages.end(), stage) != stages.end()) continue;
    text += (stages.empty() ? " " : ", ") + stage;
    stages.push_back(stage);
  }
  return text;
}

std::string GateOutcome::totals() const {
  std::string text = fmt::format("{} and {} of seed {} in {:.1f} s", counted(files(), "file"),
                                 counted(generated.tests, "generated test"), seed, seconds);
  std::string_view separator = ": ";
  for (size_t i = 0; i < static_cast<size_t>(Standing::passed); ++i) {
    const auto standing = static_cast<Standing>(i);
    if (count(standing) > 0)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), count(standing), name_of(standing));
  }
  if (foreign_files > 0) text += fmt::format("; left out {} for other targets", counted(foreign_files, "file"));
  if (generated.judged() == generated.tests) return text;
  return text + fmt::format("; {} got no verdict", counted(generated.tests - generated.judged(), "generated test"));
}

}  // namespace lockstep
