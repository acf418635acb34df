#include "interpreter/tracking/fence_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/graphics/image.h"

namespace lockstep::interpreter {
using spirv::Reach;

namespace {

bool is_atomic(const Step& step) { return step.action == Action::atomic || (step.flags & ir::Flag::atomic) != 0; }

}  // namespace

void FenceWatch::begin_workgroup(const Machine& machine) {
  for (std::vector<Fences>& kind : fences_) kind.assign(machine.invocations(), {});
  cells_.clear();
  last_barrier_ = 0;
  ++workgroup_;
  subgroup_size_ = machine.code().subgroup_size();
  for (const Step& step : machine.code().steps) {
    if (is_access(step)) granule_ = std::min(granule_, machine.access_bytes(step));
  }
}

void FenceWatch::after(const Machine& machine, const Step& step) {
  ++now_;
  if (step.action == Action::barrier) synchronize(machine, step);
  if (is_access(step)) access(machine, step);
  if (step.action == Action::image && (step.op == ir::Op::image_load || step.op == ir::Op::image_store))
    access_texels(machine, step);
}

spirv::Ordering FenceWatch::ordering_of(const Machine& machine, const Step& step) const {
  if (!orderings_) return {};
  const spirv::Ordering ordering = orderings_(machine.code().origins[machine.index_of_step(step)]);
  // The semantics of an atomic are fences of their own.
  return is_access(step) && is_atomic(step) ? spirv::Ordering{.reach = ordering.reach} : ordering;
}

Reach FenceWatch::reach_between(uint32_t lane, uint32_t other) const {
  return lane / subgroup_size_ == other / subgroup_size_ ? Reach::subgroup : Reach::workgroup;
}

void FenceWatch::synchronize(const Machine& machine, const Step& step) {
  const spirv::Ordering ordering = ordering_of(machine, step);
  const bool waits = step.op != ir::Op::memory_barrier;
  if (waits) last_barrier_ = now_;
  for (const bool is_shared : {false, true}) {
    for (const Reach reach : {Reach::subgroup, Reach::workgroup}) {
      const bool covers = ordering.reach >= reach &&
                          (step.offset & (is_shared ? ir::MemoryKinds::shared : ir::MemoryKinds::buffers)) != 0;
      const bool meets = step.op == ir::Op::barrier || (waits && reach == Reach::subgroup);
      for (const uint32_t lane : machine.active()) {
        Fences& own = fences_[fences_for(is_shared, reach)][lane];
        if (covers && ordering.releases) own.released = now_;
        if (covers && ordering.releases && ordering.makes_available) own.made_available = now_;
        if (covers && ordering.acquires) own.acquired = now_;
        if (covers && ordering.acquires && ordering.makes_visible) own.made_visible = now_;
        if (meets) own.offers.push_back({now_, own.released, own.made_available});
        if (waits && barriers_acquire_) own.acquired = now_;
        if (waits && !orderings_) own.made_visible = now_;
      }
    }
  }
}

const char* FenceWatch::what_is_missing(const Event& earlier, const Event& later, bool is_shared) const {
  // With no barrier between them, the two are the race detector's.
  if (earlier.time == 0 || earlier.time > last_barrier_ || earlier.lane == later.lane) return nullptr;
  if (earlier.ordering.is_initial) return nullptr;
  if (!earlier.ordering.is_non_private || !later.ordering.is_non_private) return "one of them lacks NonPrivatePointer";
  const Reach needed = reach_between(earlier.lane, later.lane);
  const std::vector<Offer>& offers = fences_[fences_for(is_shared, needed)][earlier.lane].offers;
  const Fences& taker = fences_[fences_for(is_shared, needed)][later.lane];
  const auto first_barrier = [&](uint64_t Offer::* fence) -> std::optional<uint64_t> {
    const auto is_too_early = [&](const Offer& offer) { return offer.*fence < earlier.time; };
    const auto found = std::partition_point(offers.begin(), offers.end(), is_too_early);
    return found == offers.end() ? std::nullopt : std::optional(found->barrier);
  };
  std::optional<uint64_t> barrier = first_barrier(&Offer::released);
  if (!barrier) return "that invocation has no fence between its access and the barrier, or its scope is too narrow";
  const bool is_available = earlier.ordering.makes_available && earlier.ordering.reach >= needed;
  if (earlier.writes && !is_available) barrier = first_barrier(&Offer::made_available);
  if (!barrier) return "nothing makes that write available";
  if (taker.acquired < *barrier) return "this invocation has no acquire between the barrier and its access";
  const bool is_visible = later.ordering.makes_visible && later.ordering.reach >= needed;
  const bool sees = !earlier.writes || later.writes || is_visible || taker.made_visible >= *barrier;
  return sees ? nullptr : "nothing makes that write visible";
}

// Two workgroups have nothing but their atomics' scope to order them.
void FenceWatch::require_scope_for_dispatch(const Machine& machine, const Step& step, uint64_t location,
                                            const Event& event) {
  AtomicHistory& history = atomics_.try_emplace(location, AtomicHistory{workgroup_}).first->second;
  history.writes |= event.writes;
  history.is_narrow |= event.ordering.reach < Reach::dispatch;
  if (history.first_workgroup != workgroup_ && history.writes && history.is_narrow) {
    machine.stop(Status::undefined, step, event.lane,
                 "races with an atomic of another workgroup: the scope of one of them does not include the other");
  }
}

void FenceWatch::note(const Machine& machine, const Step& step, Cell& cell, const Event& event, bool is_shared) {
  const auto require_order = [&](const Event& earlier) {
    if (!earlier.writes && !event.writes) return;
    const char* missing = what_is_missing(earlier, event, is_shared);
    if (is_atomic(step) && earlier.time > last_barrier_ && earlier.lane != event.lane &&
        is_atomic(machine.code().steps[earlier.step]))
      missing = "the scope of one of them does not include the other";
    if (!missing) return;
    machine.stop(
        Status::undefined, step, event.lane,
        fmt::format("races with invocation {}, which {} the same {} at {}: {}", earlier.lane,
                    earlier.writes ? "wrote" : "read", is_shared ? "shared memory" : "part of a buffer or an image",
                    machine.describe(earlier.step), missing));
  };
  const bool is_plain_write = event.writes && !is_atomic(step);
  if (is_plain_write && cell.write.time != 0 && cell.atomics.empty() && cell.write.value == event.value) {
    cell.write = event;  // As for the race detector, a write that changes nothing harms nobody.
    return;
  }
  require_order(cell.write);
  if (event.writes) {
    for (const auto& [lane, read] : cell.reads) require_order(read);
  }
  if (is_atomic(step)) {
    has_narrow_atomics_ |= event.ordering.reach < Reach::workgroup;
    for (auto other = cell.atomics.begin(); has_narrow_atomics_ && other != cell.atomics.end(); ++other) {
      if (std::min(other->second.ordering.reach, event.ordering.reach) < reach_between(other->first, event.lane))
        require_order(other->second);
    }
    const bool wrote = cell.atomics[event.lane].writes;
    if (event.writes || !wrote) cell.atomics[event.lane] = event;
    return;
  }
  for (const auto& [lane, atomic] : cell.atomics) require_order(atomic);
  if (is_plain_write) {
    cell = {event};
  } else {
    cell.reads[event.lane] = event;
  }
}

void FenceWatch::access(const Machine& machine, const Step& step) {
  const uint32_t shared = machine.memory().shared_region();
  Event event{now_, 0, machine.index_of_step(step), step.action != Action::load, ordering_of(machine, step)};
  for (const uint32_t lane : machine.active()) {
    const auto [region, offset] = machine.location(lane);
    if (region > shared) continue;
    event.lane = lane;
    if (orderings_ && is_atomic(step) && region != shared)
      require_scope_for_dispatch(machine, step, uint64_t{region} << 32 | offset, event);
    const uint64_t value = step.action == Action::store ? machine.get(step.src[1], lane) : 0;
    for (uint32_t i = 0; i < machine.access_bytes(step); i += granule_) {
      event.value = value >> 8 * i & low_mask(8 * granule_);
      note(machine, step, cells_[uint64_t{region} << 32 | (offset + i)], event, region == shared);
    }
  }
}

// A texel's first byte stands for all of it.
void FenceWatch::access_texels(const Machine& machine, const Step& step) {
  const ImageAccess& access = machine.code().image_accesses[step.offset];
  Event event{now_, 0, machine.index_of_step(step), step.op == ir::Op::image_store, ordering_of(machine, step), now_};
  for (const uint32_t lane : machine.active()) {
    const uint64_t area = AreaPointer::area_of(machine.get(access.image, lane));
    if (area >= machine.code().areas.size()) return;  // Lowered code.
    const Binding& binding = *machine.code().areas[area].binding;
    const graphics::View& view = binding.view;
    const graphics::Extent size = graphics::level_size(view, view.base_level);
    uint64_t texel = 0;
    for (size_t axis = std::max<size_t>(view.dimensions, 1) + view.has_slices(); axis-- > 0;)
      texel = texel * size[axis] + machine.get(access.coordinate[axis], lane);
    const uint64_t offset =
        binding.offset + graphics::level_offset(view, view.base_level) + texel * graphics::format_of(view.format).bytes;
    if (offset >= machine.memory().whole(binding.buffer).size) continue;
    event.lane = lane;
    note(machine, step, cells_[uint64_t{binding.buffer} << 32 | offset], event, false);
  }
}

}  // namespace lockstep::interpreter
