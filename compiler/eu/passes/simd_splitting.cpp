// Splits each instruction that is too wide for the hardware into equal groups of channels.
#include <algorithm>

#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

constexpr unsigned max_operand_bytes = 2 * register_bytes;

bool mixes_float_widths(const Inst& inst) {
  return (inst.dst.type == Type::hf && inst.src[0].type == Type::f) ||
         (inst.dst.type == Type::f && inst.src[0].type == Type::hf);
}

// Every group of channels starts at the same place in a register as the first, or at a multiple of its own span.
unsigned narrowed_for(const Operand& operand, unsigned width) {
  if (!is_register(operand)) return width;
  const unsigned start = static_cast<unsigned>(operand.offset) % register_bytes;
  while (start + (width - 1) * pitch_of(operand) + size_of(operand) > max_operand_bytes) width /= 2;
  return width;
}

unsigned legal_width(const Inst& inst) {
  if (!is_alu(inst.op) || is_gather(inst)) return inst.exec_size;
  // Legalization may widen the destination to the execution type.
  unsigned width = std::min({unsigned{inst.exec_size}, 16U, max_operand_bytes / execution_type_size(inst)});
  if (inst.function >= MathFunction::iqot || mixes_float_widths(inst)) width = std::min(width, 8U);
  width = narrowed_for(inst.dst, width);
  for (const Operand& operand : inst.src) width = narrowed_for(operand, width);
  return width;
}

void append_group(const Inst& whole, unsigned first, unsigned width, std::vector<Inst>& code) {
  Inst& part = code.emplace_back(whole);
  part.exec_size = static_cast<uint8_t>(width);
  // The first channel must be a multiple of 4, and means nothing to an instruction without mask or flag.
  if (!whole.no_mask || is_predicated(whole) || writes_flag(whole)) part.first_channel += static_cast<uint8_t>(first);
  part.dst = from_channel(part.dst, first);
  for (Operand& operand : part.src) operand = from_channel(operand, first);
}

}  // namespace

bool split_wide_instructions(MachineProgram& program, const PassContext&) {
  std::vector<uint8_t> widths(program.size());
  size_t total = 0;
  for (uint32_t at = 0; at < program.size(); ++at) {
    widths[at] = static_cast<uint8_t>(legal_width(program.code[at]));
    total += program.code[at].exec_size / widths[at];
  }
  if (total == program.size()) return false;

  std::vector<Inst> code;
  code.reserve(total);
  for (uint32_t at = 0; at < program.size(); ++at) {
    const Inst& whole = program.code[at];
    for (unsigned first = 0; first < whole.exec_size; first += widths[at]) append_group(whole, first, widths[at], code);
  }
  program.code = std::move(code);
  return true;
}

}  // namespace lockstep::eu
