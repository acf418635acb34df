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

// The loops below run over whole chunks of lanes, so the host compiler vectorizes them. `Words` is 2 for a slot of 64
// bits, and otherwise 1.
template <unsigned Words>
uint64_t lane_value(const uint32_t* lanes, size_t lane) {
  return read_bytes(reinterpret_cast<const uint8_t*>(lanes + Words * lane), 4 * Words);
}

// Of the active lanes' values.
struct Summary {
  uint32_t highest = 0;    // Of their low words.
  uint32_t high_bits = 0;  // All that are set in a high word.
  uint32_t differing = 0;  // The bits in which a low word differs from a given one.

  void add(uint64_t value, uint32_t given, uint32_t mask) {
    highest = std::max(highest, static_cast<uint32_t>(value) & mask);
    high_bits |= static_cast<uint32_t>(value >> 32) & mask;
    differing |= (static_cast<uint32_t>(value) ^ given) & mask;
  }
};

struct Chunks {
  const uint32_t* mask;
  size_t begin, end;
  size_t lanes() const { return (end - begin) / lane_chunk * lane_chunk; }
};

// Writes the low word of each lane's value, less `start`, to `lows`.
template <unsigned Words>
Summary summarize(const uint32_t* __restrict values, uint64_t start, uint32_t given, Chunks chunks,
                  uint32_t* __restrict lows) {
  Summary summary;
  values += Words * chunks.begin;
  lows += chunks.begin;
  const uint32_t* __restrict mask = chunks.mask + chunks.begin;
  for (size_t lane = 0, count = chunks.lanes(); lane < count; ++lane) {
    const uint64_t value = lane_value<Words>(values, lane) - start;
    summary.add(value, given, mask[lane]);
    lows[lane] = static_cast<uint32_t>(value);
  }
  return summary;
}

void add_products(uint32_t* __restrict sums, const uint32_t* __restrict bases, const uint32_t* __restrict indices,
                  uint32_t stride, Chunks chunks) {
  sums += 2 * chunks.begin;
  bases += 2 * chunks.begin;
  indices += chunks.begin;
  for (size_t lane = 0, count = chunks.lanes(); lane < count; ++lane) {
    const uint32_t product = indices[lane] * stride;
    const uint64_t sum = lane_value<2>(bases, lane) + product;
    std::memcpy(sums + 2 * lane, &sum, sizeof sum);
  }
}

}  // namespace

unsigned Machine::access_bytes(const Step& step) const {
  const unsigned bits = code_.slots[step.action == Action::load ? step.dst : step.src[1]].bits;
  return bits == 1 ? 4 : bits / 8;
}

// The usual step, in which no index is large or negative and no pointer is far into its area. No lane then needs a look
// of its own. Returns false if this is not one.
bool Machine::address_nearby(const Step& step) {
  constexpr uint64_t near = far_offset / 2;
  const Chunks chunks{mask_, chunks_begin_, chunks_end_};
  const uint32_t* bases = slots_[step.src[0]];
  const bool may_be_parked = step.bounds != Bounds::unchecked || step.op == ir::Op::deref_array;
  if (may_be_parked) {
    const auto start = static_cast<uint32_t>(AreaPointer::bias);
    const bool is_fixed = code_.slots[step.src[0]].start == SlotData::Start::constant;
    if ((is_fixed ? bases[0] ^ start : summarize<2>(bases, 0, start, chunks, offsets_.data()).differing) >= near)
      return false;
  }
  const unsigned index_bits = code_.slots[step.src[1]].bits;
  const Summary indices =
      (index_bits == 64 ? summarize<2> : summarize<1>)(slots_[step.src[1]], 0, 0, chunks, offsets_.data());
  const uint64_t limit = step.limit != 0 ? std::min<uint64_t>(step.limit, sign_bit(index_bits)) : sign_bit(index_bits);
  if (indices.high_bits != 0 || indices.highest >= limit || step.offset >= near ||
      indices.highest * step.offset >= near)
    return false;
  add_products(all_active() ? slots_[step.dst] : temporary_, bases, offsets_.data(), static_cast<uint32_t>(step.offset),
               chunks);
  if (!all_active()) write_active(slots_[step.dst], temporary_, true);
  return true;
}

void Machine::address(const Step& step) {
  if (address_nearby(step)) return;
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

// A function's variable must not keep its value from the call before.
void Machine::spoil(const Window& variable) {
  const uint32_t noise = static_cast<uint32_t>(mix(options_.garbage_seed, steps_)) | 0x01010101;
  const uint32_t* const mask = mask_;
  for (size_t word = variable.offset / 4; 4 * word < variable.offset + variable.size; ++word) {
    uint32_t* const lanes = frames_ + word * padded_;
    for (size_t lane = chunks_begin_, end = chunks_end_; lane < end; ++lane) lanes[lane] ^= noise & mask[lane];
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

// Fills `offsets_`, unless an active lane is outside the window that the first one is in.
Machine::Spread Machine::find_offsets(const Step& step, const Target& first, unsigned size) {
  const uint64_t start = get(step.src[0], active().front()) - first.offset;
  const Summary offsets =
      (is_wide(step.src[0]) ? summarize<2> : summarize<1>)(slots_[step.src[0]], start,
                                                           static_cast<uint32_t>(first.offset),
                                                           {mask_, chunks_begin_, chunks_end_}, offsets_.data());
  if (offsets.high_bits != 0 || uint64_t{offsets.highest} + size > first.window.size) return Spread::scattered;
  return offsets.differing == 0 ? Spread::one_place : Spread::one_window;
}

template <unsigned Size>
void Machine::access_frames(const Step& step, Target target) {
  constexpr size_t words = Size == 8 ? 2 : 1, piece = Size / words;
  const bool loads = step.action == Action::load;
  const Slot data = loads ? step.dst : step.src[1];
  uint32_t *const values = slots_[data], *const frames = frames_;
  const uint32_t* const offsets = offsets_.data();
  const size_t row = padded_, start = target.window.offset;
  for (const uint32_t lane : active()) {
    const size_t at = start + offsets[lane];
    if (at % piece != 0) [[unlikely]] {
      target.offset = offsets[lane];
      loads ? set(data, lane, read(target, Size, {lane})) : write(target, Size, get(data, lane), {lane});
      continue;
    }
    for (size_t i = 0; i < words; ++i) {
      uint8_t* const bytes = reinterpret_cast<uint8_t*>(&frames[(at / 4 + i) * row + lane]) + at % 4;
      uint32_t& value = values[words * lane + i];
      if (loads) {
        value = static_cast<uint32_t>(read_bytes(bytes, piece));
      } else {
        write_bytes(bytes, piece, value);
      }
    }
  }
}

// The usual load or store, in which all lanes stay within one variable or buffer. Returns false if this is not one.
bool Machine::access_one_window(const Step& step, unsigned size) {
  const bool loads = step.action == Action::load;
  const Slot data = loads ? step.dst : step.src[1];
  const Target first = resolve(step, active().front(), get(step.src[0], active().front()) + step.offset, size);
  const uint64_t at = first.window.offset + first.offset;
  const bool is_word_of_frame = first.is_private && size == 4 && at % 4 == 0;
  const bool is_fixed = code_.slots[step.src[0]].start == SlotData::Start::constant;
  const Spread spread =
      is_word_of_frame && is_fixed && observers_.empty() ? Spread::one_place : find_offsets(step, first, size);
  if (spread == Spread::scattered) return false;
  if (is_word_of_frame && spread == Spread::one_place) {  // Then it is as good as a slot.
    uint32_t* words = frames_ + at / 4 * padded_;
    loads ? write_active(slots_[data], words, false) : write_active(words, slots_[data], false);
  } else if (first.is_private) {
    static constexpr std::array by_size{&Machine::access_frames<1>, &Machine::access_frames<2>,
                                        &Machine::access_frames<4>, &Machine::access_frames<8>};
    (this->*by_size[std::countr_zero(size)])(step, first);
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
  const bool notes_overruns = is_robust && !observers_.empty();
  if (!who.atomic && !notes_overruns && access_one_window(step, size)) return;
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
