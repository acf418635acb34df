// Tags on memory, atomics, and the expectation that is left at the end.
#include <cmath>

#include "interpreter/tracking/tracker.h"

namespace lockstep::interpreter {

using ir::Op;

// A float keeps its fact only if it is read back whole.
Tag Tracker::load_tag(Location location, unsigned size) {
  const Shadow& shadow = shadow_of(location);
  if (shadow.is_all_exact()) return Tag::exact;
  const ByteTag* bytes = shadow.at(location.offset);
  const auto first = static_cast<Tag>(bytes[0].tag);
  bool is_whole = Facts::names_fact(first) && facts_[first].bits == 8 * size && !facts_[first].set.integers;
  Tag doubt = Tag::exact;
  for (unsigned i = 0; i < size; ++i) {
    is_whole &= bytes[i].tag == bytes[0].tag && bytes[i].position == i;
    doubt = std::max(doubt, facts_.doubt(static_cast<Tag>(bytes[i].tag)));
  }
  return is_whole ? first : doubt;
}

void Tracker::store_tag(Location location, unsigned size, Tag value) {
  if (!lost_buffers_.empty() && lost_buffers_.contains({dispatch_, location.region})) value = Tag::ambiguous;
  shadow_of(location).store(location.offset, size, value);
}

void Tracker::access(const Machine& machine, const Step& step) {
  const unsigned size = machine.access_bytes(step);
  const bool is_atomic = step.action == Action::atomic || step.flags & ir::Flag::atomic;
  for (const uint32_t lane : machine.active()) {
    if (step.bounds != Bounds::unchecked && is_settled_by_bounds(machine, step, lane)) continue;
    const Location location = machine.location(lane);
    if (is_atomic && location.region != Location::frames) {
      atomic(machine, step, lane);
    } else if (step.action == Action::store) {
      const Operand value = operand(machine, step.src[1], lane);
      store_tag(location, size, step.is_float ? after_moving_float(value, 8 * size) : value.tag);
      if (!step.is_float && !halves_.empty()) store_halves(step.src[1], lane, location);
    } else if (step.action == Action::load) {
      set_tag(step.dst, lane, load_tag(location, size));
    } else {
      machine.stop(Status::undefined, step, lane, "makes an atomic access to private memory");
    }
  }
}

// Notes the access; `op` is none for a load. Returns whether another invocation's access may come before or after it.
bool Tracker::is_contended(Location location, uint32_t lane, Op op, uint64_t operand) {
  const bool is_shared = location.region == buffer_count_;
  const Contention in_dispatch{dispatch_, 0, location.region, location.offset};
  const Contention in_epoch{dispatch_, epoch_, location.region, location.offset};
  AtomicUse& use = atomic_uses_[{location.region, location.offset}];
  const bool across_workgroups = !is_shared && use.workgroup != 0 && use.workgroup != workgroup_;
  if (use.epoch != epoch_ && !across_workgroups) {
    // A barrier orders nothing for another workgroup, so a location that one is known to touch keeps its history.
    const Op earlier = contended_.contains(in_dispatch) ? use.op : Op::none;
    use = {workgroup_, epoch_, lane, use.writes && !is_shared, earlier, use.operand};
  }
  if (op != Op::none) {
    const bool commutes = op == Op::mov ? use.op == Op::none || use.operand == operand : ir::is_commutative(op);
    use.op = commutes && (use.op == Op::none || use.op == op) ? op : Op::count;
    use.operand = operand;
    use.writes = true;
  }
  if (use.lane != lane) use.lane = ir::max_invocations;
  if (use.writes && across_workgroups) {
    const bool is_new = contended_.insert(in_dispatch).second;
    found_contention_ |= is_new;
    trusted_an_atomic_ |= is_new && epoch_ != workgroup_;  // A barrier may have wiped the history.
  }
  if (use.op != Op::none && use.lane != lane) found_contention_ |= contended_.insert(in_epoch).second;
  return contended_.contains(in_dispatch) || contended_.contains(in_epoch);
}

void Tracker::atomic(const Machine& machine, const Step& step, uint32_t lane) {
  const Location location = machine.location(lane);
  const unsigned size = machine.access_bytes(step);
  const Operand given = operand(machine, step.src[1], lane);
  const bool compares = step.src[2] != Slot::none;
  Op op = step.action == Action::load ? Op::none : step.action == Action::store ? Op::mov : step.form.op;
  if (op == Op::isub) op = Op::iadd;
  // Float additions do not associate. A compare-exchange stands for any operation that does not commute.
  if (compares || op == Op::fadd) op = Op::select;

  const Tag old = load_tag(location, size);
  const bool contended = is_contended(location, lane, op, given.bits);
  if (step.dst != Slot::none) {
    set_tag(step.dst, lane, contended ? std::max(Tag::ambiguous, facts_.doubt(old)) : old);
    trusted_an_atomic_ |= !contended;
  }
  if (op == Op::none) return;
  Tag updated = op == Op::mov ? given.tag : std::max(facts_.doubt(old), facts_.doubt(given.tag));
  if (compares) updated = std::max(updated, facts_.doubt(tag(step.src[2], lane)));
  const bool is_float = step.form.op >= Op::fneg;
  if (is_float || (contended && atomic_uses_[{location.region, location.offset}].op == Op::count)) {
    updated = std::max(Tag::ambiguous, facts_.doubt(updated));
  }
  store_tag(location, size, updated);
}

void Tracker::forget(const Machine& machine, const Step& step) {
  const Window variable = machine.code().areas[step.offset].window;
  for (const uint32_t lane : machine.active())
    frames_.fill(lane * machine.code().frame_bytes + variable.offset, variable.size, Tag::undefined);
}

void Tracker::overwrite(uint32_t buffer, uint32_t offset, uint32_t size) {
  regions_[buffer].fill(offset, size, Tag::exact);
}

void Tracker::copy(uint32_t from, uint32_t to, uint32_t size) { regions_[to].copy_from(regions_[from], size); }

bool Tracker::is_checked(uint32_t buffer, uint32_t offset) const {
  const auto held = tag_at(buffer, offset);
  return held == Tag::exact || Facts::names_fact(held);
}

// The fraction of a large, inexact number has a range too, but one that holds every fraction.
bool Tracker::is_narrow(Tag held) const {
  constexpr double relative_width = 1.0 / 8, absolute_width = 1.0 / 64, texel_codes = 4;
  if (!Facts::names_fact(held)) return held == Tag::exact;
  const FloatSet& set = facts_[held].set;
  if (set.low >= set.high) return true;
  const double allowed = relative_width * std::min(std::fabs(set.low), std::fabs(set.high));
  return set.high - set.low <= std::max(allowed, set.integers ? texel_codes : absolute_width);
}

bool Tracker::is_decided(uint32_t buffer, uint32_t offset) const { return is_narrow(tag_at(buffer, offset)); }

bool Tracker::is_free(uint32_t buffer, uint32_t offset) const {
  const auto held = tag_at(buffer, offset);
  return held >= Tag::ambiguous && held <= Tag::poison;
}

Expectation Tracker::expectation(uint32_t buffer, const Bytes& bytes) const {
  const Shadow& shadow = regions_[buffer];
  Expectation expected{bytes, std::vector<bool>(bytes.size(), true)};
  if (shadow.is_all_exact()) return expected;
  for (uint32_t at = shadow.next_written(0); at < bytes.size(); at = shadow.next_written(at + 1)) {
    const ByteTag* tags = shadow.at(at);
    const auto held = static_cast<Tag>(tags[0].tag);
    if (facts_.doubt(held) == Tag::exact) continue;
    expected.exact[at] = false;
    if (Facts::names_fact(held) && tags[0].position == 0) {
      const FloatFact& fact = facts_[held];
      bool is_whole = at + fact.bits / 8U <= bytes.size();
      for (unsigned i = 1; is_whole && i < fact.bits / 8U; ++i) {
        is_whole = tags[i].tag == tags[0].tag && tags[i].position == i;
      }
      if (is_whole) expected.ranges.push_back({at, fact.bits, fact.set});
    }
  }
  return expected;
}

}  // namespace lockstep::interpreter
