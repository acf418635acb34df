#include "compiler/eu/program/effects.h"

#include "compiler/eu/isa/message.h"

namespace lockstep::eu {
namespace {

StateSet state_named(const Operand& operand) {
  switch (operand.file) {
    case File::flag: return State::flag;
    case File::accumulator: return State::accumulator;
    case File::control: return State::float_control;
    default: return 0;
  }
}

bool only_reads_memory(const Inst& send) {
  if (send.descriptor.reply_length() == 0) return false;
  const MessageKind kind = unpack(send.descriptor)->kind;
  return kind != MessageKind::atomic && kind != MessageKind::a64_atomic && kind != MessageKind::typed_atomic &&
         kind != MessageKind::fence;
}

// A move to the null register stalls until its source has arrived.
bool waits(const Inst& inst) {
  return inst.op == Opcode::wait || (inst.op == Opcode::mov && inst.dst.file == File::null && !writes_flag(inst));
}

}  // namespace

StateSet state_read(const Inst& inst) {
  StateSet state = state_named(inst.src[0]);
  if (is_predicated(inst)) state |= State::flag;
  if (is_float(inst.dst.type) || is_float(inst.src[0].type)) state |= State::float_control;
  if (is_send(inst.op)) state |= State::memory;
  return state;
}

StateSet state_written(const Inst& inst) {
  StateSet state = state_named(inst.dst);
  if (writes_flag(inst) && inst.flag == branch_flag) state |= State::flag;
  if (inst.writes_accumulator) state |= State::accumulator;
  if (waits(inst) || (is_send(inst.op) && !only_reads_memory(inst))) state |= State::memory;
  return state;
}

AccessCounts::AccessCounts(const MachineProgram& program)
    : reads(program.register_count()), writes(program.register_count()) {
  for (const Inst& inst : program.code) {
    if (is_register(inst.dst)) ++writes[inst.dst.number];
    for (const Operand& operand : inst.src) {
      if (is_register(operand)) ++reads[operand.number];
    }
  }
}

void AccessCounts::forget_reads(const Inst& inst) {
  for (const Operand& operand : inst.src) {
    if (is_register(operand)) --reads[operand.number];
  }
}

}  // namespace lockstep::eu
