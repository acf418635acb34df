#include "oracle/captured/runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/walk.h"
#include "interpreter/tracking/marking.h"
#include "interpreter/tracking/survey.h"
#include "interpreter/tracking/tracker.h"
#include "oracle/reference/tracked_run.h"

namespace lockstep {
namespace {

using interpreter::Action;
using interpreter::Machine;
using interpreter::Step;

// Stops a run that comes to something which the capture lacks, since that is no fault of the shader's.
class GapWatch final : public interpreter::Observer {
 public:
  GapWatch(const capture::Recording& recording, const std::function<void()>& on_progress)
      : recording_(recording), on_progress_(on_progress), gaps_(recording.unsaved) {
    // An atomic finds its texel by the usual address, and a buffer can have only one.
    for (const capture::Descriptor& one : recording.descriptors) {
      if (one.format != 0 && one.region != capture::no_region && recording.regions[one.region].address != 0)
        gaps_.push_back({Memory::address_of(one.region), recording.regions[one.region].size});
    }
  }

  void begin_workgroup(const Machine& machine) override {
    has_gaps_ = !gaps_.empty() || std::ranges::any_of(machine.code().areas, &interpreter::Area::unbound);
  }

  void before(const Machine& machine, const Step& step) override {
    constexpr uint32_t steps_between_reports = 1 << 12;
    if (++steps_ % steps_between_reports == 0 && on_progress_) on_progress_();
    if (!has_gaps_) return;
    if (is_access(step)) require_known(machine, step, step.src[0]);
    if (step.action == Action::array_length) require_known(machine, step, step.src[0]);
    if (step.action != Action::image) return;
    const interpreter::ImageAccess& access = machine.code().image_accesses[step.offset];
    require_known(machine, step, access.image);
    if (access.sampler != interpreter::Slot::none) require_known(machine, step, access.sampler);
  }

  void after(const Machine& /*machine*/, const Step& /*step*/) override {}

 private:
  void require_known(const Machine& machine, const Step& step, interpreter::Slot pointers) const {
    const auto& areas = machine.code().areas;
    for (const uint32_t lane : machine.active()) {
      const uint64_t pointer = machine.get(pointers, lane), area = interpreter::AreaPointer::area_of(pointer);
      if (area < areas.size() && areas[area].unbound)
        machine.stop(Status::unsupported, step, lane, "uses " + words_for(*areas[area].unbound));
      const auto holds = [&](const auto& range) { return range.address != 0 && pointer - range.address < range.size; };
      if (area >= areas.size() && std::ranges::none_of(recording_.regions, holds) && std::ranges::any_of(gaps_, holds))
        machine.stop(Status::unsupported, step, lane, "uses an address in a buffer that was not saved");
    }
  }

  std::string words_for(const ir::Resource& resource) const {
    const auto found = std::ranges::find_if(recording_.descriptors, [&](const capture::Descriptor& one) {
      return one.set == resource.set && one.binding == resource.binding && !one.missing.empty();
    });
    return fmt::format("{} in set {} binding {}",
                       found == recording_.descriptors.end() ? "a descriptor that was never written" : found->missing,
                       resource.set, resource.binding);
  }

  const capture::Recording& recording_;
  const std::function<void()>& on_progress_;
  std::vector<capture::AddressRange> gaps_;
  uint32_t steps_ = 0;
  bool has_gaps_ = false;
};

// Notes in a `CapturedRun` what its stores and atomics do. Among the observers, it comes after the tracker.
class StoreWatch final : public interpreter::Observer {
 public:
  StoreWatch(CapturedRun& run, const CapturedTest& captured, Memory& memory, const std::vector<WordPlace>& asked_about,
             interpreter::SlotLedger* tracker)
      : run_(run), recording_(captured.recording), memory_(memory), tracker_(tracker) {
    for (const WordPlace& place : asked_about) asked_about_[place] = word_at(place);
    for (const uint32_t offset : recording_.unpushed) {
      if (tracker) tracker->note(recording_.push_constants, offset, 4, false, {0, graphics::Doubt::undefined});
    }
  }

  void begin_workgroup(const Machine& machine) override {
    workgroup_ = 0;
    for (size_t axis = 3; axis-- > 0;)
      workgroup_ = workgroup_ * recording_.groups[axis] + machine.workgroup()[axis] - recording_.first_group[axis];
  }

  void before(const Machine& /*machine*/, const Step& /*step*/) override {}

  void after(const Machine& machine, const Step& step) override {
    if (step.action == Action::image && step.op == ir::Op::image_store) note_changed_texels();
    if (!is_access(step)) return;
    const bool is_atomic = step.action == Action::atomic || (step.flags & ir::Flag::atomic) != 0;
    const bool writes = step.action != Action::load;
    const bool may_stray = writes && step.bounds != interpreter::Bounds::unchecked &&
                           machine.robustness().buffers == Robustness::Level::safe;
    run_.used_an_atomic |= is_atomic && step.dst != interpreter::Slot::none;
    if (!is_atomic && !may_stray && (!writes || asked_about_.empty())) return;
    for (const uint32_t lane : machine.active()) {
      const auto [region, offset] = machine.location(lane);
      run_.has_stray_store |= may_stray && (region == interpreter::Location::nowhere || machine.overrun(lane).is_cut);
      if (region >= memory_.shared_region()) continue;
      const unsigned size = machine.access_bytes(step);
      const bool is_open = is_atomic && !run_.workgroups.empty();
      for (WordPlace place{region, offset / 4 * 4}; place.offset < offset + size; place.offset += 4) {
        if (writes && asked_about_.contains(place)) run_.writers[place] = workgroup_;
        if (is_open) run_.updated.insert(place);
      }
      if (!is_open || !tracker_) continue;
      constexpr graphics::Known unknown{0, graphics::Doubt::unknown};
      if (writes) tracker_->note(region, offset, size, false, unknown);
      if (step.dst != interpreter::Slot::none) tracker_->note_slot(step.dst, lane, unknown);
    }
  }

 private:
  uint64_t word_at(const WordPlace& place) const {
    const Bytes& bytes = memory_.buffer(place.buffer);
    return read_bytes(&bytes[place.offset], static_cast<unsigned>(std::min<size_t>(4, bytes.size() - place.offset)));
  }

  // The machine does not say where a texel lies.
  void note_changed_texels() {
    for (auto& [place, value] : asked_about_) {
      if (std::exchange(value, word_at(place)) != word_at(place)) run_.writers[place] = workgroup_;
    }
  }

  CapturedRun& run_;
  const capture::Recording& recording_;
  Memory& memory_;
  interpreter::SlotLedger* tracker_;
  std::map<WordPlace, uint64_t> asked_about_;  // With their values.
  uint64_t workgroup_ = 0;
};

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
      if (!decided[at] && !run.first_undefined &&
          tracker.ledger()->doubt_at(buffer, at, 1, false).doubt == graphics::Doubt::undefined)
        run.first_undefined = {buffer, at / 4 * 4};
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
    StoreWatch stores(run, captured_, memory, asked_about, nullptr);
    return interpreter::run_observed(modules(0), command.launch, memory, options_for(most_cost),
                                     std::array<interpreter::Observer*, 2>{&gaps, &stores});
  };
  finish(run, run_script(test_, whole_script(test_), races, {.dispatch = dispatch, .addresses = addresses_}, watches_));
  return run;
}

CapturedRun CapturedRunner::tracked(WorkgroupIndices workgroups, uint64_t most_cost, Rules rules) {
  choose(workgroups);
  CapturedRun run{std::move(workgroups)};
  const Script script = whole_script(test_);
  const ReferenceModules modules(test_);
  ir::Module module = interpreter::marked_for(rules, modules(0), true).value_or(modules(0));
  if (rules == Rules::ieee) keep_special_floats(module);
  const Dialect dialect{.negative_remainders = std::ranges::count(captured_.recording.features, "maintenance8") != 0};
  interpreter::Tracker tracker(rules, dialect, initial_buffers(test_, script));
  tracker.forgive_arithmetic();
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    tracker.begin_dispatch(true);
    GapWatch gaps(captured_.recording, on_progress_);
    StoreWatch stores(run, captured_, memory, {}, tracker.ledger());
    interpreter::Survey survey(tracker);
    Outcome outcome =
        interpreter::run_observed(module, command.launch, memory, options_for(most_cost),
                                  std::array<interpreter::Observer*, 4>{&gaps, &tracker, &stores, &survey});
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
