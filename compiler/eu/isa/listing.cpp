#include "compiler/eu/isa/listing.h"

#include <fmt/format.h>

#include <vector>

#include "compiler/eu/isa/message.h"
#include "compiler/eu/isa/xe/spelling.h"
#include "support/bits.h"

namespace lockstep::eu {
namespace {

template <class Enum>
std::string_view spell(Enum value, std::initializer_list<std::string_view> names) {
  const auto index = static_cast<size_t>(value);
  return index < names.size() ? names.begin()[index] : "?";
}

std::string_view type_name(Type type) {
  return spell(type, {"ud", "d", "uw", "w", "ub", "b", "df", "f", "uq", "q", "hf", "uv", "v", "vf"});
}

std::string flag_name(const Inst& inst) { return fmt::format("f{}.{}", inst.flag / 2, inst.flag % 2); }

bool is_xe(const Device& device) { return device.generation > Generation::gen9; }

std::string guard(const Inst& inst) {
  if (inst.predicate == Predicate::none) return inst.no_mask ? "(W)" : "";
  const auto mode = spell(inst.predicate, {"", "", ".anyv", ".allv", ".any2h", ".all2h", ".any4h", ".all4h", ".any8h",
                                           ".all8h", ".any16h", ".all16h", ".any32h", ".all32h", ".any", ".all"});
  return fmt::format("({}{}{}{})", inst.no_mask ? "W&" : "", inst.invert_predicate ? "~" : "", flag_name(inst), mode);
}

std::string mnemonic(const Device& device, const Inst& inst) {
  if (is_xe(device) && is_send(inst.op)) return fmt::format("send.{}", xe::unit_name(inst.descriptor.unit()));
  if (inst.op == Opcode::sync) return fmt::format("sync.{}", xe::function_name(inst.sync));
  if (inst.op == Opcode::bfn) return fmt::format("bfn.0x{:02X}", inst.truth_table);
  const auto function = spell(inst.function, {"", ".inv", ".log", ".exp", ".sqt", ".rsqt", ".sin", ".cos", "?", ".fdiv",
                                              ".pow", "?", ".iqot", ".irem", ".invm", ".rsqtm"});
  return fmt::format("{}{}{}", info(inst.op).mnemonic, function, inst.backward ? ".b" : "");
}

std::string place(const Device& device, const Operand& operand) {
  const int64_t byte = operand.byte(device.register_bytes);
  if (operand.is_indirect()) return fmt::format("r[a0.{},{}]", operand.address, byte);
  const std::string_view file = prefix_of(operand.file);
  if (operand.file == File::null) return std::string(file);
  const int64_t offset = byte % device.register_bytes, size = size_of(operand.type);
  return fmt::format("{}{}.{}{}", file, byte / device.register_bytes, offset / size,
                     offset % size == 0 ? "" : fmt::format("+{}", offset % size));
}

std::string region(const Device& device, const Inst& inst, unsigned index) {
  const Region r = inst.src[index].region;
  if (info(inst.op).format == Format::ternary && is_xe(device)) {
    return index == 2 ? fmt::format("<{}>", r.vertical) : fmt::format("<{};{}>", r.vertical, r.horizontal);
  }
  if (info(inst.op).format == Format::ternary && r.width != 0) {
    const unsigned last = r.element(inst.exec_size - 1);
    if (last == 0) return index == 2 ? "<0>" : "<0;0>";
    if (last == inst.exec_size - 1U) return index == 2 ? "<1>" : "<2;1>";  // iga64's spelling of "consecutive".
  }
  if (r.vertical == Region::address_per_row) return fmt::format("<{},{}>", r.width, r.horizontal);
  return fmt::format("<{};{},{}>", r.vertical, r.width, r.horizontal);
}

std::string swizzle(const Inst& inst) {
  if (inst.swizzle == identity_swizzle) return "";
  std::string text = ".";
  for (unsigned i = 0; i < 4; ++i) text += "xyzw"[inst.swizzle >> 2 * i & 3];
  return text;
}

std::string source_text(const Device& device, const Inst& inst, unsigned index) {
  const Operand& operand = inst.src[index];
  const std::string_view negation = !operand.negate ? "" : is_logic(inst.op) ? "~" : "-";
  std::string value;
  if (operand.file != File::immediate) {
    value = place(device, operand) + region(device, inst, index) + (index == 0 ? swizzle(inst) : "");
  } else if (is_signed(operand.type) && !is_packed_vector(operand.type)) {
    value = std::to_string(sign_extend(operand.bits, 8 * size_of(operand.type)));
  } else {
    value = fmt::format("0x{:X}", operand.bits);
  }
  return fmt::format("{}{}{}:{}", negation, operand.abs ? "(abs)" : "", value, type_name(operand.type));
}

std::string alu_operands(const Device& device, const Inst& inst) {
  std::string text;
  if (inst.condition != Condition::none) {
    const auto condition = spell(inst.condition, {"", "eq", "ne", "gt", "ge", "lt", "le", "?", "?", "un"});
    text = fmt::format(" ({}){}", condition, flag_name(inst));
  }
  if (starts_macro(inst.function)) text = " (eo)" + flag_name(inst);
  text += fmt::format(" {}{}<{}>:{}", inst.saturate ? "(sat)" : "", place(device, inst.dst), inst.dst.region.horizontal,
                      type_name(inst.dst.type));
  for (unsigned i = 0; i < source_count(inst); ++i) text += " " + source_text(device, inst, i);
  if (inst.op == Opcode::smov) text += " " + source_text(device, inst, 1);
  return text;
}

std::string send_operands(const Device& device, const Inst& inst) {
  if (is_xe(device)) return xe::send_operands(device, inst);
  const auto whole = [&](const Operand& operand) {
    return operand.file == File::null
               ? " null"
               : fmt::format(" r{}", operand.byte(device.register_bytes) / device.register_bytes);
  };
  const bool is_bindless = inst.extended_in_a0.form != ExtendedInA0::Form::none;
  return fmt::format("{}{}{} {} {}", whole(inst.dst), whole(inst.src[0]),
                     inst.op == Opcode::sends ? whole(inst.src[1]) : "",
                     is_bindless ? fmt::format("a0.{}", 2 * inst.extended_in_a0.dword)
                                 : fmt::format("0x{:X}", inst.descriptor.extended),
                     inst.descriptor_in_a0 ? "a0.0" : fmt::format("0x{:08X}", inst.descriptor.message));
}

std::string operands(const Device& device, const Inst& inst) {
  const std::string channels = fmt::format(" ({}|M{})", inst.exec_size, inst.first_channel);
  switch (info(inst.op).format) {
    case Format::bare: return "";
    case Format::wait: return " n0.0<0;1,0>:ud";
    case Format::sync: return xe::sync_operand(inst);
    case Format::jump: return fmt::format(" L{}", inst.jip);
    case Format::jip: return fmt::format("{} L{}", channels, inst.jip);
    case Format::jip_uip: return fmt::format("{} L{} L{}", channels, inst.jip, inst.uip);
    case Format::call: return fmt::format("{} {} L{}", channels, place(device, inst.dst), inst.jip);
    case Format::ret: return fmt::format("{} {}", channels, place(device, inst.src[0]));
    case Format::send:
    case Format::split_send: return channels + send_operands(device, inst);
    default: return channels + alu_operands(device, inst);
  }
}

std::string options(const Device& device, const Inst& inst) {
  std::string text(spell(inst.thread_control, {"", ",Atomic", ",Switch"}));
  if (inst.writes_accumulator && device.generation < Generation::xe2) text += ",AccWrEn";
  if (is_send(inst.op) && inst.descriptor.ends_thread()) text += ",EOT";
  if (is_xe(device)) text += xe::options(device, inst);
  return text.empty() ? text : fmt::format(" {{{}}}", text.substr(1));
}

std::string unguarded(const Device& device, const Inst& inst) {
  return mnemonic(device, inst) + operands(device, inst) + options(device, inst);
}

}  // namespace

std::string_view prefix_of(File file) {
  return spell(file, {"null", "r", "?", "a", "acc", "f", "ce", "sr", "cr", "n", "s", "msg"});
}

std::string to_string(const Device& device, const Inst& inst) {
  const std::string prefix = guard(inst);
  return prefix + (prefix.empty() ? "" : " ") + unguarded(device, inst);
}

std::string form_of(const Device& device, const Inst& inst) {
  if (inst.op == Opcode::bfn) return std::string(info(inst.op).mnemonic);
  if (!is_send(inst.op)) return mnemonic(device, inst);
  if (has_late_descriptor(inst)) return "send: descriptor in a0";
  const Result<Message> message = device.unpack(inst);
  return fmt::format("send: {}", message ? name(message->kind) : "unknown");
}

std::string listing(const Device& device, std::span<const Inst> code) {
  std::vector<bool> labelled(code.size());
  for (const Inst& inst : code) {
    if (is_branch(inst.op) && inst.jip < code.size()) labelled[inst.jip] = true;
    if (has_uip(inst.op) && inst.uip < code.size()) labelled[inst.uip] = true;
  }
  std::string text;
  for (size_t i = 0; i < code.size(); ++i) {
    if (labelled[i]) text += fmt::format("L{}:\n", i);
    text += fmt::format("{:<9} {}", guard(code[i]), unguarded(device, code[i]));
    if (is_send(code[i].op) && !has_late_descriptor(code[i])) {
      if (const auto message = device.unpack(code[i])) text += fmt::format("  // {}", name(message->kind));
    }
    text += '\n';
  }
  return text;
}

}  // namespace lockstep::eu
