// Inexact halves that are packed into a word, as packHalf2x16 leaves them. The word's tag is `unknown`, and its two
// halves keep theirs beside it for as long as they are only moved, shifted and masked.
#include "interpreter/tracking/tracker.h"

namespace lockstep::interpreter {

using ir::Op;

Tracker::Halves Tracker::halves_in(Slot slot, uint32_t lane) const {
  const Tag doubt = facts_.doubt(tag(slot, lane));
  const auto known = doubt == Tag::unknown ? halves_.find(slot) : halves_.end();
  return known == halves_.end() ? Halves{doubt, doubt} : known->second[lane];
}

Tracker::Halves Tracker::halves_of_result(const Machine& machine, const Step& step, uint32_t lane) {
  constexpr Halves lost{Tag::unknown, Tag::unknown};
  if (step.action == Action::load) {
    const Location place = machine.location(lane);
    return {load_tag(place, 2), load_tag({place.region, place.offset + 2}, 2)};
  }
  const Operand a = operand(machine, step.src[0], lane), b = operand(machine, step.src[1], lane);
  if (step.op == Op::u2u) return step.form.source_bits == 16 ? Halves{a.tag, Tag::exact} : lost;
  const Halves first = halves_in(step.src[0], lane), second = halves_in(step.src[1], lane);
  if (step.action == Action::copy) return first;
  if (step.op == Op::ishl || step.op == Op::ushr) {
    if (b.tag != Tag::exact || (b.bits != 0 && b.bits != 16)) return lost;
    return b.bits == 0 ? first : step.op == Op::ishl ? Halves{Tag::exact, first[0]} : Halves{first[1], Tag::exact};
  }
  const uint64_t neutral = step.op == Op::iand ? 0xFFFF : 0;
  Halves result = lost;
  for (const unsigned i : {0U, 1U}) {
    const auto is = [&](Operand whole, const Halves& halves, uint64_t bits) {
      return halves[i] == Tag::exact && (whole.bits >> 16 * i & 0xFFFF) == bits;
    };
    if (is(a, first, neutral)) result[i] = second[i];
    if (is(b, second, neutral)) result[i] = first[i];
    if (is(a, first, neutral ^ 0xFFFF) || is(b, second, neutral ^ 0xFFFF)) result[i] = Tag::exact;
  }
  return result;
}

void Tracker::follow_halves(const Machine& machine, const Step& step) {
  if (step.dst == Slot::none || !doubtful_[step.dst]) return;
  const bool is_alu = step.action == Action::alu;
  const bool narrows = is_alu && step.op == Op::u2u && step.form.source_bits == 32 && step.form.result_bits == 16;
  if (!narrows && machine.code().slots[step.dst].bits != 32) return;
  // A move of a float may quiet a NaN or flush a denormal, and so change either half.
  const bool keeps_them = is_alu ? step.op == Op::u2u || step.op == Op::ishl || step.op == Op::ushr ||
                                       step.op == Op::iand || step.op == Op::ior
                          : step.action == Action::load
                              ? step.bounds == Bounds::unchecked && !(step.flags & ir::Flag::atomic)
                              : step.action == Action::copy && !step.is_float;
  if (!keeps_them) return;
  const bool is_followed = halves_.contains(step.dst) || halves_.contains(step.src[0]) || halves_.contains(step.src[1]);
  for (const uint32_t lane : machine.active()) {
    if (tag(step.dst, lane) != Tag::unknown) continue;
    if (narrows) {
      set_tag(step.dst, lane, halves_in(step.src[0], lane)[0]);
      continue;
    }
    const Halves halves = halves_of_result(machine, step, lane);
    if (!is_followed && std::ranges::none_of(halves, Facts::names_fact)) continue;
    halves_.try_emplace(step.dst, lanes_, Halves{Tag::unknown, Tag::unknown}).first->second[lane] = halves;
  }
}

void Tracker::store_halves(Slot slot, uint32_t lane, Location place) {
  if (tag(slot, lane) != Tag::unknown || !halves_.contains(slot)) return;
  const Halves halves = halves_in(slot, lane);
  store_tag(place, 2, halves[0]);
  store_tag({place.region, place.offset + 2}, 2, halves[1]);
}

}  // namespace lockstep::interpreter
