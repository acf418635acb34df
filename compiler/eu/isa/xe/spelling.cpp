#include "compiler/eu/isa/xe/spelling.h"

#include <fmt/format.h>

#include "compiler/eu/isa/xe/fields.h"

namespace lockstep::eu::xe {
namespace {

std::string registers_of(const Operand& operand) {
  if (operand.file == File::scalar) return fmt::format("r[s0.{}]", operand.offset);
  return operand.file == File::null ? "null" : fmt::format("r{}", operand.number);
}

}  // namespace

std::string_view unit_name(unsigned unit) {
  static constexpr std::array<std::string_view, 16> names{"null", "?",    "smpl", "gtwy", "dc2", "rc",  "urb", "ts",
                                                          "vme",  "dcro", "dc0",  "pixi", "dc1", "tgm", "slm", "ugm"};
  return names[unit % names.size()];
}

std::string_view function_name(SyncFunction function) {
  switch (function) {
    case SyncFunction::allrd: return "allrd";
    case SyncFunction::allwr: return "allwr";
    case SyncFunction::bar: return "bar";
    default: return "nop";
  }
}

std::string sync_operand(const Inst& sync) {
  if (sync.src[0].file == File::null) return " null";
  if (sync.sync != SyncFunction::allrd && sync.sync != SyncFunction::allwr)
    return fmt::format(" 0x{:X}", sync.src[0].bits);
  std::string tokens;
  for (unsigned token = 0; token < 32; ++token) {
    if ((sync.src[0].bits >> token & 1) != 0) tokens += fmt::format("{}${}", tokens.empty() ? "" : ",", token);
  }
  return fmt::format(" ({})", tokens);
}

std::string send_operands(const Device& device, const Inst& send) {
  const Descriptor descriptor = send.descriptor;
  const ExtendedInA0::Form form = send.extended_in_a0.form;
  const bool spells_length = device.generation > Generation::gen12 && form != ExtendedInA0::Form::whole;
  const uint32_t shown = descriptor.extended & (spells_length ? ~0x7FFU : ~0x3FU);
  std::string extended = fmt::format("0x{:X}", shown);
  if (form != ExtendedInA0::Form::none)
    extended = fmt::format("{}a0.{}", shown == 0 ? "" : extended + ':', send.extended_in_a0.dword);
  std::string payloads = registers_of(send.src[0]);
  if (send.src[0].file != File::scalar) {  // A gathered payload is the only one.
    payloads += ' ' + registers_of(send.src[1]);
    if (spells_length) payloads += fmt::format(":{}", descriptor.second_length());
  }
  return fmt::format(" {} {} {} {}", registers_of(send.dst), payloads, extended,
                     send.descriptor_in_a0 ? "a0.0" : fmt::format("0x{:08X}", descriptor.message));
}

std::string options(const Device& device, const Inst& inst) {
  constexpr std::array<std::string_view, 7> pipes{"F", "I", "L", "M", "S", "A", ""};
  constexpr std::array<std::string_view, 4> uses{"", "", ".src", ".dst"};
  const bool implies_offset = device.generation >= Generation::xe2 && inst.descriptor.unit() == code::global_memory;
  std::string text = inst.extended_in_a0.form == ExtendedInA0::Form::offset && !implies_offset ? ",ExBSO" : "";
  const auto [distance, pipe, use, token] = inst.waits;
  if (distance != 0) text += fmt::format(",{}@{}", pipes[static_cast<size_t>(pipe)], distance);
  if (use != Waits::Token::none) text += fmt::format(",${}{}", token, uses[static_cast<size_t>(use)]);
  return text;
}

}  // namespace lockstep::eu::xe
