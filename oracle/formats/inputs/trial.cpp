#include "oracle/formats/inputs/trial.h"

#include <algorithm>

#include "oracle/formats/inputs/maker.h"
#include "oracle/formats/inputs/probe.h"
#include "oracle/formats/parts.h"
#include "oracle/reference/reference.h"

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

void add_features(Trial& trial) {
  for (const auto& [site, sights] : trial.evidence.sights) {
    if (!trial.footprint.has(site.instruction, Footprint::counted)) continue;
    const bool is_observed = trial.checked_words != 0 && trial.footprint.has(site.instruction, Footprint::observed);
    for (size_t sight = 0; sight < sights.size(); ++sight) {
      if (sights[sight])
        trial.features.push_back({key_of(site, static_cast<Sight>(sight)), is_observed ? weights[sight] : uint8_t{0}});
    }
  }
  if (trial.checked_words != 0) add_differences(trial);
  for (const Feature& feature : trial.features) trial.worth += feature.weight;
}

}  // namespace

uint64_t key_of(Site site, Sight sight) {
  return uint64_t{site.instruction} << 32 | uint64_t{site.part} << 4 | static_cast<uint64_t>(sight);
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
    if (trial.is_ok()) {
      trial.trouble = trial.evidence.race_of_equal_values;
      add_features(trial);
    } else {
      Trouble& trouble = trial.trouble.emplace(trial.evidence.last_step);
      if (trial.outcome.message.starts_with("race")) trouble.kind = Trouble::Kind::race;
      if (trial.outcome.status == Status::out_of_steps) trouble.kind = Trouble::Kind::slow;
    }
    trial.evidence.sights = {};
    return trial;
  });
}

}  // namespace lockstep::inputs
