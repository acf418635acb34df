// The rules for one instruction. Each function returns the first of its rules that is broken, and may assume that
// those checked before it hold.
#include <algorithm>
#include <bit>

#include "compiler/eu/isa/validate.h"
#include "support/bits.h"

namespace lockstep::eu {
namespace {

using Broken = const char*;  // Null if none is.

bool is_integer_division(const Inst& inst) {
  return inst.function == MathFunction::iqot || inst.function == MathFunction::irem;
}
bool is_ternary(const Inst& inst) { return info(inst.op).format == Format::ternary; }
bool is_dword(Type type) { return type == Type::d || type == Type::ud; }
bool is_single(Type type) { return type == Type::f || type == Type::vf; }
bool is_stride(unsigned stride, unsigned most) { return stride <= most && (stride & (stride - 1)) == 0; }
bool is_power_of_two(uint8_t value) { return value != 0 && is_stride(value, 128); }
unsigned offset_in_register(const Operand& operand) { return operand.offset & (register_bytes - 1); }
unsigned stride_bytes(const Operand& dst) { return dst.region.horizontal * size_of(dst.type); }
std::span<const Operand> sources(const Inst& inst) { return {inst.src.data(), source_count(inst)}; }

// What `Level::selected` asks: that the instruction has a meaning.

Broken header_meaning(const Inst& inst) {
  const bool predicated = inst.predicate != Predicate::none, conditional = inst.condition != Condition::none;
  const unsigned end = inst.first_channel + inst.exec_size;
  if (!is_power_of_two(inst.exec_size) || end > 32) return "the channels are not a power of two within 32";
  if ((predicated || writes_flag(inst)) && (inst.flag > 3 || end + inst.flag % 2 * 16 > 32)) {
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

Broken source_meaning(const Inst& inst, const Operand& operand) {
  if (operand.file == File::null) return "a source is null";
  if (is_float(operand.type) != is_float(inst.src[0].type)) return "integer and float sources are mixed";
  if (operand.abs && is_logic(inst.op)) return "logic instructions take no abs";
  if (operand.file == File::immediate) {
    const unsigned bits = is_packed_vector(operand.type) ? 32 : 8 * size_of(operand.type);
    return operand.bits <= low_mask(bits) ? nullptr : "an immediate has more bits than its type";
  }
  if (!is_power_of_two(operand.region.width)) return "a source's width is not a power of two";
  return place_meaning(operand);
}

Broken alu_meaning(const Inst& inst) {
  const Operand& dst = inst.dst;
  if (dst.file == File::immediate || dst.file == File::channel_enable) return "the destination is read-only";
  if (dst.has_modifier()) return "the destination has a source modifier";
  if (dst.region.horizontal == 0) return "the destination's stride is 0";
  if (dst.region.vertical == Region::address_per_row) return "the destination has an address for each row";
  if (const Broken broken = place_meaning(dst)) return broken;
  for (const Operand& operand : sources(inst)) {
    if (const Broken broken = source_meaning(inst, operand)) return broken;
  }
  Domain domain = info(inst.op).domain;
  if (inst.op == Opcode::math) domain = is_integer_division(inst) ? Domain::integer : Domain::real;
  const bool real = is_float(inst.src[0].type);
  if (domain == Domain::real && !real) return "this operation takes floats";
  if (domain == Domain::integer && (real || is_float(dst.type))) return "this operation takes integers";
  return nullptr;
}

Broken send_meaning(const Inst& inst) {
  if (inst.descriptor_in_a0) return nullptr;
  const auto holds = [](const Operand& operand, unsigned length) {
    if (length == 0) return operand.file == File::null;
    return operand.file == File::grf && !operand.is_indirect() && offset_in_register(operand) == 0;
  };
  const Descriptor descriptor = inst.descriptor;
  if (inst.op != Opcode::sends && descriptor.second_length() != 0) return "send has one payload";
  const bool whole = holds(inst.dst, descriptor.reply_length()) && holds(inst.src[0], descriptor.first_length()) &&
                     (inst.op != Opcode::sends || holds(inst.src[1], descriptor.second_length()));
  return whole ? nullptr : "payloads and replies are whole direct registers, or null if they have no length";
}

Broken plane_meaning(const Inst& inst) {
  for (const Operand& operand : {inst.dst, inst.src[0], inst.src[1]}) {
    if (operand.file != File::grf || operand.type != Type::f || operand.is_indirect() || operand.has_modifier()) {
      return "pln takes plain registers of floats";
    }
  }
  if (inst.exec_size != 8 && inst.exec_size != 16) return "pln has 8 or 16 channels";
  const bool aligned = offset_in_register(inst.src[0]) % plane_bytes == 0 && offset_in_register(inst.src[1]) == 0;
  return aligned ? nullptr : "a plane is aligned to an oword, and barycentrics to a register";
}

// What `Level::legalized` adds.

Broken immediate_rules(const Inst& inst, const Operand& operand) {
  if (&operand != &sources(inst).back()) return "only the last source may be an immediate";
  if (operand.has_modifier()) return "an immediate takes no modifier";
  if (size_of(operand.type) == 1) return "there are no byte immediates";
  if (size_of(operand.type) == 8 && source_count(inst) > 1) return "a 64-bit immediate must be the only source";
  if (is_packed_vector(operand.type) &&
      (offset_in_register(inst.dst) % 16 != 0 || stride_bytes(inst.dst) != size_of(operand.type))) {
    return "a vector immediate needs an oword-aligned destination with its element's stride";
  }
  return nullptr;
}

Broken region_rules(const Operand& operand, unsigned channels) {
  const auto [vertical, width, horizontal] = operand.region;
  const bool per_row = vertical == Region::address_per_row;
  if (!is_stride(horizontal, 4) || width > 16 || (!per_row && !is_stride(vertical, 32))) {
    return "a source region has no encoding";
  }
  if (width > channels) return "a source is wider than the execution size";
  if (width == 1 && horizontal != 0) return "a source of width 1 needs a horizontal stride of 0";
  if (per_row) return nullptr;
  if (width == channels && horizontal != 0 && vertical != width * horizontal) {
    return "a source of one row needs a vertical stride of width * horizontal stride";
  }
  if (channels == 1 && vertical != 0) return "a source of one channel needs a vertical stride of 0";
  if (vertical == 0 && horizontal == 0 && width != 1) return "a scalar source needs a width of 1";
  if (operand.is_indirect()) return nullptr;

  const unsigned size = size_of(operand.type), row_bytes = ((width - 1U) * horizontal + 1) * size;
  const unsigned first = offset_in_register(operand), rows = channels >> std::countr_zero(width);
  if (first + (rows - 1) * vertical * size + row_bytes > 2 * register_bytes) {
    return "a source spans more than two registers";
  }
  for (unsigned row = 0; width > 1 && row < rows; ++row) {
    if ((first + row * vertical * size) % register_bytes + row_bytes > register_bytes) {
      return "a source row crosses a register boundary";
    }
  }
  return nullptr;
}

Broken basic_source_rules(const Inst& inst) {
  for (const Operand& operand : sources(inst)) {
    const bool constant = operand.file == File::immediate;
    if (const Broken broken = constant ? immediate_rules(inst, operand) : region_rules(operand, inst.exec_size)) {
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
  for (const Operand& operand : sources(inst)) {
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
  for (const Operand& operand : sources(inst)) {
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
  for (const Operand& operand : sources(inst)) {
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
  for (const Operand& operand : sources(inst)) {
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
  if (!opcode.takes_source_modifiers && std::ranges::any_of(sources(inst), &Operand::has_modifier)) {
    return "this opcode takes no source modifiers";
  }
  if (const Broken broken = is_ternary(inst) ? ternary_rules(inst) : basic_source_rules(inst)) return broken;
  if (const Broken broken = conversion_rules(inst)) return broken;
  if (const Broken broken = destination_rules(inst)) return broken;
  if (const Broken broken = special_register_rules(inst)) return broken;
  if (inst.op == Opcode::mul && !is_float(inst.src[0].type)) return multiplication_rules(inst);
  return inst.op == Opcode::math ? math_rules(inst) : nullptr;
}

// The rules for types are known only at second hand, and Intel's own compiler breaks some: it writes bytes at a stride
// of 4 from word sources. So other compilers are held only to those for regions.
Broken outside_rules(const Inst& inst) {
  if (is_ternary(inst)) return nullptr;
  for (const Operand& operand : sources(inst)) {
    if (operand.file == File::immediate) continue;
    if (const Broken broken = region_rules(operand, inst.exec_size)) return broken;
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
    return Run{operand.byte() / register_bytes, operand.byte() / register_bytes + length};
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
  const auto is_far = [](const Operand& o) { return o.is_indirect() && (o.byte() < -512 || o.byte() > 511); };
  const bool far = is_far(inst.dst) || std::any_of(sources(inst).begin(), sources(inst).end(), is_far);
  return far ? "an indirect offset does not fit in 10 bits" : nullptr;
}

bool is_outside_form(const Inst& inst) {
  return inst.op == Opcode::smov || inst.op == Opcode::madm || inst.op == Opcode::call || inst.op == Opcode::ret ||
         starts_macro(inst.function) || inst.swizzle != identity_swizzle;
}

Broken first_broken(const Inst& inst, Level level) {
  const bool alu = is_alu(inst.op), send = is_send(inst.op);
  if (const Broken broken = header_meaning(inst)) return broken;
  if (const Broken broken = alu ? alu_meaning(inst) : send ? send_meaning(inst) : nullptr) return broken;
  if (const Broken broken = inst.op == Opcode::pln ? plane_meaning(inst) : nullptr) return broken;
  if (level == Level::selected) return nullptr;
  if ((inst.first_channel & (std::max<unsigned>(inst.exec_size, 4) - 1)) != 0) {
    return "the first channel is not a multiple of 4 and of the execution size";
  }
  if (const Broken broken = !alu ? nullptr : level == Level::outside ? outside_rules(inst) : alu_rules(inst))
    return broken;
  if (level == Level::legalized) return nullptr;
  if (level == Level::allocated && is_outside_form(inst)) return "the encoder lacks this form";
  return alu ? alu_placement(inst) : send ? send_placement(inst) : nullptr;
}

}  // namespace

std::optional<std::string_view> broken_rule(const Inst& inst, Level level) {
  if (const Broken broken = first_broken(inst, level)) return broken;
  return std::nullopt;
}

}  // namespace lockstep::eu
