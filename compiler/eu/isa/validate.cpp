// The checks that need more than one instruction: the size of the register files, messages and control flow.
#include "compiler/eu/isa/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "compiler/eu/isa/listing.h"
#include "compiler/eu/isa/message.h"

namespace lockstep::eu {
namespace {

using Problem = std::optional<std::string>;

constexpr const char* outside_its_file = "an operand lies outside its register file";

class Bounds {
 public:
  Bounds(const Device& device, Level level, uint32_t registers)
      : device_(device),
        level_(level),
        register_bytes_(device.register_bytes),
        registers_(level >= Level::allocated ? std::min(registers, device.max_registers) : registers) {}

  bool hold(const Inst& inst) const {
    if (is_send(inst.op)) {
      const unsigned listed_bytes = inst.src[0].file == File::scalar ? 1 : register_bytes_;
      return holds(inst.dst, inst.descriptor.reply_length() * register_bytes_) &&
             holds(inst.src[0], inst.descriptor.first_length() * listed_bytes) &&
             (inst.op != Opcode::sends || holds(inst.src[1], inst.descriptor.second_length() * register_bytes_));
    }
    if (inst.op == Opcode::call || inst.op == Opcode::ret)
      return holds(inst.op == Opcode::call ? inst.dst : inst.src[0], 8);
    if (inst.op == Opcode::pln) {
      return holds(inst.src[0], plane_bytes) && holds(inst.src[1], barycentric_bytes(inst.exec_size)) &&
             holds(inst.dst, destination_span(inst.dst, inst.exec_size));
    }
    if (!is_alu(inst.op)) return true;
    for (unsigned i = 0; i < source_count(inst); ++i) {
      const Operand& operand = inst.src[i];
      if (operand.file == File::immediate) continue;
      if (operand.region.vertical == Region::address_per_row) {
        if (operand.address + (inst.exec_size - 1U) / operand.region.width >= address_words()) return false;
      } else if (!holds(operand, source_span(operand, inst.exec_size))) {
        return false;
      }
    }
    return holds(inst.dst, destination_span(inst.dst, inst.exec_size));
  }

 private:
  unsigned address_words() const { return level_ == Level::selected ? 32 : 16; }

  bool holds(const Operand& operand, unsigned span) const {
    if (operand.is_indirect()) return operand.address < address_words();
    const auto within = [&](int64_t size) {
      return operand.byte(register_bytes_) >= 0 && operand.byte(register_bytes_) + span <= size;
    };
    const auto within_each = [&](uint32_t count, int32_t size) {
      return operand.number < count && operand.offset >= 0 && operand.offset + int64_t{span} <= size;
    };
    switch (operand.file) {
      case File::grf: return within(int64_t{registers_} * register_bytes_);
      case File::address: return within(2 * address_words());
      case File::accumulator:
        return within(level_ == Level::selected ? 32 * size_of(operand.type) : device_.accumulators * register_bytes_);
      case File::flag: return within_each(device_.flag_registers, 4);
      case File::scalar: return within(register_bytes_);
      case File::message:
      case File::channel_enable: return within(4);
      case File::state: return within(16);
      case File::control:
      case File::notification: return within(12);
      default: return operand.byte(register_bytes_) == 0;
    }
  }

  const Device& device_;
  Level level_;
  uint32_t register_bytes_, registers_;
};

Problem message_problem(const Device& device, const Inst& inst) {
  if (has_late_descriptor(inst)) return std::nullopt;
  const Result<Message> message = device.unpack(inst);
  if (!message) return message.error().message;
  const bool is_scratch = message->kind == MessageKind::scratch_read || message->kind == MessageKind::scratch_write;
  unsigned lanes = is_scratch && !inst.no_mask ? 16 : 32;
  if (device.layout(*message).addresses != 0) lanes = message->simd;
  if (inst.exec_size > lanes) {
    return "the message has fewer lanes than the instruction";
  }
  if (inst.descriptor.ends_thread() && inst.predicate != Predicate::none) return "the end of thread is predicated";
  return std::nullopt;
}

Problem target_problem(std::span<const Inst> code, uint32_t at) {
  const Inst& inst = code[at];
  if (inst.jip >= code.size() || (has_uip(inst.op) && inst.uip >= code.size())) return "a target lies outside the code";
  const auto require = [](bool holds, const char* otherwise) { return holds ? Problem() : otherwise; };
  switch (inst.op) {
    case Opcode::call:
    case Opcode::jmpi: return std::nullopt;
    case Opcode::while_: return require(inst.jip <= at, "while branches forward");
    case Opcode::join: return require(inst.jip >= at, "JIP points backward");
    case Opcode::endif: return require(inst.jip > at, "JIP does not point forward");
    default: break;
  }
  if (inst.backward) return require(inst.uip <= at, "a backward goto branches forward");
  if (inst.jip <= at || inst.jip > inst.uip) return "JIP does not lie between the branch and its UIP";
  const bool leaves_loop = inst.op == Opcode::break_ || inst.op == Opcode::cont;
  const Inst& target = code[inst.uip];
  return require(!leaves_loop || (target.op == Opcode::while_ && target.jip <= at), "UIP is not an enclosing while");
}

// `open` holds the ifs that have not met their endif.
Problem nesting_problem(std::span<const Inst> code, uint32_t at, std::vector<uint32_t>& open) {
  const Inst& inst = code[at];
  if (inst.op == Opcode::if_) {
    open.push_back(at);
    if (code[inst.uip].op != Opcode::endif) return "UIP is not an endif";
    if (inst.jip != inst.uip && code[inst.jip - 1].op != Opcode::else_) return "JIP does not follow an else";
  } else if (inst.op == Opcode::else_) {
    // Mesa 23 and later point JIP at a nop that ends the arm.
    const bool skips_arm = inst.jip == inst.uip || (inst.jip + 1 == inst.uip && code[inst.jip].op == Opcode::nop);
    if (open.empty() || code[open.back()].jip != at + 1 || code[open.back()].uip != inst.uip || !skips_arm) {
      return "the else does not match the innermost if";
    }
  } else if (inst.op == Opcode::endif) {
    if (open.empty() || code[open.back()].uip != at) return "the endif does not match the innermost if";
    open.pop_back();
  } else if (inst.op == Opcode::while_ && !open.empty() && open.back() >= inst.jip) {
    return "the loop ends inside an if that it holds";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> validate_send(const Device& device, const Inst& send, Level level, uint32_t registers) {
  if (const auto broken = broken_rule(device, send, Level::outside)) return std::string(*broken);
  if (!Bounds(device, level, registers).hold(send)) return outside_its_file;
  return message_problem(device, send);
}

std::optional<std::string> validate(const Device& device, std::span<const Inst> code, Level level, uint32_t registers) {
  const Bounds bounds(device, level, registers);
  std::vector<uint32_t> open;
  for (uint32_t at = 0; at < code.size(); ++at) {
    const Inst& inst = code[at];
    Problem problem;
    if (const auto broken = broken_rule(device, inst, level)) {
      problem = *broken;
    } else if (!bounds.hold(inst)) {
      problem = outside_its_file;
    } else if (level != Level::outside && inst.extended_in_a0.form != ExtendedInA0::Form::none) {
      problem = "only outside code has bindless messages";
    } else if (is_send(inst.op)) {
      problem = message_problem(device, inst);
    } else if (is_branch(inst.op)) {
      problem = target_problem(code, at);
      if (!problem) problem = nesting_problem(code, at, open);
    }
    if (problem) return fmt::format("{}, at instruction {}: {}", *problem, at, to_string(device, inst));
  }
  if (!open.empty()) return fmt::format("the if at instruction {} has no endif", open.back());
  if (level == Level::outside && !code.empty()) return std::nullopt;  // Subroutines may follow the end of the thread.
  if (code.empty() || !is_send(code.back().op) || !code.back().descriptor.ends_thread()) {
    return "the last instruction does not end the thread";
  }
  return std::nullopt;
}

}  // namespace lockstep::eu
