// What Vulkan's robust buffer access promises, and what it leaves open.
#include "interpreter/tracking/tracker.h"

namespace lockstep::interpreter {
namespace {

// A device may round a binding's size up to a multiple of these.
constexpr uint32_t storage_size_grain = 4, uniform_size_grain = 256;
// Without robustBufferAccess2, a load this near to one that is out of bounds may count as out of bounds too.
constexpr uint64_t stray_load_reach = 16;

}  // namespace

void Tracker::lose_buffer(uint32_t buffer) { found_overrun_ |= lost_buffers_.emplace(dispatch_, buffer).second; }

Tag Tracker::stray_load(const Machine& machine, const Step& step, uint32_t lane) {
  const auto& [window, offset, is_cut] = machine.overrun(lane);
  const unsigned size = machine.access_bytes(step);
  if (machine.robustness().buffers == Robustness::Level::safe) {
    for (uint64_t at = offset - stray_load_reach + 1; at != offset + size + stray_load_reach - 1; ++at) {
      if (at < window.size)
        found_overrun_ |= beside_stray_loads_.emplace(workgroup_, lane, window.region, window.offset + at).second;
    }
    return Tag::ambiguous;
  }
  if (offset < align_up(window.size, step.bounds == Bounds::uniform ? uniform_size_grain : storage_size_grain))
    return Tag::ambiguous;
  // A compiler may hand on what the invocation has tried to store there.
  for (unsigned i = 0; i < size; ++i) {
    if (stray_stores_.contains({workgroup_, lane, window.region, window.offset + offset + i})) return Tag::ambiguous;
  }
  return Tag::exact;
}

// False for an access that is as sure as one without robustness.
bool Tracker::is_settled_by_bounds(const Machine& machine, const Step& step, uint32_t lane) {
  const auto& [window, offset, is_cut] = machine.overrun(lane);
  const Location location = machine.location(lane);
  const unsigned size = machine.access_bytes(step);
  const bool loads = step.action == Action::load, is_outside = location.region == Location::nowhere;
  Tag result = Tag::ambiguous;
  if (step.bounds == Bounds::texel) {
    if (!is_outside) return false;
    if (offset == MissedTexel::reads_zero) result = Tag::exact;
  } else if (!is_outside) {
    if (!is_cut && !(loads && beside_stray_loads_.contains({workgroup_, lane, location.region, location.offset})))
      return false;
    if (!loads) store_tag(location, size, Tag::ambiguous);
  } else if (loads) {
    result = stray_load(machine, step, lane);
  } else if (machine.robustness().buffers == Robustness::Level::safe) {
    lose_buffer(window.region);
  } else {
    // Within the rounding of the size, the write may land in the buffer beyond its binding.
    const uint64_t rounded =
        std::min<uint64_t>(align_up(window.size, storage_size_grain), regions_[window.region].size() - window.offset);
    for (uint64_t at = offset; at != offset + size; ++at) {
      stray_stores_.emplace(workgroup_, lane, window.region, window.offset + at);
      if (at < rounded) store_tag({window.region, static_cast<uint32_t>(window.offset + at)}, 1, Tag::ambiguous);
    }
  }
  if (step.dst != Slot::none) set_tag(step.dst, lane, result);
  return true;
}

}  // namespace lockstep::interpreter
