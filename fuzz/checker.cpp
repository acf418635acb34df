#include "fuzz/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "oracle/captured/excerpts.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/spirv_cross/way_back.h"
#include "reports/findings/cause.h"
#include "reports/findings/complaint.h"
#include "support/children.h"
#include "support/tool_time.h"
#include "support/wire.h"

namespace lockstep {
namespace {

// Under a limit that the user has set, running out of memory is no fault of the compiler's.
bool ran_into_memory_limit(const Verdict& verdict) {
  constexpr std::array<std::string_view, 7> signs{
      "bad_alloc",          "ut of memory",          "annot allocate", "allocation fail", "failed to map segment",
      "killed by signal 9", "exited with status 137"};
  const auto is_in_message = [&](std::string_view sign) { return verdict.message.find(sign) != std::string::npos; };
  return (verdict.kind == FindingKind::crash || verdict.kind == FindingKind::refusal) &&
         std::any_of(signs.begin(), signs.end(), is_in_message) && is_memory_limited();
}

Verdict allow_for_memory_limit(Verdict verdict) {
  if (!ran_into_memory_limit(verdict)) return verdict;
  return {
      .judgement = Judgement::inconclusive,
      .message = fmt::format("the memory of this process is limited, and in {}: {}", verdict.blame, verdict.message)};
}

}  // namespace

Verdict Checker::check(const Test& test, Activity& activity, CheckOptions options) const {
  activity.enter(HarnessStage::reference);
  const InRole role(ToolRole::compiler);
  options.rules = rules;
  options.must_compile = must_compile;
  options.on_entering = [&](std::string_view stage) {
    if (target->compiles_in_this_process()) {
      activity.enter(stage);
    } else {
      activity.enter(OwnStage{stage});
    }
  };
  return allow_for_memory_limit(lockstep::check(test, *target, options));
}

Verdict Checker::check_file(const std::string& path, Activity& activity, CheckOptions options) const {
  activity.enter(HarnessStage::loader);
  Result<Test> test = load_test(path, load);
  if (!test) return verdict_of(test.error());
  const std::optional<std::string> sample = is_captured(path) ? cut_down(*test) : std::nullopt;
  options.judges = judges;
  options.surveys = true;
  Verdict verdict = check(*test, activity, std::move(options));
  if (sample) verdict.warnings.push_back(*sample);
  const bool our_judgement = verdict.kind == FindingKind::wrong_result || verdict.kind == FindingKind::undefined;
  if (target->is_outside() && our_judgement && verdict.explanation.opinions.empty()) {
    verdict.explanation.opinions = {"none, so this rests on lockstep's interpreter alone"};
  }
  return verdict;
}

bool same_finding(const Verdict& a, const Verdict& b) {
  if (a.judgement != Judgement::finding || b.judgement != Judgement::finding) return false;
  const std::vector<std::string> first = top_frames(a), second = top_frames(b);
  if (!first.empty() && !second.empty() && first != second) return false;
  if (a.kind != b.kind || a.blame != b.blame || a.rewrite != b.rewrite) return false;
  // A call that fails, or an exit with an error, has no stack. It would stand in for any death of the compiler.
  const auto manner = [](const Verdict& crash) {
    return std::pair(crash.message.starts_with("vk") || crash.message.starts_with("cl"),
                     crash.message.find("killed by signal") != std::string::npos);
  };
  if (a.kind == FindingKind::crash && manner(a) != manner(b)) return false;
  if (a.kind == FindingKind::invalid && vulkan_rule_in(a) != vulkan_rule_in(b)) return false;
  // One stage has every error of a translator's text, so a rare one would be reduced to a common one.
  const bool is_refused_text = a.kind == FindingKind::invalid && a.message.starts_with(refusal_of_translation);
  return (a.kind != FindingKind::refusal && !is_refused_text) || pattern_of(a) == pattern_of(b);
}

Verdict verdict_of(const Error& error) {
  return {.judgement = error.kind == ErrorKind::unsupported ? Judgement::unsupported : Judgement::error,
          .message = error.message};
}

Verdict verdict_of_death(const Reply& reply) {
  if (reply.end == Reply::End::failed) return {.judgement = Judgement::inconclusive, .message = reply.text};
  const bool hung = reply.end == Reply::End::hung;
  constexpr std::array harness{HarnessStage::generator, HarnessStage::loader, HarnessStage::reference,
                               HarnessStage::reducer};
  if (hung && std::find(harness.begin(), harness.end(), reply.stage) != harness.end()) {
    return {.judgement = Judgement::inconclusive,
            .message = fmt::format("the {} {}; --timeout allows more", reply.stage, reply.text)};
  }
  return allow_for_memory_limit(
      failure_of_compiler(hung ? FindingKind::hang : FindingKind::crash, reply.stage, reply.text));
}

Verdict verdict_of(const Reply& reply) {
  return reply.answered() ? wire::unpack<Verdict>(reply.text) : verdict_of_death(reply);
}

}  // namespace lockstep
