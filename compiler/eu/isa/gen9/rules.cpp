// Each function returns the first of its rules that is broken, and may assume that those checked before it hold.
#include "compiler/eu/isa/gen9/rules.h"

#include <algorithm>
#include <bit>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/regions.h"

namespace lockstep::eu::gen9 {
namespace {

using Broken = const char*;  // The rule that is broken, or null.

constexpr uint32_t first_end_of_thread_register = 112;

bool is_ternary(const Inst& inst) { return info(inst.op).format == Format::ternary; }
bool is_dword(Type type) { return type == Type::d || type == Type::ud; }
bool is_single(Type type) { return type == Type::f || type == Type::vf; }
unsigned offset_in_register(const Operand& operand) { return operand.offset & (register_bytes - 1); }
unsigned stride_bytes(const Operand& dst) { return dst.region.horizontal * size_of(dst.type); }

// What `Level::legalized` adds.

Broken immediate_rules(const Inst& inst, const Operand& operand) {
  if (&operand != &sources_of(inst).back()) return "only the last source may be an immediate";
  if (operand.has_modifier()) return "an immediate takes no modifier";
  if (size_of(operand.type) == 1) return "there are no byte immediates";
  if (size_of(operand.type) == 8 && source_count(inst) > 1) return "a 64-bit immediate must be the only source";
  if (is_packed_vector(operand.type) &&
      (offset_in_register(inst.dst) % 16 != 0 || stride_bytes(inst.dst) != size_of(operand.type))) {
    return "a vector immediate needs an oword-aligned destination with its element's stride";
  }
  return nullptr;
}

Broken basic_source_rules(const Inst& inst) {
  for (const Operand& operand : sources_of(inst)) {
    const bool constant = operand.file == File::immediate;
    if (const Broken broken =
            constant ? immediate_rules(inst, operand) : broken_region_rule(operand, inst.exec_size, register_bytes)) {
      return broken;
    }
    if (operand.file > File::immediate && &operand != inst.src.data())
      return "only src0 may be an architecture register";
  }
  return nullptr;
}

bool is_consecutive(Region region, unsigned channels) {
  return (region.width == 1 || region.horizontal == 1) && (region.width >= channels || region.vertical == region.width);
}

Broken ternary_rules(const Inst& inst) {
  const Type type = inst.src[0].type;
  const auto is_placed = [](const Operand& operand) { return operand.file == File::grf && !operand.is_indirect(); };
  const auto is_typed = [&](const Operand& operand) {
    const bool half_or_single = operand.type == Type::f || operand.type == Type::hf;
    if (type == Type::f || type == Type::hf) return inst.op == Opcode::csel ? operand.type == Type::f : half_or_single;
    return operand.type == type && (is_dword(type) || (type == Type::df && inst.op == Opcode::mad));
  };
  if (!is_placed(inst.dst) || !std::all_of(inst.src.begin(), inst.src.end(), is_placed)) {
    return "three-source operands are direct general registers";
  }
  if (!is_typed(inst.dst) || !std::all_of(inst.src.begin(), inst.src.end(), is_typed)) {
    return "the three-source form cannot hold these types";
  }
  if (inst.predicate > Predicate::normal) return "the three-source form has only the normal predicate";
  if (inst.exec_size == 1) {
    // It is encoded as a group of channels with a write mask, so it would see another channel's enable and flag.
    if (!inst.no_mask || inst.predicate != Predicate::none || writes_flag(inst)) {
      return "a three-source instruction of one channel is NoMask and uses no flag";
    }
    const bool in_group = offset_in_register(inst.dst) % 16 < 4 * size_of(inst.dst.type);
    return in_group ? nullptr : "a three-source destination of one channel is among the first four of an oword";
  }
  if (inst.dst.region.horizontal != 1 || offset_in_register(inst.dst) % 16 != 0) {
    return "a three-source destination is packed and oword-aligned";
  }
  for (const Operand& operand : inst.src) {
    const unsigned end = offset_in_register(operand) + source_span(operand, inst.exec_size);
    if (operand.region.element(inst.exec_size - 1) == 0) {
      if (type == Type::df) return "a three-source instruction cannot broadcast a df scalar";
    } else if (!is_consecutive(operand.region, inst.exec_size) || offset_in_register(operand) % 16 != 0) {
      return "a three-source operand is scalar, or packed and oword-aligned";
    } else if (end > 2 * register_bytes) {
      return "a source spans more than two registers";
    }
  }
  return nullptr;
}

bool mixes_half_and_single(const Inst& inst) {
  bool half = inst.dst.type == Type::hf && inst.op != Opcode::cmp;
  bool single = inst.dst.type == Type::f && inst.op != Opcode::cmp;
  for (const Operand& operand : sources_of(inst)) {
    half |= operand.type == Type::hf;
    single |= is_single(operand.type);
  }
  return half && single;
}

Broken mixed_float_rules(const Inst& inst) {
  const bool packed_half = inst.dst.type == Type::hf && inst.dst.region.horizontal == 1 && inst.exec_size > 1;
  if ((packed_half || inst.dst.type == Type::f) && inst.exec_size > 8) {
    return "mixed f and hf has at most 8 channels unless the destination is strided hf";
  }
  if (packed_half && offset_in_register(inst.dst) % 16 != 0) return "a packed hf destination is oword-aligned";
  for (const Operand& operand : sources_of(inst)) {
    if (operand.is_indirect()) return "mixed f and hf takes no indirect source";
    if (inst.op == Opcode::math && operand.type == Type::hf && inst.exec_size > 1 && operand.region.element(1) == 1) {
      return "hf sources of mixed math are strided";
    }
  }
  return nullptr;
}

constexpr Broken wide_destination = "the destination spans more than two registers";

bool overruns_destination(const Inst& inst) {
  return !inst.dst.is_indirect() &&
         offset_in_register(inst.dst) + destination_span(inst.dst, inst.exec_size) > 2 * register_bytes;
}

Broken destination_rules(const Inst& inst) {
  const Operand& dst = inst.dst;
  const unsigned size = size_of(dst.type), execution = execution_type_size(inst), offset = offset_in_register(dst);
  if (!is_stride(dst.region.horizontal, 4)) return "the destination's stride has no encoding";
  if (inst.exec_size * std::max(size, execution) > 2 * register_bytes) return "the channels fill over two registers";
  if (overruns_destination(inst)) return wide_destination;
  const bool mixed = is_float(inst.src[0].type) && mixes_half_and_single(inst);
  if (const Broken broken = mixed ? mixed_float_rules(inst) : nullptr) return broken;
  if (inst.exec_size == 1 || execution <= size || (mixed && dst.type == Type::hf)) return nullptr;
  if (stride_bytes(dst) == 1) return is_raw_move(inst) ? nullptr : "a packed byte destination needs a raw move";
  if (size == 1 && is_raw_move(inst)) return nullptr;
  if (stride_bytes(dst) != execution) return "a narrower destination needs the stride of the execution type";
  const bool aligned = dst.is_indirect() || offset % execution == 0 || (size == 1 && offset % execution == 1);
  return aligned ? nullptr : "a narrower destination needs the alignment of the execution type";
}

Broken conversion_rules(const Inst& inst) {
  if (inst.op == Opcode::cmp) return nullptr;
  const Type to = inst.dst.type;
  for (const Operand& operand : sources_of(inst)) {
    const Type from = operand.type;
    if (from == to) continue;
    const bool half = from == Type::hf || to == Type::hf;
    const auto [least, most] = std::minmax({size_of(from), size_of(to)});
    if (most == 8 && (half || (least == 1 && inst.op == Opcode::mov))) {
      return "64-bit types do not convert directly to or from bytes and hf";
    }
    const bool in_dwords =
        offset_in_register(inst.dst) % 4 == 0 && (inst.exec_size == 1 || stride_bytes(inst.dst) == 4);
    if (half && is_float(from) != is_float(to) && !in_dwords) {
      return "a conversion between integers and hf writes aligned dwords";
    }
  }
  return nullptr;
}

Broken multiplication_rules(const Inst& inst) {
  const unsigned left = size_of(inst.src[0].type), right = size_of(inst.src[1].type);
  if (left == 8 || right == 8) return "integer mul takes no 64-bit source";
  if (right == 4 && left < 4) return "the dword of a mixed mul is src0";
  if (left == 4 && size_of(inst.dst.type) <= 4 && (inst.saturate || inst.condition != Condition::none)) {
    return "a mul that drops high bits takes no saturation or conditional modifier";
  }
  return right == 4 && inst.dst.file == File::accumulator ? "dword * dword cannot go to the accumulator" : nullptr;
}

Broken math_rules(const Inst& inst) {
  if (inst.dst.file != File::grf || inst.dst.is_indirect()) return "math writes a direct general register";
  const unsigned offset = offset_in_register(inst.dst), half_bytes = inst.exec_size / 2U * stride_bytes(inst.dst);
  const bool two_registers = offset + destination_span(inst.dst, inst.exec_size) > register_bytes;
  if (two_registers && (offset + half_bytes < register_bytes ||
                        offset + destination_span(inst.dst, inst.exec_size / 2U) > register_bytes)) {
    return "math splits its destination evenly between two registers";
  }
  for (const Operand& operand : sources_of(inst)) {
    if (operand.file > File::immediate || operand.is_indirect()) return "math reads direct general registers";
    if (operand.type == Type::df || inst.dst.type == Type::df) return "math takes no df";
    if (is_integer_division(inst) && (!is_dword(operand.type) || operand.has_modifier() || inst.exec_size > 8)) {
      return "integer division takes at most 8 channels of dwords, without modifiers";
    }
  }
  return nullptr;
}

Broken special_register_rules(const Inst& inst) {
  const auto names = [&](File file) { return inst.dst.file == file || inst.src[0].file == file; };
  const bool accumulates =
      inst.writes_accumulator || inst.op == Opcode::mach || inst.op == Opcode::mac || names(File::accumulator);
  if (accumulates && !is_float(inst.src[0].type) && inst.exec_size * execution_type_size(inst) > register_bytes) {
    return "integers use only acc0";
  }
  if (names(File::control) && inst.thread_control != ThreadControl::switch_) return "naming cr0 needs {Switch}";
  return nullptr;
}

Broken alu_rules(const Inst& inst) {
  const OpcodeInfo& opcode = info(inst.op);
  if (inst.saturate && !opcode.takes_saturation) return "this opcode takes no saturation";
  if (inst.condition != Condition::none && !opcode.takes_condition) return "this opcode takes no conditional modifier";
  if (!opcode.takes_source_modifiers && std::ranges::any_of(sources_of(inst), &Operand::has_modifier)) {
    return "this opcode takes no source modifiers";
  }
  if (const Broken broken = is_ternary(inst) ? ternary_rules(inst) : basic_source_rules(inst)) return broken;
  if (const Broken broken = conversion_rules(inst)) return broken;
  if (const Broken broken = destination_rules(inst)) return broken;
  if (const Broken broken = special_register_rules(inst)) return broken;
  if (inst.op == Opcode::mul && !is_float(inst.src[0].type)) return multiplication_rules(inst);
  return inst.op == Opcode::math ? math_rules(inst) : nullptr;
}

// Other compilers are held only to the rules for regions. The rules for types are known only at second hand, and
// Intel's own compiler breaks some: it writes bytes at a stride of 4 from word sources.
Broken outside_rules(const Inst& inst) {
  if (is_ternary(inst)) return nullptr;
  for (const Operand& operand : sources_of(inst)) {
    if (operand.file == File::immediate) continue;
    if (const Broken broken = broken_region_rule(operand, inst.exec_size, register_bytes)) return broken;
  }
  return overruns_destination(inst) ? wide_destination : nullptr;
}

// What `Level::allocated` adds.

Broken send_placement(const Inst& inst) {
  struct Run {
    int64_t first, end;
    bool overlaps(const Run& other) const { return std::max(first, other.first) < std::min(end, other.end); }
  };
  const auto run = [](const Operand& operand, unsigned length) {
    return Run{operand.byte(register_bytes) / register_bytes, operand.byte(register_bytes) / register_bytes + length};
  };
  const Descriptor descriptor = inst.descriptor;
  const Run first = run(inst.src[0], descriptor.first_length()), second = run(inst.src[1], descriptor.second_length());
  const Run reply = run(inst.dst, descriptor.reply_length());
  if (first.overlaps(second)) return "the two payloads overlap";
  if (descriptor.ends_thread() && first.first < first_end_of_thread_register) {
    return "the end-of-thread payload lies below r112";
  }
  const bool clash = reply.end == hardware_registers && (reply.overlaps(first) || reply.overlaps(second));
  return clash ? "a reply that overlaps its payload reaches r127" : nullptr;
}

Broken alu_placement(const Inst& inst) {
  const auto is_far = [](const Operand& o) {
    return o.is_indirect() && (o.byte(register_bytes) < -512 || o.byte(register_bytes) > 511);
  };
  const bool far = is_far(inst.dst) || std::any_of(sources_of(inst).begin(), sources_of(inst).end(), is_far);
  return far ? "an indirect offset does not fit in 10 bits" : nullptr;
}

bool is_outside_form(const Inst& inst) {
  return inst.op == Opcode::smov || inst.op == Opcode::madm || inst.op == Opcode::call || inst.op == Opcode::ret ||
         starts_macro(inst.function) || inst.swizzle != identity_swizzle;
}

}  // namespace

const char* broken_restriction(const Inst& inst, Level level) {
  if ((inst.first_channel & (std::max<unsigned>(inst.exec_size, 4) - 1)) != 0) {
    return "the first channel is not a multiple of 4 and of the execution size";
  }
  if (is_alu(inst.op)) {
    if (const Broken broken = level == Level::outside ? outside_rules(inst) : alu_rules(inst)) return broken;
  }
  if (level == Level::legalized) return nullptr;
  if (level == Level::allocated && is_outside_form(inst)) return "the encoder lacks this form";
  if (is_alu(inst.op)) return alu_placement(inst);
  return is_send(inst.op) ? send_placement(inst) : nullptr;
}

}  // namespace lockstep::eu::gen9
