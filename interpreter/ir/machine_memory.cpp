// The machine's addresses and memory accesses.
#include <fmt/core.h>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

unsigned Machine::access_bytes(const Step& step) const {
  const unsigned bits = code_.slots[step.action == Action::load ? step.dst : step.src[1]].bits;
  return bits == 1 ? 4 : bits / 8;
}

void Machine::address(const Step& step) {
  const unsigned index_bits = code_.slots[step.src[1]].bits;
  for (const uint32_t lane : active()) {
    const int64_t index = sign_extend(get(step.src[1], lane), index_bits);
    if (step.limit != 0 && static_cast<uint64_t>(index) >= step.limit) {
      stop(Status::undefined, step, lane, fmt::format("uses index {} of {} elements", index, step.limit));
    }
    set(step.dst, lane, get(step.src[0], lane) + static_cast<uint64_t>(index) * step.offset);
  }
}

void Machine::array_length(const Step& step) {
  for (const uint32_t lane : active()) {
    const uint64_t pointer = get(step.src[0], lane), area = AreaPointer::area_of(pointer);
    if (area >= code_.areas.size()) stop(Status::undefined, step, lane, "asks for the length of no bound array");
    const uint64_t start = pointer - AreaPointer::to(static_cast<uint32_t>(area)), size = code_.areas[area].window.size;
    set(step.dst, lane, start < size && step.offset != 0 ? (size - start) / step.offset : 0);
  }
}

inline Machine::Target Machine::resolve(const Step& step, uint32_t lane, uint64_t pointer, unsigned size) {
  // A lowered access names its area in the step, so that no offset can carry it into another.
  const uint64_t index = AreaPointer::area_of(step.offset >= AreaPointer::tag ? step.offset : pointer);
  if (index >= code_.areas.size()) {
    const Memory::Place place = memory_.locate(pointer, {lane, index_of_step(step)});
    return {false, place.window, place.offset};
  }
  const Area& area = code_.areas[index];
  const uint64_t offset = pointer - AreaPointer::to(static_cast<uint32_t>(index));
  if (area.unbound) {
    stop(Status::undefined, step, lane,
         *area.unbound == ir::push_constants
             ? "reads push constants, but there are none"
             : fmt::format("uses set {} binding {}, where nothing is bound", area.unbound->set, area.unbound->binding));
  }
  if (area.is_private && (offset > area.window.size || area.window.size - offset < size)) {
    stop(Status::undefined, step, lane,
         fmt::format("goes out of bounds: {} bytes at offset {} of {} private bytes", size,
                     static_cast<int64_t>(offset), area.window.size));
  }
  return {area.is_private, area.window, offset};
}

inline uint8_t* Machine::frame_byte(uint64_t offset, uint32_t lane) {
  return reinterpret_cast<uint8_t*>(frames_ + offset / 4 * padded_ + lane) + offset % 4;
}

inline uint64_t Machine::read(const Target& target, unsigned size, Access who) {
  if (!target.is_private) return memory_.load(target.window, target.offset, size, who);
  const uint64_t at = target.window.offset + target.offset;
  const unsigned piece = (at | size) % 4 == 0 ? 4 : 1;
  uint64_t value = 0;
  for (unsigned i = 0; i < size; i += piece) value |= read_bytes(frame_byte(at + i, who.agent), piece) << 8 * i;
  return value;
}

inline void Machine::write(const Target& target, unsigned size, uint64_t value, Access who) {
  if (!target.is_private) return memory_.store(target.window, target.offset, size, value, who);
  const uint64_t at = target.window.offset + target.offset;
  const unsigned piece = (at | size) % 4 == 0 ? 4 : 1;
  for (unsigned i = 0; i < size; i += piece) write_bytes(frame_byte(at + i, who.agent), piece, value >> 8 * i);
}

// Most accesses before variables become SSA values are to one word of a local variable, which is then just a slot.
bool Machine::access_same_private_word(const Step& step) {
  const SlotData& base = code_.slots[step.src[0]];
  const Slot data = step.action == Action::load ? step.dst : step.src[1];
  if (base.start != SlotData::Start::constant || step.action == Action::atomic || code_.slots[data].bits != 32) {
    return false;
  }
  const Target target = resolve(step, active().front(), base.value + step.offset, 4);
  const uint64_t at = target.window.offset + target.offset;
  if (!target.is_private || at % 4 != 0) return false;
  uint32_t* words = frames_ + at / 4 * padded_;
  if (step.action == Action::load) {
    write_active(data, words);
  } else {
    for (const uint32_t lane : active()) words[lane] = slots_[data][lane];
  }
  if (observers_.empty()) return true;
  for (const uint32_t lane : active()) {
    locations_[lane] = {Location::frames, static_cast<uint32_t>(uint64_t{lane} * code_.frame_bytes + at)};
  }
  return true;
}

void Machine::access(const Step& step) {
  if (access_same_private_word(step)) return;
  const unsigned size = access_bytes(step);
  const bool loads_boolean = code_.slots[step.dst].bits == 1;
  Access who{0, index_of_step(step), step.action == Action::atomic || (step.flags & ir::Flag::atomic) != 0};
  for (const uint32_t lane : active()) {
    who.agent = lane;
    const Target target = resolve(step, lane, get(step.src[0], lane) + step.offset, size);
    if (step.action == Action::store) {
      write(target, size, get(step.src[1], lane), who);
    } else {
      const uint64_t old = read(target, size, who);
      if (step.dst != Slot::none) set(step.dst, lane, loads_boolean ? old != 0 : old);
      if (step.action == Action::atomic) {
        const uint64_t operand = get(step.src[1], lane);
        uint64_t updated = step.form.op == ir::Op::mov ? operand : ir::evaluate(step.form, {old, operand});
        if (step.src[2] != Slot::none) updated = old == operand ? get(step.src[2], lane) : old;
        write(target, size, updated, who);
      }
    }
    if (observers_.empty()) continue;
    const auto at = static_cast<uint32_t>(target.window.offset + target.offset);
    locations_[lane] = target.is_private ? Location{Location::frames, lane * code_.frame_bytes + at}
                                         : Location{target.window.region, at};
  }
}

}  // namespace lockstep::interpreter
