// The machine's addresses and memory accesses.
#include <fmt/format.h>

#include <cmath>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

namespace {

// A pointer that strays far is parked at this offset, plus the low bits of its own. So it stays in its area.
constexpr uint64_t far_offset = uint64_t{1} << 30, kept_offset_bits = (uint64_t{1} << 29) - 1;

uint64_t parked_address(const Step& step, uint64_t base, uint64_t index) {
  const uint64_t start = AreaPointer::to(static_cast<uint32_t>(AreaPointer::area_of(base)));
  const auto from = static_cast<int64_t>(base - start), steps = static_cast<int64_t>(index);
  const double distance = static_cast<double>(from) + static_cast<double>(steps) * static_cast<double>(step.offset);
  const bool is_far =
      from >= int64_t{far_offset} || std::fabs(distance) >= far_offset || (steps < 0 && step.op == ir::Op::deref_array);
  const uint64_t sum = base + index * step.offset;
  return is_far ? start + far_offset + ((sum - start) & kept_offset_bits) : sum;
}

}  // namespace

unsigned Machine::access_bytes(const Step& step) const {
  const unsigned bits = code_.slots[step.action == Action::load ? step.dst : step.src[1]].bits;
  return bits == 1 ? 4 : bits / 8;
}

void Machine::address(const Step& step) {
  const unsigned index_bits = code_.slots[step.src[1]].bits;
  const uint64_t stride = step.offset, highest = uint64_t{step.limit} - 1;  // A limit of 0 allows all.
  const auto* bases = reinterpret_cast<const uint8_t*>(slots_[step.src[0]]);
  const uint32_t* narrow = is_wide(step.src[1]) ? nullptr : slots_[step.src[1]];
  auto* results = reinterpret_cast<uint8_t*>(slots_[step.dst]);
  for (const uint32_t lane : active()) {
    const auto index = static_cast<uint64_t>(sign_extend(narrow ? narrow[lane] : get(step.src[1], lane), index_bits));
    if (index > highest) {
      stop(Status::undefined, step, lane,
           fmt::format("uses index {} of {} elements", static_cast<int64_t>(index), step.limit));
    }
    const uint64_t base = read_bytes(bases + size_t{8} * lane, 8);
    const uint64_t sum = base + index * stride, area = AreaPointer::area_of(base);
    const bool leaves_area =
        AreaPointer::area_of(sum) != area && area < code_.areas.size() && step.op == ir::Op::deref_array;
    write_bytes(results + size_t{8} * lane, 8,
                step.bounds == Bounds::unchecked && !leaves_area ? sum : parked_address(step, base, index));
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

// Fills `offsets_` if every active lane stays within the window that the first one is in.
bool Machine::find_offsets(const Step& step, const Target& first, unsigned size) {
  const uint64_t start = get(step.src[0], active().front()) - first.offset;
  const uint32_t* pointers = slots_[step.src[0]];
  uint32_t* offsets = offsets_.data();
  uint64_t highest = 0;
  const auto each = [&](auto pointer_of) {
    for (const size_t lane : active()) {
      const uint64_t offset = pointer_of(lane) - start;
      highest = std::max(highest, offset);
      offsets[lane] = static_cast<uint32_t>(offset);
    }
  };
  if (is_wide(step.src[0])) {
    each([&](size_t lane) { return read_bytes(reinterpret_cast<const uint8_t*>(pointers + 2 * lane), 8); });
  } else {
    each([&](size_t lane) { return pointers[lane]; });
  }
  return highest <= first.window.size && first.window.size - highest >= size;
}

void Machine::access_frames(const Step& step, Target target, unsigned size) {
  const bool loads = step.action == Action::load;
  const Slot data = loads ? step.dst : step.src[1];
  uint32_t* const values = slots_[data];
  uint32_t* const frames = frames_;
  const size_t row = padded_, words = size / 4;
  for (const uint32_t lane : active()) {
    const size_t at = target.window.offset + offsets_[lane];
    if ((at | size) % 4 != 0) {
      target.offset = offsets_[lane];
      loads ? set(data, lane, read(target, size, {lane})) : write(target, size, get(data, lane), {lane});
      continue;
    }
    for (size_t i = 0; i < words; ++i) {
      uint32_t &word = frames[(at / 4 + i) * row + lane], &value = values[words * lane + i];
      (loads ? value : word) = loads ? word : value;
    }
  }
}

// The usual load or store, in which all lanes go to one variable or buffer. Returns false if this is not one.
bool Machine::access_one_window(const Step& step, unsigned size) {
  const bool loads = step.action == Action::load;
  const Slot data = loads ? step.dst : step.src[1];
  const Target first = resolve(step, active().front(), get(step.src[0], active().front()) + step.offset, size);
  const uint64_t at = first.window.offset + first.offset;
  const bool is_one_word =
      first.is_private && code_.slots[step.src[0]].start == SlotData::Start::constant && size == 4 && at % 4 == 0;
  if (is_one_word && observers_.empty()) {  // Then it is as good as a slot.
    uint32_t* words = frames_ + at / 4 * padded_;
    loads ? write_active(slots_[data], words, false) : write_active(words, slots_[data], false);
  } else if (!find_offsets(step, first, size)) {
    return false;
  } else if (first.is_private) {
    access_frames(step, first, size);
  } else if (const Memory::Lanewise lanes{active(), offsets_.data(), size, index_of_step(step)}; loads) {
    memory_.load(first.window, lanes, slots_[data]);
  } else {
    memory_.store(first.window, lanes, slots_[data]);
  }
  if (loads && code_.slots[data].bits == 1) {
    for (const uint32_t lane : active()) slots_[data][lane] = slots_[data][lane] != 0;
  }
  if (observers_.empty()) return true;
  for (const uint32_t lane : active()) note_location({first.is_private, first.window, offsets_[lane]}, lane);
  return true;
}

void Machine::note_location(const Target& target, uint32_t lane) {
  const auto at = static_cast<uint32_t>(target.window.offset + target.offset);
  locations_[lane] = target.is_private ? Location{Location::frames, lane * code_.frame_bytes + at}
                                       : Location{target.window.region, at};
}

// Whether a robust access lies out of bounds. It then gives zero and changes nothing.
bool Machine::misses(const Step& step, uint32_t lane, unsigned size) {
  const uint64_t pointer = get(step.src[0], lane);
  Overrun& overrun = overruns_[lane];
  if (step.bounds == Bounds::texel) {
    overrun = {.offset = pointer};
    if (pointer > MissedTexel::reads_anything) return false;
  } else {
    const Target target = resolve(step, lane, pointer + step.offset, size);
    const auto fits = [&](uint64_t offset, uint64_t bytes) {
      return offset <= target.window.size && target.window.size - offset >= bytes;
    };
    overrun = {target.window, target.offset, !fits(target.offset - step.offset, step.target)};
    if (fits(target.offset, size)) return false;
    if (ledger_ && target.offset > kept_offset_bits && (target.offset & kept_offset_bits) < target.window.size)
      stop(Status::undecided, step, lane, "uses an offset that may wrap around into its buffer");
  }
  if (step.dst != Slot::none) set(step.dst, lane, 0);
  if (!observers_.empty()) locations_[lane] = {Location::nowhere};
  return true;
}

void Machine::access(const Step& step) {
  const unsigned size = access_bytes(step);
  const bool loads_boolean = code_.slots[step.dst].bits == 1;
  Access who{0, index_of_step(step), step.action == Action::atomic || (step.flags & ir::Flag::atomic) != 0};
  const bool is_robust = step.bounds != Bounds::unchecked;
  if (!who.atomic && !is_robust && access_one_window(step, size)) return;
  for (const uint32_t lane : active()) {
    if (is_robust && misses(step, lane, size)) continue;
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
    if (!observers_.empty()) note_location(target, lane);
  }
}

}  // namespace lockstep::interpreter
