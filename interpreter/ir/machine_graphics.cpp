// The machine's part in a draw: batches, inputs, quads and discards.
#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

using graphics::Doubt;
using graphics::Known;

void Machine::run(const graphics::Batch& batch, graphics::Outputs& outputs) {
  if (!std::exchange(batch_, &batch)) begin();
  helpers_ = batch.helpers;
  discarded_ = 0;
  run_workgroup(batch.lanes);
  ++workgroup_[0];
  outputs.discarded = helpers_ | discarded_;
  for (const auto& [number, slot] : code_.outputs) {
    outputs.set_exact(number, slots_[slot]);
    for (uint32_t lane = 0; ledger_ && lane < batch.lanes; ++lane) {
      if (!ledger_->doubt_in(slot, lane).is_exact()) outputs.set(number, lane, known(slot, lane));
    }
  }
}

void Machine::input(const Step& step) {
  const auto number = static_cast<uint32_t>(step.offset);
  const auto how = static_cast<ir::Interpolation>(step.target);
  const bool is_plain = step.op != ir::Op::is_helper && step.src[0] == Slot::none && step.src[2] == Slot::none &&
                        (code_.slots[step.dst].bits == 32 || step.op != ir::Op::none) && !is_wide(step.dst);
  if (graphics::Row row{}; is_plain && (step.op == ir::Op::none ? batch_->exact_inputs(number, how, row)
                                                                : batch_->exact_system_values(step.op, number, row))) {
    write_active(slots_[step.dst], row.data(), false);
    if (!ledger_) return;
    for (const uint32_t lane : active()) ledger_->note_slot(step.dst, lane, {});
    return;
  }
  const auto value_of = [&](uint32_t lane) -> Known {
    if (step.op == ir::Op::is_helper) return {static_cast<uint32_t>(helpers_ >> lane & 1)};
    if (step.op != ir::Op::none) return batch_->system_value(lane, step.op, number);
    if (step.src[0] != Slot::none) {
      const graphics::Offset offset{known(step.src[0], lane), known(step.src[1], lane)};
      return batch_->input(lane, number, how, &offset);
    }
    if (step.src[2] == Slot::none) return batch_->input(lane, number, how, nullptr);
    const Known sample = known(step.src[2], lane);
    const bool is_only_sample = sample.bits == 0 && sample.is_exact();
    return batch_->input(lane, number, how, nullptr).with(is_only_sample ? Doubt::none : Doubt::undefined);
  };
  for (const uint32_t lane : active()) set_known(step.dst, lane, value_of(lane));
}

void Machine::quad(const Step& step) {
  for (const uint32_t lane : active()) {
    const uint32_t from = (lane & ~3U) + (step.offset >> 2 * (lane % 4) & 3);
    set_known(step.dst, lane, is_quad_active(lane) ? known(step.src[0], from) : Known{0, Doubt::undefined});
  }
}

void Machine::either(const Step& step) {
  for (const uint32_t lane : active()) {
    const Known first = known(step.src[0], lane);
    set_known(step.dst, lane, is_loose(ledger_) ? first.or_else(known(step.src[1], lane), true) : first);
  }
}

void Machine::discard(const Step& step) {
  (step.op == ir::Op::demote ? helpers_ : discarded_) |= active_.first_64();
  if (step.op == ir::Op::discard) activate(Lanes::of_batch(0));
}

}  // namespace lockstep::interpreter
