#include "oracle/diagnose/history.h"

namespace lockstep {

using interpreter::Action;
using interpreter::Machine;
using interpreter::Slot;
using interpreter::Step;

namespace {

constexpr uint32_t most_events = 1 << 19;

bool has_data(const Step& step) {
  return step.dst != Slot::none || step.action == Action::store || step.action == Action::atomic;
}

}  // namespace

History::EventId History::last_writer(uint32_t buffer, uint32_t offset) const {
  const auto found = writers_.find({buffer, offset});
  return found == writers_.end() ? EventId::none : found->second;
}

// A sum, so that the order of operands does not count.
uint64_t History::hash_of(const Event& event) {
  uint64_t hash = mix(index_of(event.op), event.value);
  for (const Input& input : event.inputs) hash += scramble(input.value);
  return hash;
}

void History::begin_workgroup(const Machine& machine) {
  lanes_ = machine.invocations();
  definitions_.assign(lanes_ * machine.code().slots.size(), EventId::none);
  pending_.resize(lanes_);
}

void History::before(const Machine& machine, const Step& step) {
  if (!has_data(step)) return;
  if (events_.size() > most_events) throw StopRun(Status::out_of_steps, "the run is too long to record");
  // An address means nothing in another stage, so an access has only its data for inputs.
  const size_t first = step.action == Action::load || step.action == Action::store || step.action == Action::atomic;
  for (const uint32_t lane : machine.active()) {
    pending_[lane] = {};
    for (size_t i = first; i < step.src.size() && step.src[i] != Slot::none; ++i) {
      pending_[lane][i - first] = {definition(step.src[i], lane), machine.get(step.src[i], lane)};
    }
  }
}

void History::after(const Machine& machine, const Step& step) {
  if (!has_data(step)) return;
  const interpreter::Origin& origin = machine.code().origins[machine.index_of_step(step)];
  const ir::Instr instr =
      origin.value == ir::Value::none ? ir::Instr() : machine.code().module->functions[origin.function][origin.value];
  const uint32_t line = watched_ == machine.code().module->stage ? instr.line : 0;
  const bool only_moves = step.action == Action::copy || step.action == Action::store;
  for (const uint32_t lane : machine.active()) {
    const uint64_t value = step.dst == Slot::none ? pending_[lane][0].value : machine.get(step.dst, lane);
    const ir::Op op = step.action == Action::alu ? step.form.op : step.action == Action::load ? ir::Op::load : instr.op;
    const EventId id = events_.add({line, op, only_moves, value, pending_[lane]});
    computed_.insert(hash_of(events_[id]));
    if (step.dst != Slot::none) definition(step.dst, lane) = id;
    if (step.action == Action::load || step.action == Action::store || step.action == Action::atomic) {
      access(machine, step, lane, id);
    }
  }
}

void History::access(const Machine& machine, const Step& step, uint32_t lane, EventId id) {
  const auto [region, offset] = machine.location(lane);
  if (step.action != Action::load) {
    for (unsigned i = 0; i < machine.access_bytes(step); ++i) writers_[{region, offset + i}] = id;
    return;
  }
  const EventId writer = last_writer(region, offset);
  Event& load = events_[id];
  load.only_moves = writer != EventId::none && events_[writer].only_moves && events_[writer].value == load.value;
  if (load.only_moves) load.inputs[0] = {writer, load.value};
}

}  // namespace lockstep
