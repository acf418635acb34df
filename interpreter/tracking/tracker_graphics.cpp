// The tracker as the ledger of the fixed-function units.
#include "interpreter/tracking/float_sets.h"
#include "interpreter/tracking/tracker.h"

namespace lockstep::interpreter {

using graphics::Doubt;
using graphics::Known;

Known Tracker::known_of(Tag held) const {
  if (!Facts::names_fact(held))
    return {0, held == Tag::exact ? Doubt::none : held < Tag::undefined ? Doubt::unknown : Doubt::undefined};
  const FloatFact& fact = facts_[held];
  if (fact.pinned) return {};
  if (!is_finite(fact.set)) return {0, Doubt::unknown};
  const Interval range = hull(fact.set);
  return {0, Doubt::bounded, range.low, range.high};
}

Tag Tracker::tag_of(const Known& value, unsigned bits, bool is_float) {
  if (value.doubt != Doubt::bounded)
    return value.is_exact() ? Tag::exact : value.doubt == Doubt::unknown ? Tag::unknown : Tag::undefined;
  const auto width = static_cast<uint8_t>(bits);
  if (is_float) {
    const bool is_zero = value.low == 0 && value.high == 0;
    const FloatSet set =
        is_zero ? FloatSet{.plus_zero = true, .minus_zero = true} : set_of(Interval{value.low, value.high}, bits);
    return is_single(set) ? Tag::exact : facts_.add({.set = set, .bits = width});
  }
  Tag& known = code_ranges_[{bits, value.low, value.high}];
  if (known == Tag::exact)
    known = facts_.add({.set = {.low = value.low, .high = value.high, .integers = true}, .bits = width});
  return known;
}

Known Tracker::doubt_at(uint32_t buffer, uint32_t offset, unsigned size, bool is_float) {
  if (regions_[buffer].is_all_exact()) return {};
  const ByteTag* bytes = regions_[buffer].at(offset);
  const auto first = static_cast<Tag>(bytes[0].tag);
  const auto is_first = [&](const ByteTag& byte) { return byte.tag == bytes[0].tag && byte.position == &byte - bytes; };
  const bool is_whole = Facts::names_fact(first) && facts_[first].bits == 8 * size &&
                        facts_[first].set.integers != is_float && std::all_of(bytes, bytes + size, is_first);
  return known_of(is_whole ? first : facts_.doubt(load_tag({buffer, offset}, size)));
}

void Tracker::note(uint32_t buffer, uint32_t offset, unsigned size, bool is_float, const Known& value) {
  store_tag({buffer, offset}, size, tag_of(value, 8 * size, is_float));
}

Known Tracker::doubt_in(Slot slot, uint32_t lane) const { return known_of(tag(slot, lane)); }

bool Tracker::are_decided(Slot slot, std::span<const uint16_t> lanes) const {
  if (!doubtful_[slot]) return true;
  return std::ranges::all_of(lanes, [&](uint32_t lane) {
    const Halves halves = halves_in(slot, lane);
    return is_decided(slot, lane) || (is_narrow(halves[0]) && is_narrow(halves[1]));
  });
}

void Tracker::note_slot(Slot slot, uint32_t lane, const Known& value) { set_tag(slot, lane, tag_of(value, 32, true)); }

}  // namespace lockstep::interpreter
