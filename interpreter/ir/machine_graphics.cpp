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
    for (uint32_t lane = 0; lane < batch.lanes; ++lane) outputs.set(number, lane, known(slot, lane));
  }
}

Known Machine::known(Slot slot, uint32_t lane) const {
  if (slot == Slot::none) return {};
  Known value = ledger_ ? ledger_->doubt_in(slot, lane) : Known{};
  value.bits = static_cast<uint32_t>(get(slot, lane));
  return value;
}

void Machine::set_known(Slot slot, uint32_t lane, const Known& value) {
  const bool is_garbage = value.doubt == Doubt::undefined && !ledger_;
  set(slot, lane, (is_garbage ? garbage_.next() : value.bits) & low_mask(code_.slots[slot].bits));
  if (ledger_) ledger_->note_slot(slot, lane, value);
}

void Machine::input(const Step& step) {
  const auto number = static_cast<uint32_t>(step.offset);
  for (const uint32_t lane : active()) {
    Known value;
    if (step.op == ir::Op::is_helper) {
      value.bits = helpers_ >> lane & 1;
    } else if (step.op != ir::Op::none) {
      value = batch_->system_value(lane, step.op, number);
    } else {
      const graphics::Offset offset{known(step.src[0], lane), known(step.src[1], lane)};
      const Known sample = known(step.src[2], lane);
      value = batch_->input(lane, number, static_cast<ir::Interpolation>(step.target),
                            step.src[0] == Slot::none ? nullptr : &offset);
      if (sample.bits != 0 || !sample.is_exact()) value = value.with(Doubt::undefined);
    }
    set_known(step.dst, lane, value);
  }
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
