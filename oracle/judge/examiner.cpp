#include "oracle/judge/examiner.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/ir/interpreter.h"
#include "oracle/judge/precise.h"
#include "oracle/judge/thoroughness.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/memory_rules.h"

namespace lockstep {
namespace {

constexpr size_t most_warnings = 3;

Verdict inconclusive(std::string message) {
  return {.judgement = Judgement::inconclusive, .message = std::move(message)};
}

Verdict unsupported_verdict(std::string message) {
  return {.judgement = Judgement::unsupported, .message = std::move(message)};
}

// Writes that race may have had one value only by our choice. Where they differ in a stage, that is not its doing.
bool may_race_with_other_values(const Reference& reference) {
  const auto is_race = [](const std::string& warning) { return warning.starts_with("race on byte"); };
  const auto has_ranges = [](const interpreter::Expectation& legal) { return !legal.ranges.empty(); };
  return std::ranges::any_of(reference.warnings, is_race) &&
         (reference.checked_words < reference.written_words || std::ranges::any_of(reference.expectations, has_ranges));
}

void locate_wrong_byte(const Reference& reference, const std::vector<Bytes>& buffers, FailedRun& failed) {
  const Mismatch& wrong = failed.mismatch.value();
  const interpreter::Expectation& legal = reference.expectations[wrong.buffer];
  const Bytes& bytes = buffers[wrong.buffer];
  uint32_t at = wrong.offset;
  while (!wrong.range && at + 1 < wrong.offset + wrong.size && (legal.exact[at] == 0 || bytes[at] == legal.bytes[at]))
    ++at;
  const size_t start = at - at % 8;
  failed.wrong_byte = at;
  failed.around = read_bytes(&bytes[start], static_cast<unsigned>(std::min<size_t>(8, bytes.size() - start)));
}

}  // namespace

Examiner::Examiner(const Test& test, const Target& target, const ReferenceOptions& options)
    : test_(test), target_(target), options_(options), modules_(test) {}

Verdict Examiner::learn() {
  Verdict verdict;
  std::vector<std::string> warnings;
  for (Script& script : independent_scripts(test_)) {
    TrackedRun tracked = run_tracked(test_, script, modules_.all(), options_);
    tracked.reference.buffers = std::vector<Bytes>();  // The expectations hold them too.
    Part& part = parts_.emplace_back(Part{std::move(script), std::move(tracked.reference), race_policy(test_)});
    verdict = learn(part, std::move(tracked.failed));
    for (const std::string& warning : part.reference.warnings) {
      if (warnings.size() < most_warnings) warnings.push_back(warning);
    }
    if (verdict.judgement == Judgement::inconclusive && test_.made_up != MadeUp::nothing)
      part.doubt = std::exchange(verdict, {}).message;
    if (verdict.judgement != Judgement::pass) break;
  }
  if (!parts_.empty() && std::ranges::all_of(parts_, [](const Part& part) { return part.doubt.has_value(); }))
    verdict = inconclusive(doubt(false).value_or(""));
  has_something_to_check_ |= checks_pixels(test_);
  verdict.warnings = std::move(warnings);
  return verdict;
}

bool Examiner::runs(uint32_t program) const {
  return std::ranges::any_of(parts_,
                             [&](const Part& part) { return !part.doubt && part.script.uses_program[program]; });
}

void Examiner::set_aside(uint32_t program, const std::string& why) {
  for (Part& part : parts_) {
    if (!part.doubt && part.script.uses_program[program]) part.doubt = why;
  }
}

std::optional<std::string> Examiner::doubt(bool for_whole_shader) const {
  const auto is_left = [&](const Program& shader) {
    for (uint32_t i = 0; i < test_.programs.size(); ++i) {
      if (runs(i) && is_same_shader(test_.programs[i], shader)) return true;
    }
    return false;
  };
  for (const Part& part : parts_) {
    for (uint32_t i = 0; part.doubt && i < test_.programs.size(); ++i) {
      if (part.script.uses_program[i] && !(for_whole_shader && is_left(test_.programs[i]))) return part.doubt;
    }
  }
  return std::nullopt;
}

Thoroughness Examiner::thoroughness() const {
  if (!options_.surveys) return {};
  std::vector<const Reference*> left, all;
  for (const Part& part : parts_) {
    all.push_back(&part.reference);
    if (!part.doubt) left.push_back(&part.reference);
  }
  return thoroughness_of(test_, left.empty() ? all : left);
}

Verdict Examiner::learn(Part& part, std::optional<FailedExpect> unmet) {
  part.watches = cheapest_watches(part.reference.is_written);
  Outcome& outcome = part.reference.outcome;
  if (outcome.status == Status::undecided && part.script.has_expect && !test_.generated) {
    // The file's author knows more than we can prove, such as that a loop of atomics ends the same in any order.
    part.reference.warnings.push_back("only the file's own expectations are checked, because " + outcome.message);
    part.races = RacePolicy::ignore;
    ScriptRun plain = run_plain(part, {test_, target_, options_}, nullptr, options_.step_limit, {});
    outcome = std::move(plain.outcome);
    unmet = std::move(plain.failed);
  }
  if (outcome.status == Status::ok) apply_memory_rules(part);
  if (outcome.status == Status::unsupported) return unsupported_verdict(outcome.message);
  if (outcome.status == Status::undefined) return inconclusive("the shader is undefined: " + outcome.message);
  if (outcome.status != Status::ok) return inconclusive("the result is undecided: " + outcome.message);
  if (unmet) return unmet_expectation(part, reference_stage, *unmet);
  if (may_race_with_other_values(part.reference)) part.races = RacePolicy::ignore;
  has_something_to_check_ |= part.script.has_dispatch && (part.reference.checked_words > 0 || part.script.has_expect);
  part.limits = StepLimits(test_, outcome.steps);
  return {};
}

void Examiner::apply_memory_rules(Part& part) const {
  std::optional<std::string> why = find_broken_memory_rule(
      test_, part.script, {options_.rules, options_.step_limit, part.races != RacePolicy::ignore});
  if (!why) why = find_fixed_address(test_, part.script, options_.step_limit);
  if (why) {
    part.reference.outcome = {Status::undefined, *std::move(why)};
  } else if (target_.is_device()) {
    free_bytes_from_addresses(test_, part.script, part.reference);
  }
}

// With no stage, every program runs as the reference has it.
ScriptRun Examiner::run_plain(Part& part, const StagePlace& place, const Stage* stage, uint64_t step_limit,
                              Variation variation) const {
  const RunOptions options{mix(test_.settings.garbage_seed + variation.garbage, place.stage), step_limit, nullptr,
                           variation.model};
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    if (stage && command.program == place.program) return stage->run(command.launch, memory, options);
    return interpreter::run(*modules_.all()[command.program], command.launch, memory, options);
  };
  const ScriptHooks hooks{
      .dispatch = dispatch, .module_of = std::cref(modules_), .under_test = place.program, .memos = &part.memos};
  return run_script(test_, part.script, part.races, hooks, part.watches);
}

ScriptRun Examiner::run_to_end(Part& part, const StagePlace& place, const Stage& stage, Certainty certainty) const {
  ScriptRun run = run_plain(part, place, &stage, part.limits.suspicious(), {});
  // An outcome without steps is a device's, which has its own time limit.
  if (run.outcome.status == Status::out_of_steps && run.outcome.steps != 0 && certainty == Certainty::proof) {
    const uint64_t limit = part.limits.certain(place, stage);
    if (limit > part.limits.suspicious()) run = run_plain(part, place, &stage, limit, {});
  }
  if (run.outcome.status == Status::ok) part.limits.note_run(place, stage, run.outcome.steps);
  return run;
}

Examination Examiner::examine(const StagePlace& place, std::string_view name, const Stage& stage, Certainty certainty) {
  const std::optional<std::string> fault = stage.validate();
  Examination result;
  // SPIR-V that only has the wrong interface can run, and a wrong result tells more.
  if (!fault || (stage.spirv() && stage.module())) {
    for (Part& part : parts_) {
      if (!part.doubt && part.script.uses_program[place.program]) result = examine(part, place, name, stage, certainty);
      if (result.verdict.judgement != Judgement::pass) break;
    }
  }
  if (fault && result.verdict.judgement != Judgement::finding) {
    return {failure_of_compiler(FindingKind::invalid, name, *fault)};
  }
  return result;
}

// Outside code is written for the hardware, of which the simulator has only a model in places.
bool Examiner::rests_on_model(const Stage& stage, const ScriptRun& run) const {
  return target_.is_outside() && !stage.module() && run.outcome.steps != 0;
}

// The buffers, if the run ends well. It may take `steps` more than a run usually may.
std::optional<std::vector<Bytes>> Examiner::run_under(Model model, Part& part, const StagePlace& place,
                                                      const Stage& stage, uint64_t steps) const {
  ScriptRun run = run_plain(part, place, &stage, steps + part.limits.suspicious(), {.model = model});
  return run.outcome.status == Status::ok ? std::optional(std::move(run.buffers)) : std::nullopt;
}

Examination Examiner::examine(Part& part, const StagePlace& place, std::string_view name, const Stage& stage,
                              Certainty certainty) const {
  ScriptRun run = run_to_end(part, place, stage, certainty);
  const std::string& why = run.outcome.message;
  constexpr const char* by_the_model = "the result is wrong or right by how the simulator models an instruction";
  // A value that the model decides may be an address, or the count of a loop.
  const bool went_astray = run.outcome.status == Status::undefined || run.outcome.status == Status::out_of_steps;
  if (went_astray && rests_on_model(stage, run)) {
    for (const Model model : {Model::lower, Model::higher}) {
      const std::optional<std::vector<Bytes>> buffers = run_under(model, part, place, stage, 0);
      if (buffers && find_mismatches(part.reference, *buffers).empty()) return {inconclusive(by_the_model)};
    }
  }
  switch (run.outcome.status) {
    case Status::ok: break;
    case Status::unsupported: return {unsupported_verdict(fmt::format("{}: {}", name, why))};
    case Status::out_of_steps: return {make_finding(FindingKind::hang, Promise::terminates, name, why)};
    case Status::invalid: return {failure_of_compiler(FindingKind::invalid, name, why)};
    case Status::crashed: return {failure_of_compiler(FindingKind::crash, name, why)};
    default: return {make_finding(FindingKind::undefined, Promise::defined_behaviour, name, why), {&part.script}};
  }
  std::vector<Mismatch> mismatches = find_mismatches(part.reference, run.buffers);
  if (mismatches.empty()) return {examine_legal_run(part, place, name, stage, run)};

  if (rests_on_model(stage, run)) {
    drop_artefacts_of_model(part.reference, mismatches,
                            [&](Model model) { return run_under(model, part, place, stage, 2 * run.outcome.steps); });
  }
  if (mismatches.empty()) return {inconclusive(by_the_model)};
  const Promise promise = mismatches[0].range ? Promise::bounded_float : Promise::exact_bits;
  Verdict verdict = make_finding(FindingKind::wrong_result, promise, name, "", options_.rules);
  describe_mismatches(test_, part.reference, run.buffers, mismatches, verdict);
  FailedRun failed{&part.script, mismatches[0], verdict.words[0].actual};
  locate_wrong_byte(part.reference, run.buffers, failed);
  return {std::move(verdict), failed, &part.reference, std::move(run.buffers), std::move(mismatches)};
}

// For a run in which every word is legal.
Verdict Examiner::examine_legal_run(const Part& part, const StagePlace& place, std::string_view name,
                                    const Stage& stage, const ScriptRun& run) const {
  if (run.failed) return unmet_expectation(part, name, *run.failed);
  if (!stage.spirv() || !stage.module()) return {};
  const std::optional<std::string> why = find_broken_memory_rule(
      test_, part.script,
      {options_.rules, options_.step_limit, part.races != RacePolicy::ignore, &stage, place.program});
  if (why) return make_finding(FindingKind::undefined, Promise::defined_behaviour, name, *why);
  if (!target_.limits().starts_from_glsl) return {};
  const std::optional<std::string> loss = find_lost_precise(place, part.script, part.reference, *stage.module());
  return loss ? failure_of_compiler(FindingKind::invalid, name, *loss) : Verdict();
}

// The commands after an expectation may overwrite what it checked, so the script is run only as far as that.
Reference Examiner::reference_at(const Part& part, const FailedExpect& unmet) const {
  Script start = part.script;
  start.commands.erase(std::ranges::find(start.commands, unmet.command), start.commands.end());
  return run_tracked(test_, start, modules_.all(), options_).reference;
}

Verdict Examiner::unmet_expectation(const Part& part, std::string_view name, const FailedExpect& unmet) const {
  const Reference reference = reference_at(part, unmet);
  const bool has_freedoms = options_.rules != Rules::ieee;
  if (has_freedoms && reference.outcome.status == Status::undecided && name != reference_stage) {
    return inconclusive(fmt::format("after {}, {}; but the {} rules may allow that, because {}", name, unmet.message,
                                    name_of(options_.rules), reference.outcome.message));
  }
  const auto& expectations = reference.expectations;
  // If the word has a range of legal values, the file may just expect another of them than the stage gave.
  const interpreter::Expectation::Range* range = nullptr;
  for (uint32_t i = 0; i < unmet.size && !range && !expectations.empty(); ++i) {
    range = range_at(expectations[unmet.buffer], unmet.offset + i);
  }
  const bool is_out_of_range = range && range->offset == unmet.offset && range->bits == 8 * unmet.size &&
                               !range->legal.contains(unmet.actual, range->bits);
  if (range && !is_out_of_range && name != reference_stage) {
    return inconclusive(fmt::format("after {}, {}; but the {} rules allow {}", name, unmet.message,
                                    name_of(options_.rules), range->legal.to_string()));
  }
  if (has_freedoms && expects_free_value(reference, unmet)) {
    return inconclusive(
        fmt::format("the file expects a value that is undefined or left open by the {} rules: after {}, {}",
                    name_of(options_.rules), name, unmet.message));
  }
  Verdict verdict;
  describe_failed_expectation(test_, unmet, name, verdict);
  return verdict;
}

bool Examiner::fails_on_other_garbage(const Failure& failure, const Stage& stage) {
  constexpr uint64_t retries = 12;
  for (Part& part : parts_) {
    if (&part.script != failure.run.script) continue;
    for (uint64_t retry = 1; retry <= retries; ++retry) {
      const ScriptRun run = run_plain(part, failure, &stage, part.limits.suspicious(), {.garbage = retry});
      if (run.outcome.status == Status::undefined) return true;
      if (run.outcome.status == Status::ok && !find_mismatches(part.reference, run.buffers).empty()) return true;
    }
  }
  return false;
}

}  // namespace lockstep
