#include "fuzz/checker.h"

#include <fmt/core.h>

#include "oracle/formats/formats.h"
#include "support/wire.h"

namespace lockstep {

Verdict Checker::check(const Test& test, Activity& activity, CheckOptions options) const {
  activity.enter(HarnessStage::reference);
  options.rules = rules;
  options.on_entering = [&](std::string_view stage) { activity.enter(stage); };
  return lockstep::check(test, *target, options);
}

Verdict Checker::check_file(const std::string& path, uint64_t input_seed, Activity& activity,
                            CheckOptions options) const {
  activity.enter(HarnessStage::loader);
  const Result<Test> test = load_test(path, input_seed);
  if (!test) return verdict_of(test.error());
  options.judges = judges;
  Verdict verdict = check(*test, activity, std::move(options));
  const bool our_judgement = verdict.kind == FindingKind::wrong_result || verdict.kind == FindingKind::undefined;
  if (target->is_outside() && our_judgement && verdict.opinions.empty()) {
    verdict.opinions = {"none, so this rests on lockstep's interpreter alone"};
  }
  return verdict;
}

Verdict verdict_of(const Error& error) {
  return {.judgement = error.kind == ErrorKind::unsupported ? Judgement::unsupported : Judgement::error,
          .message = error.message};
}

Verdict verdict_of_death(const Reply& reply) {
  const bool hung = reply.end == Reply::End::hung;
  const bool in_slow_part_of_harness = reply.stage == HarnessStage::loader || reply.stage == HarnessStage::reference;
  if (hung && in_slow_part_of_harness) {
    return {.judgement = Judgement::inconclusive,
            .message = fmt::format("the {} {}; --timeout allows more", reply.stage, reply.text)};
  }
  return {.judgement = Judgement::finding,
          .message = reply.text,
          .kind = hung ? FindingKind::hang : FindingKind::crash,
          .blame = reply.stage,
          .rule = hung ? "every stage terminates" : "no valid test crashes a stage"};
}

Verdict verdict_of(const Reply& reply) {
  return reply.answered() ? wire::unpack<Verdict>(reply.text) : verdict_of_death(reply);
}

}  // namespace lockstep
