#include "oracle/diagnose/diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/diagnose/blame.h"
#include "oracle/diagnose/pictures.h"
#include "oracle/diagnose/second_opinion.h"
#include "oracle/targets/stages.h"

namespace lockstep {
namespace {

// Machine code has no tracked run, and if it reads what it never wrote it can be right by luck for several stages.
void blame_lucky_stage(Failure& failure, Examiner& examiner, Verdict& verdict) {
  const Failure late = failure;
  revisit(late, [&](uint32_t index, std::string_view name, const Stage& stage) {
    if (index == late.stage || stage.module() || !examiner.fails_on_other_garbage(late, stage)) return true;
    verdict.message =
        fmt::format("its result depends on unwritten registers; after {}, {}", verdict.blame, verdict.message);
    verdict.blame = name;
    failure.stage = index;
    return false;
  });
}

void name_rule(const Failure& failure, Examiner& examiner, Verdict& verdict) {
  const Certainty certainty = failure.stage == 0 ? Certainty::suspicion : Certainty::proof;
  blame_rule(failure, verdict, [&](const ir::Module& module) {
    return examiner.examine(failure, verdict.blame, IrStage(module), certainty).verdict.judgement != Judgement::finding;
  });
}

// Whether only our own, stricter rules forbid the result. That decides whom the finding concerns.
bool vulkan_would_allow(const Failure& failure, const ReferenceModules& modules) {
  if (!failure.run.mismatch || failure.options.rules == Rules::vulkan) return false;
  const Mismatch& wrong = *failure.run.mismatch;
  const Reference loose =
      run_tracked(failure.test, *failure.run.script, modules.all(), {Rules::vulkan, failure.options.step_limit})
          .reference;
  if (loose.outcome.status != Status::ok) return false;
  std::vector<Bytes> buffers = loose.buffers;
  write_bytes(&buffers[wrong.buffer][wrong.offset], wrong.size, failure.run.actual);
  return find_mismatches(loose, buffers).empty();
}

}  // namespace

Verdict diagnose(const Ruling& ruling, Examiner& examiner, const CheckOptions& options) {
  const Examination& found = ruling.examination;
  Failure failure{*ruling.place, found.run};
  Verdict verdict = found.verdict;
  if (options.explain && found.reference) {
    verdict.explanation.attachments = pictures_of(failure.test, *found.reference, found.buffers, found.mismatches);
  }
  if (failure.target.is_outside() && !options.judges.empty()) add_second_opinions(failure, options.judges, verdict);

  const bool ran_every_stage = options.only_stage.empty();
  if (ran_every_stage && failure.run.script) {
    if (ruling.follows_machine_code) blame_lucky_stage(failure, examiner, verdict);
    blame_first_cause(failure, verdict);
  }
  if (ran_every_stage && options.investigate) {
    const bool applied_rules = std::ranges::count(ruling.stages_with_rules, failure.stage) != 0;
    if (applied_rules && verdict.kind != FindingKind::crash) name_rule(failure, examiner, verdict);
    failure.target.investigate(failure.test, verdict, options.explain);
  }
  if (!options.explain) return verdict;
  if (verdict.kind == FindingKind::wrong_result && vulkan_would_allow(failure, examiner.modules())) {
    verdict.rule += " (Vulkan's would allow the result)";
  }
  add_listings(failure, verdict);
  return verdict;
}

}  // namespace lockstep
