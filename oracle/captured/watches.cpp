#include "oracle/captured/watches.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/graphics/formats.h"

namespace lockstep {

using interpreter::Action;
using interpreter::Location;
using interpreter::Machine;
using interpreter::Slot;
using interpreter::Step;

GapWatch::GapWatch(const capture::Recording& recording, const std::function<void()>& on_progress)
    : recording_(recording), on_progress_(on_progress), gaps_(recording.unsaved) {
  // An atomic finds its texel by the usual address, and a buffer can have only one.
  for (const capture::Descriptor& one : recording.descriptors) {
    if (one.format != 0 && one.region != capture::no_region && recording.regions[one.region].address != 0)
      gaps_.push_back({Memory::address_of(one.region), recording.regions[one.region].size});
  }
}

void GapWatch::begin_workgroup(const Machine& machine) {
  has_gaps_ = !gaps_.empty() || std::ranges::any_of(machine.code().areas, &interpreter::Area::unbound);
}

void GapWatch::before(const Machine& machine, const Step& step) {
  constexpr uint32_t steps_between_reports = 1 << 12;
  if (++steps_ % steps_between_reports == 0 && on_progress_) on_progress_();
  if (!has_gaps_) return;
  if (is_access(step) || step.action == Action::array_length) require_known(machine, step, step.src[0]);
  if (step.action != Action::image) return;
  const interpreter::ImageAccess& access = machine.code().image_accesses[step.offset];
  require_known(machine, step, access.image);
  if (access.sampler != Slot::none) require_known(machine, step, access.sampler);
}

void GapWatch::require_known(const Machine& machine, const Step& step, Slot pointers) const {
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

std::string GapWatch::words_for(const ir::Resource& resource) const {
  const auto found = std::ranges::find_if(recording_.descriptors, [&](const capture::Descriptor& one) {
    return one.set == resource.set && one.binding == resource.binding && !one.missing.empty();
  });
  return fmt::format("{} in set {} binding {}",
                     found == recording_.descriptors.end() ? "a descriptor that was never written" : found->missing,
                     resource.set, resource.binding);
}

AccessWatch::AccessWatch(CapturedRun& run, const capture::Recording& recording,
                         const std::vector<WordPlace>& asked_about)
    : run_(run), recording_(recording), asked_about_(asked_about.begin(), asked_about.end()) {}

AccessWatch::AccessWatch(CapturedRun& run, const capture::Recording& recording, interpreter::SlotLedger& tracker,
                         graphics::Doubt stray_reads)
    : run_(run), recording_(recording), tracker_(&tracker), stray_reads_(stray_reads) {
  for (const uint32_t offset : recording.unpushed)
    tracker.note(recording.push_constants, offset, 4, false, {0, graphics::Doubt::undefined});
}

void AccessWatch::begin_workgroup(const Machine& machine) {
  workgroup_ = 0;
  for (size_t axis = 3; axis-- > 0;)
    workgroup_ = workgroup_ * recording_.groups[axis] + machine.workgroup()[axis] - recording_.first_group[axis];
}

void AccessWatch::after(const Machine& machine, const Step& step) {
  if (is_access(step)) access(machine, step);
  if (!interpreter::names_texel(step)) return;
  for (const uint32_t lane : machine.active()) texel(machine, step, lane);
}

void AccessWatch::access(const Machine& machine, const Step& step) {
  const bool is_atomic = step.action == Action::atomic || (step.flags & ir::Flag::atomic) != 0;
  const bool writes = step.action != Action::load;
  const bool may_stray =
      writes && step.bounds != interpreter::Bounds::unchecked && robustness_.buffers == Robustness::Level::safe;
  run_.used_an_atomic |= is_atomic && step.dst != Slot::none;
  if (!is_atomic && !may_stray && (!writes || asked_about_.empty())) return;
  const unsigned size = machine.access_bytes(step);
  for (const uint32_t lane : machine.active()) {
    const auto [region, offset] = machine.location(lane);
    run_.has_stray_store |= may_stray && (region == Location::nowhere || machine.overrun(lane).is_cut);
    if (region >= machine.memory().shared_region()) continue;
    if (writes) note_writer({region, offset}, size);
    if (!is_atomic || run_.workgroups.empty()) continue;
    for (uint32_t word = offset / 4 * 4; word < offset + size; word += 4) run_.updated.insert({region, word});
    constexpr graphics::Known unknown{0, graphics::Doubt::unknown};
    if (tracker_ && writes) tracker_->note(region, offset, size, false, unknown);
    if (tracker_ && step.dst != Slot::none) tracker_->note_slot(step.dst, lane, unknown);
  }
}

void AccessWatch::texel(const Machine& machine, const Step& step, uint32_t lane) {
  const interpreter::ImageAccess& access = machine.code().image_accesses[step.offset];
  const Binding* image = machine.code().binding_at(machine.get(access.image, lane));
  if (!image) return;
  const bool writes = step.op == ir::Op::image_store || step.op == ir::Op::image_atomic;
  if (const Location place = machine.location(lane); place.region != Location::nowhere) {
    if (writes) note_writer(place, graphics::format_of(image->view.format).bytes);
    return;
  }
  const bool is_buffer = image->view.dimensions == 0;
  if ((is_buffer ? robustness_.buffers : robustness_.images) != Robustness::Level::none) return;
  std::optional<StrayTexel>& first = writes ? run_.stray_texel_write : run_.stray_texel_read;
  if (!first) {
    first = {fmt::format("out of bounds: invocation {} {} outside {}, at {}", lane, writes ? "writes" : "reads",
                         is_buffer ? "a texel buffer" : "an image", machine.describe(machine.index_of_step(step))),
             workgroup_};
  }
  for (const Slot result : access.data) {
    if (tracker_ && !writes && result != Slot::none) tracker_->note_slot(result, lane, {0, stray_reads_});
  }
}

void AccessWatch::note_writer(Location place, unsigned size) {
  for (WordPlace word{place.region, place.offset / 4 * 4}; word.offset < place.offset + size; word.offset += 4) {
    if (asked_about_.contains(word)) run_.writers[word] = workgroup_;
  }
}

}  // namespace lockstep
