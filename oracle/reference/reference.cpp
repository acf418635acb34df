#include "oracle/reference/reference.h"

#include <algorithm>

#include "interpreter/tracking/live_share.h"
#include "interpreter/tracking/marking.h"
#include "interpreter/tracking/survey.h"
#include "interpreter/tracking/tracker.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace {

// Calls `visit` with the first offset and the end of each word that has a written byte.
template <class Visit>
void for_each_written_word(const interpreter::Tracker& tracker, const Reference& reference, uint32_t buffer,
                           Visit visit) {
  const auto size = static_cast<uint32_t>(reference.buffers[buffer].size());
  for (uint32_t at = tracker.next_written(buffer, 0); at < size; at = tracker.next_written(buffer, at / 4 * 4 + 4))
    visit(at, std::min(at / 4 * 4 + 4, size));
}

void read_expectations(const interpreter::Tracker& tracker, TrackedRun& run) {
  Reference& reference = run.reference;
  for (uint32_t buffer = 0; buffer < reference.buffers.size(); ++buffer) {
    const auto size = static_cast<uint32_t>(reference.buffers[buffer].size());
    reference.expectations.push_back(tracker.expectation(buffer, reference.buffers[buffer]));
    const uint32_t written_before = reference.written_words;
    std::vector<bool>& free = run.free_bytes.emplace_back(size);
    for_each_written_word(tracker, reference, buffer, [&](uint32_t first, uint32_t end) {
      bool checked = false;
      for (uint32_t at = first; at < end; ++at) {
        if (!tracker.was_written(buffer, at)) continue;
        if (tracker.is_checked(buffer, at)) {
          checked = true;
        } else {
          free[at] = tracker.is_free(buffer, at);
        }
      }
      ++reference.written_words;
      reference.checked_words += checked;
    });
    reference.is_written.push_back(reference.written_words != written_before);
  }
}

uint32_t count_decided_words(const interpreter::Tracker& tracker, const Reference& reference) {
  uint32_t count = 0;
  for (uint32_t buffer = 0; buffer < reference.buffers.size(); ++buffer) {
    for_each_written_word(tracker, reference, buffer, [&](uint32_t first, uint32_t end) {
      bool decided = false;
      for (uint32_t at = first; at < end && !decided; ++at)
        decided = tracker.was_written(buffer, at) && tracker.is_decided(buffer, at);
      count += decided;
    });
  }
  return count;
}

// Amber cannot check push constants, and nothing can change them or a uniform buffer.
bool is_read_only(const Test& test, uint32_t buffer) {
  bool read_only = false;
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    const auto& variables = test.programs[dispatch->program].module.variables.items();
    for (const Binding& binding : dispatch->launch.bindings) {
      if (binding.buffer != buffer) continue;
      const graphics::Usage usage = binding.view.usage;
      const bool is_input = usage != graphics::Usage::buffer && usage != graphics::Usage::storage_image &&
                            usage != graphics::Usage::storage_texel_buffer && usage != graphics::Usage::color &&
                            usage != graphics::Usage::depth_stencil;
      read_only = is_input || binding.resource == ir::push_constants ||
                  std::any_of(variables.begin(), variables.end(), [&](const ir::VariableData& variable) {
                    return variable.space == ir::Space::uniform && variable.resource == binding.resource;
                  });
      if (!read_only) return false;
    }
  }
  return read_only;
}

}  // namespace

ReferenceModules::ReferenceModules(const Test& test) {
  copies_.reserve(test.programs.size());
  for (const Program& program : test.programs) {
    const uint32_t size = pinned_subgroup_size(program.module, test.settings);
    if (size != program.module.subgroup_size) copies_.emplace_back(program.module).subgroup_size = size;
    modules_.push_back(size != program.module.subgroup_size ? &copies_.back() : &program.module);
  }
}

TrackedRun run_tracked(const Test& test, const Script& script, std::span<const ir::Module* const> modules,
                       const ReferenceOptions& options) {
  interpreter::Tracker tracker(options.rules, options.dialect, initial_buffers(test, script));
  interpreter::LiveShare live_share;
  interpreter::Survey survey(tracker);
  std::vector<interpreter::Footprint> footprints;
  std::vector<interpreter::Observer*> observers{&tracker};
  if (options.observer) observers.insert(observers.begin(), options.observer);
  if (options.surveys) observers.push_back(&survey);
  if (options.measure_live_share) observers.push_back(&live_share);
  std::vector<std::optional<ir::Module>> marked(modules.size());
  for (size_t i = 0; i < modules.size(); ++i) {
    const bool has_spirv = !test.programs[i].spirv.words.empty();
    if (script.uses_program[i]) marked[i] = interpreter::marked_for(options.rules, *modules[i], has_spirv);
  }
  const auto module_of = [&](uint32_t i) -> const ir::Module& { return marked[i] ? *marked[i] : *modules[i]; };
  const ScriptHooks hooks{
      [&](const Dispatch& dispatch, Memory& memory) {
        tracker.begin_dispatch(!test.programs[dispatch.program].spirv.words.empty());
        const RunOptions run_options{test.settings.garbage_seed, options.step_limit};
        Outcome outcome =
            interpreter::run_observed(module_of(dispatch.program), dispatch.launch, memory, run_options, observers);
        for (const auto& [stage, footprint] : survey.end_dispatch(outcome.status == Status::ok)) {
          const bool is_vertex = stage == ir::ShaderStage::vertex && dispatch.launch.draw;
          footprints[is_vertex ? dispatch.launch.draw->vertex_program : dispatch.program].merge(footprint);
        }
        return outcome;
      },
      [&](const WriteBuffer& write) {
        tracker.overwrite(write.buffer, write.offset, static_cast<uint32_t>(write.bytes.size()));
      },
      [&](const CopyBuffer& copy, uint32_t size) { tracker.copy(copy.from, copy.to, size); }, module_of};

  std::vector<Watch> watches = closest_affordable_watches(test);
  std::optional<ScriptRun> attempt;
  do {
    live_share = {};
    footprints.assign(options.surveys ? modules.size() : 0, {});
    attempt.reset();
    attempt = try_script(test, script, race_policy(test), hooks, watches);
    if (!attempt) tracker = interpreter::Tracker(options.rules, options.dialect, initial_buffers(test, script));
  } while (!attempt || tracker.must_start_over());
  ScriptRun& ran = *attempt;

  TrackedRun run{{std::move(ran.outcome), std::move(ran.buffers)}, std::move(ran.failed)};
  run.reference.footprints = std::move(footprints);
  if (ran.warning) run.reference.warnings.push_back(*ran.warning);
  if (run.reference.outcome.status != Status::ok) return run;
  read_expectations(tracker, run);
  if (options.surveys) run.reference.decided_words = count_decided_words(tracker, run.reference);
  if (options.measure_live_share) {
    run.reference.live_share =
        live_share.share([&](uint32_t buffer, uint32_t at) { return tracker.is_checked(buffer, at); });
  }
  return run;
}

Reference run_reference(const Test& test, const ReferenceOptions& options) {
  return run_tracked(test, whole_script(test), ReferenceModules(test).all(), options).reference;
}

void record_expectations(Test& test) {
  std::erase_if(test.commands, [](const Command& command) { return std::holds_alternative<Expect>(command); });
  const Rules rules = test.settings.rules == Rules::opencl ? Rules::opencl : Rules::vulkan;
  Reference reference = run_reference(test, {.rules = rules});
  free_bytes_from_addresses(test, whole_script(test), reference);
  for (uint32_t buffer = 0; buffer < reference.expectations.size(); ++buffer) {
    const interpreter::Expectation& legal = reference.expectations[buffer];
    const std::vector<AddressOf>& addresses = test.buffers[buffer].addresses;
    Expect expect{.buffer = buffer};
    for (uint32_t at = 0; at + 4 <= legal.bytes.size(); at += 4) {
      const auto covers = [&](const AddressOf& address) { return at - address.offset < 8; };
      if (legal.exact_mask(at, 4) != 0xFFFFFFFF || std::any_of(addresses.begin(), addresses.end(), covers)) continue;
      expect.numbers.push_back({at, read_bytes(&legal.bytes[at], 4)});
    }
    if (!expect.numbers.empty() && !is_read_only(test, buffer)) test.commands.emplace_back(std::move(expect));
  }
}

}  // namespace lockstep
