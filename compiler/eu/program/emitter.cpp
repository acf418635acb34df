#include "compiler/eu/program/emitter.h"

#include <algorithm>

namespace lockstep::eu {

Emitter Emitter::group(unsigned width, unsigned first_channel) const {
  Emitter part = *this;
  part.width_ = width;
  part.first_channel_ = first_channel;
  return part;
}

Emitter Emitter::unmasked(unsigned width) const {
  Emitter all = group(width, 0);
  all.no_mask_ = true;
  return all;
}

Emitter Emitter::channels_of(const Inst& inst) const {
  Emitter same = group(inst.exec_size, inst.first_channel);
  same.no_mask_ = inst.no_mask;
  return same;
}

Operand Emitter::storage(Type type, unsigned bytes) const {
  program_->registers.push_back({.size = static_cast<uint16_t>(align_up(bytes, register_bytes) / register_bytes)});
  return source(File::grf, program_->register_count() - 1, type, 0, strided(1));
}

Operand Emitter::temporary(Type type, unsigned stride) const {
  const unsigned pitch = stride * size_of(type);
  const Operand operand = storage(type, width_ * pitch);
  if (!no_mask_ && width_ == program_->simd()) program_->registers.back().pitch = static_cast<uint8_t>(pitch);
  return with_stride(operand, width_ == 1 ? 0 : stride);
}

Operand Emitter::variable(Type type) const {
  const Operand operand = temporary(type);
  program_->registers.back().variable = true;
  return operand;
}

Inst& Emitter::emit(Opcode op, const Operand& dst, const Operand& a, const Operand& b, const Operand& c) const {
  Inst& inst = out_->emplace_back();
  inst.op = op;
  inst.exec_size = static_cast<uint8_t>(width_);
  inst.first_channel = static_cast<uint8_t>(first_channel_);
  inst.no_mask = no_mask_;
  inst.dst = as_destination(dst);
  inst.src = {a, b, c};
  return inst;
}

Inst& Emitter::math(MathFunction function, const Operand& dst, const Operand& a, const Operand& b) const {
  Inst& inst = emit(Opcode::math, dst, a, b);
  inst.function = function;
  return inst;
}

Operand Emitter::compute(Opcode op, const Operand& a, const Operand& b) const {
  const Operand result = temporary(a.type);
  emit(op, result, a, b);
  return result;
}

Operand Emitter::converted(Type type, const Operand& from) const {
  const Operand result = temporary(type);
  mov(result, from);
  return result;
}

namespace {

// A comparison writes all ones or zero in elements as wide as those it executes on.
Type comparison_type(const Operand& compared) { return signed_type(std::max(size_of(compared), 2U)); }

}  // namespace

void Emitter::test(Condition condition, const Operand& a, const Operand& b) const {
  emit(Opcode::cmp, null_destination(comparison_type(a)), a, b).condition = condition;
}

void Emitter::compare(Condition condition, const Operand& boolean, const Operand& a, const Operand& b) const {
  const Operand mask = size_of(a) == 4 ? as_signed(boolean) : temporary(comparison_type(a));
  Inst& inst = emit(Opcode::cmp, mask, a, b);
  inst.condition = condition;
  inst.flag = unread_flag;
  if (size_of(a) != 4) mov(as_signed(boolean), size_of(a) == 8 ? part_of(mask, Type::d, 0) : mask);
}

void Emitter::select(const Operand& dst, const Operand& if_set, const Operand& if_clear) const {
  predicated(emit(Opcode::sel, as_unsigned(dst), as_unsigned(if_set), as_unsigned(if_clear)));
}

void Emitter::choose(Condition condition, const Operand& dst, const Operand& a, const Operand& b) const {
  emit(Opcode::sel, dst, a, b).condition = condition;
}

Inst& Emitter::send(const Message& message, const Operand& reply, const Operand& first, const Operand& second) const {
  // The descriptor shapes a send's data, so its operands only name registers.
  const auto start = [](const Operand& operand) {
    return source(operand.file, operand.number, Type::ud, operand.offset);
  };
  const Opcode op = is_register(second) ? Opcode::sends : Opcode::send;
  Inst& inst = emit(op, start(reply), start(first), start(second));
  inst.descriptor = pack(message, op);
  return inst;
}

Inst& Emitter::control(Opcode op, Label defines, Label target) const {
  Inst& inst = emit(op, {});
  inst.jip = index_of(defines);
  inst.uip = index_of(target);
  return inst;
}

}  // namespace lockstep::eu
