// The probe's part in buffers, variables and images.
#include <algorithm>

#include "compiler/ir/floats.h"
#include "interpreter/graphics/formats.h"
#include "oracle/formats/inputs/probe.h"

namespace lockstep::inputs {

using interpreter::Action;
using interpreter::AreaPointer;
using interpreter::Location;
using interpreter::Slot;
using ir::Op;

void Probe::note_reach(const Machine& machine, const Step& step) {
  const interpreter::Code& code = machine.code();
  const unsigned size = machine.access_bytes(step);
  const bool is_fixed = code.slots[step.src[0]].start == interpreter::SlotData::Start::constant;
  for (const uint32_t lane : is_fixed ? machine.active().first(1) : machine.active()) {
    const uint64_t pointer = machine.get(step.src[0], lane) + step.offset;
    const uint64_t area = AreaPointer::area_of(step.offset >= AreaPointer::tag ? step.offset : pointer);
    Memory::Place place;
    if (area < code.areas.size()) {
      if (!code.areas[area].binding) return;
      place = {code.areas[area].window, pointer - AreaPointer::to(static_cast<uint32_t>(area))};
    } else if (step.bounds == interpreter::Bounds::unchecked) {
      is_locating_ = true;
      place = machine.memory().locate(pointer, {lane, machine.index_of_step(step)});
      is_locating_ = false;
    } else {
      return;
    }
    const uint64_t end = std::min<uint64_t>(place.offset, ~0U) + size;
    is_overrun_ |= end > place.window.size;
    if (place.window.region >= evidence_.reach.size()) return;
    Reach& reach = evidence_.reach[place.window.region];
    reach.bytes = std::max(reach.bytes, end);
    reach.falls_short |= end > place.window.size;
  }
}

void Probe::access(const Machine& machine, const Step& step, StepState& state) {
  const auto [region, offset] = machine.location(machine.active().front());
  if (region == Location::nowhere) return;
  const bool is_private = region == Location::frames, is_buffer = region < test_.buffers.size();
  Knobs& held = is_private ? frame_words_[offset % machine.code().frame_bytes / 4] : regions_[region];
  if (step.dst != Slot::none) slots_[step.dst] = is_buffer ? held | load_from_buffer(machine, step, state) : held;
  if (step.action == Action::load) return;
  // Its result is undecided if another invocation has the same address.
  if (step.dst != Slot::none) slots_[step.dst] |= slots_[step.src[0]];
  held = is_private ? slots_[step.src[1]] : held | slots_[step.src[1]];
  if (is_private) return;
  state.stores += static_cast<uint32_t>(machine.active().size());
  evidence_.addresses |= slots_[step.src[0]];
}

Knobs Probe::load_from_buffer(const Machine& machine, const Step& step, StepState& state) {
  constexpr uint32_t words_of_a_load = 2;  // So that a loop over an array does not make each element a knob.
  const auto lanes = machine.active();
  const Location first = machine.location(lanes.front()), last = machine.location(lanes.back());
  const Place place{first.region, first.offset};
  const unsigned bits = 8 * machine.access_bytes(step);
  const Number number{step.is_float ? ir::float_type(bits) : ir::int_type(bits), machine.get(step.dst, lanes.front())};
  const bool is_fixed = machine.code().slots[step.src[0]].start == interpreter::SlotData::Start::constant;
  const bool is_uniform = first.region == last.region && first.offset == last.offset;
  if (!is_free(place)) return {};
  if (!is_fixed)
    set(state.sights, Sight::negative, ((number.bits | machine.get(step.dst, lanes.back())) & sign_bit(bits)) != 0);
  Knobs sources;
  if (is_uniform && (state.visits <= words_of_a_load || known_knobs_.contains({Knob::Kind::word, place})))
    sources = knob({Knob::Kind::word, place, number, state.site.instruction, is_fixed});
  if (!is_fixed || sources.none()) sources |= knob({Knob::Kind::contents, {place.buffer}, number});
  return sources;
}

// Neither an address, nor a parameter that the user has given.
bool Probe::is_free(Place place) const {
  const auto is_address = [&](const AddressOf& address) { return place.offset - address.offset < 8; };
  if (std::ranges::any_of(test_.buffers[place.buffer].addresses, is_address)) return false;
  return std::ranges::none_of(subject_.given(), [&](const GivenNumber& given) {
    const Binding* binding = std::get<Dispatch>(test_.commands[0]).launch.find(given.resource);
    return binding && binding->buffer == place.buffer && place.offset - given.offset < given.size;
  });
}

void Probe::array_length(const Machine& machine, const Step& step) {
  const uint32_t lane = machine.active().front();
  const Binding* binding = machine.code().binding_at(machine.get(step.src[0], lane));
  if (!binding) return;
  for (const uint32_t each : machine.active()) {
    if (const Binding* other = machine.code().binding_at(machine.get(step.src[0], each)))
      evidence_.reach[other->buffer].is_measured = true;
  }
  slots_[step.dst] = knob({Knob::Kind::length, {binding->buffer}, {ir::u32, machine.get(step.dst, lane)}});
}

void Probe::note_texels(const Machine& machine, const Step& step) {
  const interpreter::ImageAccess& access = machine.code().image_accesses[step.offset];
  for (const uint32_t lane : machine.active()) {
    const Binding* image = machine.code().binding_at(machine.get(access.image, lane));
    if (!image) continue;
    Reach& reach = evidence_.reach[image->buffer];
    if (access.reference != Slot::none) {
      reach.compares = true;
      if (const Binding* sampler = machine.code().binding_at(machine.get(access.sampler, lane)))
        evidence_.reach[sampler->buffer].compares = true;
    }
    const graphics::View& view = image->view;
    const bool names_level = (step.op == Op::fetch || step.op == Op::image_size) && access.level != Slot::none;
    uint64_t level = names_level ? machine.get(access.level, lane) : 0;
    if (level >= (view.dimensions == 3 ? max_levels / 2 : max_levels) || view.dimensions == 0) level = 0;
    reach.levels = std::max(reach.levels, static_cast<uint8_t>(level + 1));
    for (unsigned axis = 0; names_texel(step) && axis < std::min(access.dimensions, 3U); ++axis) {
      const uint64_t given = machine.get(access.coordinate[axis], lane);
      const uint64_t at = axis < view.dimensions ? ((given + 1) << level) - 1 : given;  // Within the first level.
      const uint64_t size = view.dimensions == 0
                                ? test_.buffers[image->buffer].bytes.size() / graphics::format_of(view.format).bytes
                            : axis < view.dimensions ? view.size[axis]
                                                     : view.slices();
      if (at < size) continue;
      is_overrun_ = true;
      evidence_.leaves_image |= view.dimensions != 0;
      if (at >= max_texels) continue;
      reach.texels[axis] = std::max(reach.texels[axis], static_cast<uint32_t>(at) + 1);
      reach.falls_short = true;
    }
  }
}

void Probe::image(const Machine& machine, const Step& step, StepState& state) {
  const interpreter::ImageAccess& access = machine.code().image_accesses[step.offset];
  const uint32_t lane = machine.active().back();
  if (step.op == Op::image_store) {
    state.stores += static_cast<uint32_t>(machine.active().size());
    evidence_.addresses |= slots_[access.coordinate[0]] | slots_[access.coordinate[1]] | slots_[access.coordinate[2]];
    // A normalized format hides all that lies outside this range.
    const double red = ir::to_double(machine.get(access.data[0], lane), 32);
    return set(state.sights, Sight::effect, red > 0 && red < 1);
  }
  Knobs sources = slots_[access.coordinate[0]] | slots_[access.coordinate[1]];
  const Binding* binding = machine.code().binding_at(machine.get(access.image, lane));
  if (step.op == Op::image_atomic) slots_[step.dst] = sources;
  if (binding && step.op != Op::image_size) sources |= knob({Knob::Kind::contents, {binding->buffer}});
  for (const Slot result : access.data) {
    if (result != Slot::none) slots_[result] = sources;
  }
}

}  // namespace lockstep::inputs
