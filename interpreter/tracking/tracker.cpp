// Tags on values.
#include "interpreter/tracking/tracker.h"

#include <fmt/format.h>

#include "compiler/ir/marks.h"
#include "compiler/ir/signature.h"
#include "interpreter/tracking/float_sets.h"
#include "interpreter/tracking/inherited.h"

namespace lockstep::interpreter {

using ir::Op;

Tracker::Tracker(Rules rules, Dialect dialect, const std::vector<Bytes>& buffers)
    : rules_(rules), dialect_(dialect), buffer_count_(buffers.size()), regions_(buffers.size() + 2) {
  for (size_t i = 0; i < buffers.size(); ++i) regions_[i].reset(buffers[i].size());
}

void Tracker::begin_dispatch(bool promises_alignment) {
  promises_alignment_ = promises_alignment;
  ++dispatch_;
  atomic_uses_.clear();
  for (const auto& [dispatch, buffer] : lost_buffers_) {
    if (dispatch == dispatch_) regions_[buffer].reset(regions_[buffer].size(), Tag::ambiguous);
  }
}

bool Tracker::must_start_over() {
  const bool trusted_in_vain = std::exchange(found_contention_, false) && std::exchange(trusted_an_atomic_, false);
  if (!std::exchange(found_overrun_, false) && !trusted_in_vain) return false;
  stray_stores_.clear();
  for (Shadow& shadow : regions_) shadow.reset(shadow.size());
  dispatch_ = workgroup_ = epoch_ = 0;
  return true;
}

void Tracker::begin_workgroup(const Machine& machine) {
  const Code& code = machine.code();
  ++workgroup_;
  ++epoch_;
  lanes_ = machine.invocations();
  if (tags_.size() != code.slots.size()) tags_ = Arena<Slot, std::vector<Tag>>(code.slots.size());
  doubtful_ = Arena<Slot, uint8_t>(code.slots.size());
  halves_.clear();
  for (const Slot slot : code.slots.ids()) {
    if (code.slots[slot].start != SlotData::Start::garbage) continue;
    tags_[slot].assign(lanes_, Tag::undefined);
    doubtful_[slot] = true;
  }
  regions_[buffer_count_].reset(code.shared_bytes, Tag::undefined);
  regions_[buffer_count_ + 1].reset(code.constants.size());
  frames_.reset(size_t{code.frame_bytes} * lanes_, Tag::undefined);
  const ir::Module& module = *code.module;
  has_fast_math_flags_ = module.has(ir::Mode::fast_math_flags);
  for (size_t width = 0; width < moves_.size(); ++width)
    moves_[width] = has_fast_math_flags_ ? module.float_controls[width].moves : ir::FastMath::specials;
  has_whole_quads_ = module.has(ir::Mode::full_quads) && module.has(ir::Mode::maximal_reconvergence);
  convergence_.reset();
  for (const Step& step : code.steps) {
    if (step.action == Action::subgroup && rules_ != Rules::ieee) convergence_.emplace();
    if (step.op == Op::discard) has_whole_quads_ = false;  // A device may demote instead.
    const bool is_float_source =
        step.action == Action::alu && ir::alu_signature(step.op).source(0) == ir::TypeClass::floating;
    if (is_float_source && step.flags & ir::Flag::preserve && !has_fast_math_flags_)
      moves_[step.form.source_bits / 32] = 0;
  }
}

Operand Tracker::operand(const Machine& machine, Slot slot, uint32_t lane) const {
  return slot == Slot::none ? Operand{} : Operand{machine.get(slot, lane), tag(slot, lane)};
}

void Tracker::set_tag(Slot slot, uint32_t lane, Tag value) {
  if (!doubtful_[slot]) {
    if (value == Tag::exact) return;
    tags_[slot].assign(lanes_, Tag::exact);
    doubtful_[slot] = true;
  }
  tags_[slot][lane] = value;
}

void Tracker::make_exact(const Machine& machine, Slot slot) {
  if (machine.all_active()) doubtful_[slot] = false;
  if (!doubtful_[slot]) return;
  for (const uint32_t lane : machine.active()) tags_[slot][lane] = Tag::exact;
}

void Tracker::require_decided(const Machine& machine, const Step& step, Slot slot, const char* action) const {
  if (!doubtful_[slot]) return;
  for (const uint32_t lane : machine.active()) {
    const Tag doubt = facts_.doubt(tag(slot, lane));
    if (doubt >= Tag::undefined)
      machine.stop(Status::undefined, step, lane, fmt::format("{} an undefined value", action));
    if (doubt == Tag::exact) continue;
    machine.stop(Status::undecided, step, lane, fmt::format("{} a value that has several legal results", action));
  }
}

void Tracker::require_aligned(const Machine& machine, const Step& step) const {
  if (step.limit <= 1 || !promises_alignment_) return;
  for (const uint32_t lane : machine.active()) {
    if (((machine.get(step.src[0], lane) + step.offset) & (step.limit - 1)) == 0) continue;
    machine.stop(Status::undefined, step, lane, fmt::format("uses an address that is not aligned to {}", step.limit));
  }
}

Tag Tracker::accept(const Machine& machine, const Step& step, uint32_t lane, Ruling ruling) {
  if (!ruling.hazard) return ruling.tag;
  if (forgives_arithmetic_ && !(step.flags & ir::Mark::checks_index)) {
    if (ruling.tag >= Tag::undefined && first_forgiven_.empty())
      first_forgiven_ =
          fmt::format("invocation {} {}, at {}", lane, ruling.hazard, machine.describe(machine.index_of_step(step)));
    return std::max(ruling.tag, Tag::ambiguous);
  }
  machine.stop(ruling.tag >= Tag::undefined ? Status::undefined : Status::undecided, step, lane, ruling.hazard);
}

void Tracker::before(const Machine& machine, const Step& step) {
  if (facts_.size() > collect_at_) collect_garbage();
  if (convergence_) convergence_->before(machine, step);
  switch (step.action) {
    case Action::jump_unless: return require_decided(machine, step, step.src[0], "branches on");
    case Action::address:
      if (step.limit != 0) require_decided(machine, step, step.src[1], "indexes with");
      return;
    case Action::array_length:
    case Action::load:
    case Action::store:
    case Action::atomic:
      require_decided(machine, step, step.src[0], "takes its address from");
      return require_aligned(machine, step);
    default: return;
  }
}

void Tracker::after(const Machine& machine, const Step& step) {
  tag_result(machine, step);
  follow_halves(machine, step);
}

void Tracker::tag_result(const Machine& machine, const Step& step) {
  switch (step.action) {
    case Action::alu: return alu(machine, step);
    case Action::built_in:
      for (const uint32_t lane : machine.active()) set_tag(step.dst, lane, built_in(machine, step, lane));
      return;
    case Action::copy:
    case Action::address:
      if (!doubtful_[step.src[0]] && !doubtful_[step.src[1]] && !(step.is_float && rules_ == Rules::vulkan)) break;
      for (const uint32_t lane : machine.active()) {
        const Operand first = operand(machine, step.src[0], lane);
        set_tag(step.dst, lane,
                step.action == Action::address ? std::max(facts_.doubt(first.tag), facts_.doubt(tag(step.src[1], lane)))
                : step.is_float                ? after_moving_float(first, machine.code().slots[step.dst].bits)
                                               : first.tag);
      }
      return;
    case Action::load:
    case Action::store:
    case Action::atomic: return access(machine, step);
    case Action::input:
    case Action::quad:
    case Action::either:
    case Action::image: return;  // The machine has told the ledger.
    case Action::system_value:
      if (has_fixed_lanes(machine, step)) break;
      for (const uint32_t lane : machine.active()) set_tag(step.dst, lane, Tag::ambiguous);
      return;
    case Action::forget: return forget(machine, step);
    case Action::subgroup: return machine.for_each_subgroup(step, [&](auto lanes) { subgroup(machine, step, lanes); });
    case Action::barrier: epoch_ += step.op == Op::barrier; return;
    default: break;
  }
  make_exact(machine, step.dst);
}

void Tracker::alu(const Machine& machine, const Step& step) {
  const AluRules rules(*machine.code().module, rules_, dialect_, step.form, step.flags, facts_,
                       static_cast<uint8_t>(step.offset));
  const bool any_doubt = std::any_of(step.src.begin(), step.src.end(), [&](Slot slot) { return doubtful_[slot]; });
  if (!any_doubt && rules.exact_on_exact_operands()) return make_exact(machine, step.dst);
  Operands operands;
  for (const uint32_t lane : machine.active()) {
    for (size_t i = 0; i < 4 && step.src[i] != Slot::none; ++i) operands[i] = operand(machine, step.src[i], lane);
    const Tag result = accept(machine, step, lane, rules.apply(operands, machine.get(step.dst, lane)));
    set_tag(step.dst, lane, step.flags & ir::Mark::ends_formula ? with_error_on_both_sides(result, facts_) : result);
  }
}

// Vulkan lets a mere move of a float quiet a NaN, and without SignedZeroInfNanPreserve lose any special value. It is
// enough to allow for that where the float turns back into bits.
Tag Tracker::after_moving_float(Operand value, unsigned bits) {
  // Without fast-math flags, the operation that made a fact has had the same freedom.
  if (rules_ != Rules::vulkan || (value.tag != Tag::exact && !has_fast_math_flags_)) return value.tag;
  return after_move(value, bits, moves_[bits / 32], facts_);
}

// A device puts a draw's invocations into subgroups as it likes, but it can be asked to keep each quad whole.
bool Tracker::has_fixed_lanes(const Machine& machine, const Step& step) const {
  return rules_ == Rules::ieee || machine.code().module->stage == ir::ShaderStage::compute ||
         (has_whole_quads_ && step.flags & ir::Mark::within_quad);
}

void Tracker::subgroup(const Machine& machine, const Step& step, std::span<const uint16_t> lanes) {
  const auto give_all = [&](Tag value) {
    for (const uint32_t lane : lanes) set_tag(step.dst, lane, value);
  };
  if (convergence_ && (!has_fixed_lanes(machine, step) || !convergence_->is_promised(machine, lanes)))
    return give_all(Tag::ambiguous);  // Who takes part is not fixed.
  if (step.op == Op::broadcast_first) return give_all(tag(step.src[0], lanes[0]));
  if (step.op >= Op::reduce) return scan(machine, step, lanes);
  if (step.op != Op::shuffle) {
    Tag doubt = Tag::exact;
    for (const uint32_t lane : lanes) doubt = std::max(doubt, tag(step.src[0], lane));
    return give_all(doubt);
  }
  const uint32_t size = machine.code().subgroup_size();
  for (const uint32_t lane : lanes) {
    const Operand index = operand(machine, step.src[1], lane);
    const uint64_t from = lane - lane % size + index.bits;
    Tag result = facts_.doubt(index.tag);
    if (result == Tag::exact) {
      const bool is_active = std::binary_search(lanes.begin(), lanes.end(), from);
      result = is_active ? tag(step.src[0], static_cast<uint32_t>(from)) : Tag::undefined;
    }
    set_tag(step.dst, lane, result);
  }
}

// The order in which lanes combine is the implementation's, so a float sum or product is never `exact`.
void Tracker::scan(const Machine& machine, const Step& step, std::span<const uint16_t> lanes) {
  const AluRules rules(*machine.code().module, rules_, dialect_, step.form, step.flags & ir::Flag::preserve, facts_);
  const unsigned bits = step.form.result_bits;
  Operand total{ir::identity_of(step.form.op, bits)};
  // The identity is a result like the others. Mesa multiplies a uniform value by the count of lanes, and 0 * -1 is -0.
  const bool gives_identity = step.op == Op::exclusive_scan && step.is_float;
  const Tag of_identity = gives_identity ? rules.apply({total, total}, total.bits).tag : Tag::exact;
  for (const uint32_t lane : lanes) {
    const Operand earlier = total, next = operand(machine, step.src[0], lane);
    if (lane == lanes[0] && !step.is_float) {
      total = next;
    } else if (lane == lanes[0] && (step.form.op == Op::fmin || step.form.op == Op::fmax)) {
      total = {next.bits, ir::is_nan(next.bits, bits) ? Tag::ambiguous : rules.apply({next, next}, next.bits).tag};
    } else {
      total.bits = lane == lanes[0] ? next.bits : ir::evaluate(step.form, {earlier.bits, next.bits});
      total.tag = rules.apply({earlier, next}, total.bits).tag;
    }
    const Tag before = lane == lanes[0] ? of_identity : earlier.tag;
    set_tag(step.dst, lane, step.op == Op::exclusive_scan ? before : total.tag);
  }
  if (step.op != Op::reduce) return;
  for (const uint32_t lane : lanes) set_tag(step.dst, lane, total.tag);
}

void Tracker::collect_garbage() {
  Facts kept;
  std::vector<Tag> moved(facts_.size(), Tag::exact);
  size_t roots = 0;
  const auto keep = [&](Tag old) {
    ++roots;
    if (!Facts::names_fact(old)) return old;
    Tag& now = moved[index_of(old) - index_of(Tag::first_fact)];
    return now == Tag::exact ? now = kept.add(facts_[old]) : now;
  };
  for (const Slot slot : tags_.ids()) {
    for (Tag& lane : tags_[slot]) lane = doubtful_[slot] ? keep(lane) : Tag::exact;
  }
  for (auto& [slot, lanes] : halves_) {
    for (Halves& halves : lanes) halves = {keep(halves[0]), keep(halves[1])};
  }
  const auto keep_all = [&](Shadow& shadow) {
    for (ByteTag& byte : shadow.tags()) {
      const Tag now = keep(static_cast<Tag>(byte.tag));
      if (Facts::names_fact(now)) byte.tag = index_of(now) & 0x1FFFFFFF;  // A page that is only read takes no memory.
    }
  };
  std::for_each(regions_.begin(), regions_.end(), keep_all);
  keep_all(frames_);
  facts_ = std::move(kept);
  code_ranges_.clear();
  collect_at_ = std::max({collect_at_, 2 * facts_.size(), roots / 16});
}

}  // namespace lockstep::interpreter
