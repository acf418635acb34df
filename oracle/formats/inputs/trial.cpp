#include "oracle/formats/inputs/trial.h"

#include <algorithm>

#include "oracle/formats/inputs/maker.h"
#include "oracle/formats/inputs/probe.h"
#include "oracle/formats/parts.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/memory_rules.h"

namespace lockstep::inputs {
namespace {

using interpreter::Footprint;

constexpr uint64_t work_of_trial = 10'000, work_of_byte = 3;
//                                         run yes no tie effect negative crowd
constexpr std::array<uint8_t, 7> weights{16, 6, 6, 1, 4, 1, 8};
constexpr uint8_t weight_of_difference = 2;

// A compiler that reads one parameter for another is noticed only if the two differ.
void add_differences(Trial& trial) {
  std::vector<const Knob*> parameters;
  for (const Knob& knob : trial.evidence.knobs) {
    if (knob.is_parameter && knob.number.type.is_int()) parameters.push_back(&knob);
  }
  std::ranges::sort(parameters, {}, [](const Knob* knob) { return knob->place; });
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Knob& knob = *parameters[i];
    if (!trial.footprint.has(knob.instruction, Footprint::observed)) continue;
    const auto is_equal = [&](const Knob* other) { return other->number.bits == knob.number.bits; };
    const uint64_t key = mix(knob.place.buffer, knob.place.offset);
    if (!is_equal(parameters[(i + 1) % parameters.size()])) trial.features.push_back({key, weight_of_difference});
    if (std::ranges::count_if(parameters, is_equal) == 1) trial.features.push_back({key + 1, weight_of_difference});
  }
}

void add_features(const Subject& subject, Trial& trial) {
  for (const auto& [site, sights] : trial.evidence.sights) {
    if (!trial.footprint.has(site.instruction, Footprint::counted)) continue;
    const bool is_observed = trial.checked_words != 0 && trial.footprint.has(site.instruction, Footprint::observed);
    for (size_t sight = 0; sight < sights.size(); ++sight) {
      if (sights[sight])
        trial.features.push_back({key_of(site, static_cast<Sight>(sight)), is_observed ? weights[sight] : uint8_t{0}});
    }
  }
  if (trial.checked_words != 0) add_differences(trial);
  // A race of equal values is legal for us, but it draws a warning that the user may not deserve.
  const unsigned divisor = !trial.trouble ? 1 : idle_axes(subject, trial).empty() ? 2 : 16;
  for (Feature& feature : trial.features) {
    feature.weight = static_cast<uint8_t>(feature.weight / divisor);
    trial.worth += feature.weight;
  }
}

// These rules take runs of their own, which the probe does not follow.
void apply_memory_rules(const Test& test, Rules rules, Trial& trial) {
  const Script script = whole_script(test);
  std::optional<std::string> why = find_broken_memory_rule(test, script, {rules});
  if (!why) why = find_fixed_address(test, script, RunOptions().step_limit);
  if (!why) return;
  trial.outcome = {Status::undefined, *std::move(why)};
  trial.evidence.last_step = {};
  trial.work += trial.evidence.work;
}

std::optional<Trouble> trouble_of(const Trial& trial, const std::vector<std::string>& warnings) {
  if (trial.is_ok() && (warnings.empty() || !trial.evidence.first_warning)) return std::nullopt;
  Trouble trouble = trial.is_ok() ? *trial.evidence.first_warning : trial.evidence.last_step;
  const std::string& message = trial.is_ok() ? warnings[0] : trial.outcome.message;
  if (trial.outcome.status == Status::out_of_steps) trouble.kind = Trouble::Kind::slow;
  if (message.starts_with("race")) {
    trouble.kind = Trouble::Kind::race;
    trouble.is_between_workgroups = message.find("of another workgroup") != std::string::npos;
  }
  return trouble;
}

}  // namespace

uint64_t key_of(Site site, Sight sight) {
  return uint64_t{site.instruction} << 32 | uint64_t{site.part} << 4 | static_cast<uint64_t>(sight);
}

std::vector<size_t> idle_axes(const Subject& subject, const Trial& trial) {
  if (!trial.trouble || !trial.trouble->is_between_workgroups || !subject.is_compute() || !subject.has_free_groups())
    return {};
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (trial.plan.groups[axis] > 1) axes.push_back(axis);
  }
  for (size_t i = 0; i < trial.evidence.knobs.size(); ++i) {
    const Knob& knob = trial.evidence.knobs[i];
    if (knob.kind == Knob::Kind::groups && trial.trouble->operands[i]) std::erase(axes, knob.place.buffer);
  }
  return axes;
}

Result<Trial> try_plan(Subject& subject, const Plan& plan, Rules rules, uint64_t work_limit) {
  return guarded([&] {
    const size_t words_read = subject.words_read();
    const Test test = make_test(subject, plan);
    Probe probe(subject, plan, test, work_limit);
    Reference reference = run_reference(test, {.rules = rules, .surveys = true, .observer = &probe});
    Trial trial{.plan = plan,
                .outcome = std::move(reference.outcome),
                .evidence = std::move(probe).finish(),
                .footprint = std::move(reference.footprints.at(0)),
                .checked_words = reference.checked_words};
    trial.executed = trial.footprint.count(Footprint::executed);
    trial.work = work_of_trial + trial.evidence.work + work_of_byte * formats::total_buffer_bytes(test) +
                 work_of_word_read * (subject.words_read() - words_read);
    if (trial.is_ok()) apply_memory_rules(test, rules, trial);
    trial.trouble = trouble_of(trial, reference.warnings);
    if (trial.is_ok()) add_features(subject, trial);
    trial.evidence.sights = {};
    return trial;
  });
}

}  // namespace lockstep::inputs
