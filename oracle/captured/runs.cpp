#include "oracle/captured/runs.h"

#include <algorithm>

#include "compiler/ir/walk.h"
#include "interpreter/tracking/marking.h"
#include "interpreter/tracking/survey.h"
#include "interpreter/tracking/tracker.h"
#include "oracle/captured/watches.h"
#include "oracle/reference/tracked_run.h"

namespace lockstep {
namespace {

std::vector<uint64_t> addresses_on_device(const capture::Recording& recording) {
  const auto has_address = [](const capture::Region& region) { return region.address != 0; };
  if (recording.unsaved.empty() && std::ranges::none_of(recording.regions, has_address)) return {};
  constexpr uint64_t out_of_the_way = uint64_t{1} << 60;
  std::vector<uint64_t> addresses;
  for (uint32_t i = 0; i < recording.regions.size() + 2; ++i) {  // Shared memory and the constants come last.
    const bool is_known = i < recording.regions.size() && has_address(recording.regions[i]);
    addresses.push_back(is_known ? recording.regions[i].address : out_of_the_way + Memory::address_of(i));
  }
  for (const capture::Descriptor& one : recording.descriptors) {
    if (one.format != 0 && one.region != capture::no_region && !has_address(recording.regions[one.region]))
      addresses[one.region] = Memory::address_of(one.region);
  }
  return addresses;
}

void keep_special_floats(ir::Module& module) {
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const ir::Value id : ir::instrs(fn)) {
      fn[id].imm ^= fn[id].promised_fast_math();
      fn[id].flags |= ir::Flag::preserve;
    }
  }
}

void read_tracker(interpreter::Tracker& tracker, const capture::Recording& recording, CapturedRun& run) {
  for (uint32_t buffer = 0; buffer < run.reference.buffers.size(); ++buffer) {
    const Bytes& bytes = run.reference.buffers[buffer];
    std::vector<bool>&written = run.is_written.emplace_back(), &decided = run.is_decided.emplace_back();
    for (uint32_t at = 0; at < bytes.size() && buffer != recording.push_constants; ++at) {
      if (!tracker.was_written(buffer, at)) continue;
      if (written.empty()) written = decided = std::vector<bool>(bytes.size());
      written[at] = true;
      decided[at] = tracker.is_decided(buffer, at);
      if (!decided[at] && tracker.ledger()->doubt_at(buffer, at, 1, false).doubt == graphics::Doubt::undefined)
        run.undefined_words.insert(run.undefined_words.end(), {buffer, at / 4 * 4});
    }
    run.reference.expectations.push_back(written.empty() ? interpreter::Expectation()
                                                         : tracker.expectation(buffer, bytes));
  }
}

}  // namespace

CapturedRunner::CapturedRunner(CapturedTest& captured, std::function<void()> on_progress)
    : captured_(captured),
      test_(captured.test),
      on_progress_(std::move(on_progress)),
      addresses_(addresses_on_device(captured.recording)) {
  std::vector<bool> is_written;
  for (const Bytes& result : captured.results) is_written.push_back(!result.empty());
  watches_ = cheapest_watches(is_written);
  // The run goes on past a texel outside its image, and `AccessWatch` says if the program had no right to that.
  const auto is_image = [](const capture::Descriptor& one) { return one.format != 0; };
  if (std::ranges::any_of(captured.recording.descriptors, is_image))
    test_.settings.compile.robustness.enable("robustImageAccess");
}

void CapturedRunner::choose(const WorkgroupIndices& workgroups) {
  const Workgroup &first = captured_.recording.first_group, &counts = captured_.recording.groups;
  std::vector<Workgroup>& chosen = std::get<Dispatch>(test_.commands[0]).launch.only_groups;
  chosen.clear();
  for (const uint64_t index : workgroups) chosen.push_back(workgroup_at(index, first, counts));
  for (uint64_t index = 0; workgroups.empty() && first != Workgroup{} && index < count_workgroups(counts); ++index)
    chosen.push_back(workgroup_at(index, first, counts));
}

RunOptions CapturedRunner::options_for(uint64_t most_cost) const { return {.step_limit = most_cost / lanes_of(test_)}; }

void CapturedRunner::finish(CapturedRun& run, ScriptRun ran) const {
  run.cost = ran.outcome.steps * lanes_of(test_);
  run.reference.outcome = std::move(ran.outcome);
  run.reference.buffers = std::move(ran.buffers);
  if (ran.warning) run.reference.warnings.push_back(*ran.warning);
}

CapturedRun CapturedRunner::plain(WorkgroupIndices workgroups, uint64_t most_cost, RacePolicy races,
                                  const std::vector<WordPlace>& asked_about) {
  choose(workgroups);
  CapturedRun run{std::move(workgroups)};
  const ReferenceModules modules(test_);
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    GapWatch gaps(captured_.recording, on_progress_);
    AccessWatch accesses(run, captured_.recording, asked_about);
    return interpreter::run_observed(modules(0), command.launch, memory, options_for(most_cost),
                                     std::array<interpreter::Observer*, 2>{&gaps, &accesses});
  };
  finish(run, run_script(test_, whole_script(test_), races, {.dispatch = dispatch, .addresses = addresses_}, watches_));
  return run;
}

CapturedRun CapturedRunner::tracked(WorkgroupIndices workgroups, uint64_t most_cost, Rules rules,
                                    graphics::Doubt stray_reads) {
  choose(workgroups);
  CapturedRun run{std::move(workgroups)};
  const Script script = whole_script(test_);
  const ReferenceModules modules(test_);
  ir::Module module = interpreter::marked_for(Rules::vulkan, modules(0), true).value_or(modules(0));
  if (rules == Rules::ieee) keep_special_floats(module);
  const Dialect dialect{.negative_remainders = std::ranges::count(captured_.recording.features, "maintenance8") != 0};
  interpreter::Tracker tracker(rules, dialect, initial_buffers(test_, script));
  tracker.forgive_arithmetic();
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    tracker.begin_dispatch(true);
    GapWatch gaps(captured_.recording, on_progress_);
    AccessWatch accesses(run, captured_.recording, *tracker.ledger(), stray_reads);
    interpreter::Survey survey(tracker);
    Outcome outcome =
        interpreter::run_observed(module, command.launch, memory, options_for(most_cost),
                                  std::array<interpreter::Observer*, 4>{&gaps, &tracker, &accesses, &survey});
    run.reference.footprints.assign(1, {});
    for (const auto& [stage, footprint] : survey.end_dispatch(outcome.status == Status::ok))
      run.reference.footprints[0].merge(footprint);
    return outcome;
  };
  do {
    finish(run, run_script(test_, script, RacePolicy::ignore, {.dispatch = dispatch, .addresses = addresses_}));
  } while (tracker.must_start_over());
  run.undefined_arithmetic = tracker.first_forgiven();
  if (run.status() == Status::ok) read_tracker(tracker, captured_.recording, run);
  return run;
}

}  // namespace lockstep
