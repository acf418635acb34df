// The rules of `Level::selected`, which ask only that an instruction has a meaning. The device has those of the later
// levels. Each function returns the first of its rules that is broken, and may assume that those checked before it
// hold.
#include "compiler/eu/isa/validate.h"
#include "support/bits.h"

namespace lockstep::eu {
namespace {

using Broken = const char*;  // The rule that is broken, or null.

bool is_power_of_two(unsigned value) { return value != 0 && (value & (value - 1)) == 0; }
unsigned offset_in_register(const Device& device, const Operand& operand) {
  return operand.offset & (device.register_bytes - 1);
}

Broken header_meaning(const Device& device, const Inst& inst) {
  const bool predicated = inst.predicate != Predicate::none, conditional = inst.condition != Condition::none;
  const unsigned end = inst.first_channel + inst.exec_size;
  if (!is_power_of_two(inst.exec_size) || end > 32) return "the channels are not a power of two within 32";
  if ((predicated || writes_flag(inst)) && (inst.flag / 2U >= device.flag_registers || end + inst.flag % 2 * 16 > 32)) {
    return "the flag bits lie outside a flag register";
  }
  if ((inst.op == Opcode::math) != (inst.function != MathFunction::none)) return "math alone has a function";
  if (inst.backward && inst.op != Opcode::goto_) return "goto alone can be backward";
  if (!is_alu(inst.op) && (conditional || inst.saturate || inst.writes_accumulator)) {
    return "only ALU instructions have result modifiers";
  }
  switch (inst.op) {
    case Opcode::cmp: return conditional ? nullptr : "cmp needs a conditional modifier";
    case Opcode::csel: return conditional && !predicated ? nullptr : "csel needs a condition and takes no predicate";
    case Opcode::sel: return predicated != conditional ? nullptr : "sel needs either a predicate or a condition";
    case Opcode::math: return conditional ? "math has no conditional modifier" : nullptr;
    case Opcode::else_:
    case Opcode::endif:
    case Opcode::join:
    case Opcode::nop: return predicated ? "this opcode takes no predicate" : nullptr;
    case Opcode::jmpi:
    case Opcode::wait: return inst.no_mask && end == 1 ? nullptr : "jmpi and wait are NoMask with one channel";
    default: return nullptr;
  }
}

Broken place_meaning(const Operand& operand) {
  if (is_packed_vector(operand.type)) return "a vector type needs an immediate";
  if (operand.is_indirect()) return operand.file == File::grf ? nullptr : "only the GRF is addressed indirectly";
  if (operand.region.vertical == Region::address_per_row) return "an address for each row needs indirect addressing";
  return (operand.offset & (size_of(operand.type) - 1)) == 0 ? nullptr : "an operand is not aligned to its type";
}

Broken source_meaning(const Device& device, const Inst& inst, const Operand& operand) {
  if (operand.file == File::null) {  // Intel's compiler leaves instructions that read and write nothing.
    const bool does_nothing = inst.dst.file == File::null && !writes_flag(inst) && !inst.writes_accumulator;
    if (!does_nothing || device.generation == Generation::gen9) return "a source is null";
  }
  if (is_float(operand.type) != is_float(inst.src[0].type)) return "integer and float sources are mixed";
  if (operand.abs && is_logic(inst.op)) return "logic instructions take no abs";
  if (operand.file == File::immediate) {
    const unsigned bits = is_packed_vector(operand.type) ? 32 : 8 * size_of(operand.type);
    return operand.bits <= low_mask(bits) ? nullptr : "an immediate has more bits than its type";
  }
  if (!is_power_of_two(operand.region.width)) return "a source's width is not a power of two";
  return place_meaning(operand);
}

Broken alu_meaning(const Device& device, const Inst& inst) {
  const Operand& dst = inst.dst;
  if (dst.file == File::immediate || dst.file == File::channel_enable) return "the destination is read-only";
  if (dst.has_modifier()) return "the destination has a source modifier";
  if (dst.region.horizontal == 0) return "the destination's stride is 0";
  if (dst.region.vertical == Region::address_per_row) return "the destination has an address for each row";
  if (const Broken broken = place_meaning(dst)) return broken;
  for (const Operand& operand : sources_of(inst)) {
    if (const Broken broken = source_meaning(device, inst, operand)) return broken;
  }
  Domain domain = info(inst.op).domain;
  if (inst.op == Opcode::math) domain = is_integer_division(inst) ? Domain::integer : Domain::real;
  if (device.generation > Generation::gen9 && (inst.op == Opcode::mad || inst.op == Opcode::csel)) domain = Domain::any;
  const bool real = is_float(inst.src[0].type);
  if (domain == Domain::real && !real) return "this operation takes floats";
  if (domain == Domain::integer && (real || is_float(dst.type))) return "this operation takes integers";
  return nullptr;
}

Broken send_meaning(const Device& device, const Inst& inst) {
  if (has_late_descriptor(inst)) return nullptr;
  const auto holds = [&](const Operand& operand, unsigned length) {
    if (operand.file == File::scalar) return &operand == inst.src.data();
    if (length == 0) return operand.file == File::null;
    return operand.file == File::grf && !operand.is_indirect() && offset_in_register(device, operand) == 0;
  };
  const Descriptor descriptor = inst.descriptor;
  if (inst.op != Opcode::sends && descriptor.second_length() != 0) return "send has one payload";
  const bool whole = holds(inst.dst, descriptor.reply_length()) && holds(inst.src[0], descriptor.first_length()) &&
                     (inst.op != Opcode::sends || holds(inst.src[1], descriptor.second_length()));
  return whole ? nullptr : "payloads and replies are whole direct registers, or null if they have no length";
}

Broken plane_meaning(const Device& device, const Inst& inst) {
  for (const Operand& operand : {inst.dst, inst.src[0], inst.src[1]}) {
    if (operand.file != File::grf || operand.type != Type::f || operand.is_indirect() || operand.has_modifier()) {
      return "pln takes plain registers of floats";
    }
  }
  if (inst.exec_size != 8 && inst.exec_size != 16) return "pln has 8 or 16 channels";
  const bool aligned =
      offset_in_register(device, inst.src[0]) % plane_bytes == 0 && offset_in_register(device, inst.src[1]) == 0;
  return aligned ? nullptr : "a plane is aligned to an oword, and barycentrics to a register";
}

Broken operands_meaning(const Device& device, const Inst& inst) {
  if (is_alu(inst.op)) return alu_meaning(device, inst);
  if (is_send(inst.op)) return send_meaning(device, inst);
  return inst.op == Opcode::pln ? plane_meaning(device, inst) : nullptr;
}

}  // namespace

std::optional<std::string_view> broken_rule(const Device& device, const Inst& inst, Level level) {
  if (const Broken broken = header_meaning(device, inst)) return broken;
  if (const Broken broken = operands_meaning(device, inst)) return broken;
  if (level == Level::selected) return std::nullopt;
  if (const Broken broken = device.broken_restriction(inst, level)) return broken;
  return std::nullopt;
}

}  // namespace lockstep::eu
