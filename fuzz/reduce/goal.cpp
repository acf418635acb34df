#include "fuzz/reduce/goal.h"

#include <algorithm>
#include <optional>

#include "oracle/reference/reference.h"
#include "support/impatience.h"

namespace lockstep::reduce {
namespace {

// A shader's reproducer holds only SPIR-V, which can promise less than the IR that it was written from: an index
// outside an array but inside its buffer is defined in the IR alone.
Test as_read_back(Test test) {
  for (Program& program : test.programs) {
    if (program.spirv.words.empty() || program.module.language != ir::Language::vulkan) continue;
    Result<ir::Module> module = spirv::read(program.spirv, program.entry);
    if (!module) continue;
    module->subgroup_size = program.module.subgroup_size;
    program.module = *std::move(module);
  }
  return test;
}

bool has_dispatch(const Test& test) {
  return std::ranges::any_of(test.commands,
                             [](const Command& command) { return std::holds_alternative<Dispatch>(command); });
}

}  // namespace

void Goal::calibrate(const Test& test) {
  const Reference reference = run_reference(test, {checker_.rules_for(test), step_limit_});
  // Deleting a loop's exit is a common edit, and must not cost the whole of the usual limit.
  step_limit_ = std::min(step_limit_, 2 * reference.outcome.steps + 2000);
  // Showing a crash needs no output, but keep one: a test that checks nothing could not pass once the crash is fixed.
  needs_output_ = finding_.kind != FindingKind::wrong_result && reference.checked_words > 0;
  needs_dispatch_ = has_dispatch(test);  // A file holds a shader only as a part of one.
}

bool Goal::is_met(const Test& candidate, Activity& activity) const {
  if (needs_dispatch_ && !has_dispatch(candidate)) return false;
  if (!expectation_) return is_met_as_it_is(candidate, activity);
  const std::optional<Test> whole = expectation_->added_to(candidate);
  return whole && expectation_->is_computed_by(candidate, step_limit_) && is_met_as_it_is(*whole, activity);
}

bool Goal::is_met_as_it_is(const Test& candidate, Activity& activity) const {
  const auto satisfies_condition = [&] { return !condition_ || condition_(candidate, finding_, activity); };
  // The condition is the dearer test and so comes last, unless showing the finding may end this process.
  const bool may_be_fatal = checker_.target->compiles_in_this_process() &&
                            (finding_.kind == FindingKind::crash || finding_.kind == FindingKind::hang);
  if (may_be_fatal && !satisfies_condition()) return false;
  const bool is_shown =
      checker_.target->is_outside() ? is_shown_by(as_read_back(candidate), activity) : is_shown_by(candidate, activity);
  return is_shown && (may_be_fatal || satisfies_condition());
}

bool Goal::is_shown_by(const Test& candidate, Activity& activity) const {
  if (needs_output_ && run_reference(candidate, {checker_.rules_for(candidate), step_limit_}).checked_words == 0) {
    return false;
  }
  const auto shows_finding = [&](std::string_view only_stage) {
    std::optional<Impatience> impatience;
    if (hurries_) impatience.emplace();
    Verdict verdict = checker_.check(candidate, activity, {.only_stage = only_stage, .step_limit = step_limit_});
    if (!only_stage.empty()) verdict.rewrite = finding_.rewrite;
    return same_finding(verdict, finding_);
  };
  // For an outside target, confirming a hang takes seconds, as there is no earlier stage to compare its time with. So
  // only the blamed stage is checked here, and the replay of the reduced test confirms the hang.
  if (finding_.kind == FindingKind::hang && checker_.target->is_outside()) return shows_finding(finding_.blame);
  return (!screens_ || shows_finding(finding_.blame)) && shows_finding({});
}

bool Goal::is_met(const Reply& reply) const {
  return reply.answered() ? wire::unpack<bool>(reply.text) : same_finding(verdict_of_death(reply), finding_);
}

double Goal::timeout() const {
  constexpr double suspicious = 0.5;
  // An outside target times its tool itself, and only then names the pass.
  const bool awaits_timeout = finding_.kind == FindingKind::hang && !checker_.target->is_outside();
  return awaits_timeout ? std::min(checker_.timeout, suspicious) : checker_.timeout;
}

}  // namespace lockstep::reduce
