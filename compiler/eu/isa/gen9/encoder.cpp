// Fields that an instruction does not use get the values that iga64 gives them, so that its output equals ours.
#include "compiler/eu/isa/gen9/encoder.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "compiler/eu/isa/gen9/compaction.h"
#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/gen9/fields.h"
#include "support/check.h"

namespace lockstep::eu::gen9 {
namespace {

template <class Types>
unsigned type_code(const Types& types, Type type) {
  const auto found = std::find(types.begin(), types.end(), type);
  LOCKSTEP_CHECK(found != types.end());
  return static_cast<unsigned>(found - types.begin());
}

unsigned stride_code(unsigned stride) { return std::bit_width(stride); }

unsigned register_code(const Operand& operand) {
  const auto number = static_cast<unsigned>(operand.byte(register_bytes) / register_bytes);
  if (operand.file == File::grf) return number;
  for (const auto& file : code::architecture_files) {
    if (file.file == operand.file) return file.first + number;
  }
  LOCKSTEP_UNREACHABLE("an immediate has no register");
}

void put_header(Native& native, const Inst& inst) {
  native.set(field::opcode, code::of(inst.op));
  native.set(field::nibble, inst.first_channel / 4 % 2);
  native.set(field::quarter, inst.first_channel / 8);
  native.set(field::thread_control, static_cast<unsigned>(inst.thread_control));
  native.set(field::exec_size, std::countr_zero(inst.exec_size));
  native.set(field::predicate, static_cast<unsigned>(inst.predicate));
  native.set(field::invert_predicate, inst.predicate != Predicate::none && inst.invert_predicate);
  if (inst.predicate != Predicate::none || inst.condition != Condition::none) native.set(field::flag, inst.flag);
  native.set(field::condition, static_cast<unsigned>(inst.condition) | static_cast<unsigned>(inst.function));
  native.set(field::writes_accumulator, inst.writes_accumulator || inst.backward);
  native.set(field::saturate, inst.saturate);
  native.set(field::no_mask, inst.no_mask);
}

void put_place(Native& native, const field::Place& fields, const Operand& operand) {
  native.set(fields.file, operand.file == File::grf ? code::general_file : code::architecture_file);
  native.set(fields.type, static_cast<unsigned>(operand.type));
  native.set(fields.horizontal, stride_code(operand.region.horizontal));
  if (operand.is_indirect()) {
    native.set(fields.indirect, 1);
    native.set(fields.address, operand.address);
    native.set(fields.indirect_sign, operand.byte(register_bytes) < 0);
    native.set(fields.indirect_low, operand.byte(register_bytes));
  } else {
    native.set(fields.number, register_code(operand));
    native.set(fields.offset, operand.byte(register_bytes) % register_bytes);
  }
}

void put_source(Native& native, unsigned index, const Operand& operand) {
  const field::Source& fields = field::src[index];
  if (operand.file == File::immediate) {
    native.set(fields.place.file, code::immediate_file);
    native.set(fields.place.type, type_code(code::immediate_types, operand.type));
    const unsigned size = is_packed_vector(operand.type) ? 4 : size_of(operand.type);
    native.set(size == 8 ? field::immediate64 : field::immediate32, size == 2 ? operand.bits * 0x10001 : operand.bits);
    return;
  }
  put_place(native, fields.place, operand);
  native.set(fields.abs, operand.abs);
  native.set(fields.negate, operand.negate);
  native.set(fields.width, std::countr_zero(operand.region.width));
  const unsigned vertical = operand.region.vertical;
  native.set(fields.vertical, vertical == Region::address_per_row ? code::address_per_row : stride_code(vertical));
}

void put_ternary_destination(Native& native, const Inst& inst) {
  auto offset = static_cast<unsigned>(inst.dst.byte(register_bytes) % register_bytes);
  unsigned mask = code::all_components;
  if (inst.exec_size == 1) {
    // Align16 has no size 1: it is a whole group of channels, with one element's bits in the write mask.
    const bool wide = inst.dst.type == Type::df;
    const unsigned element = offset % 16 / size_of(inst.dst.type);
    mask = wide ? 0b11U << 2 * element : 1U << element;
    offset -= offset % 16;
    native.set(field::exec_size, wide ? 1 : 2);
  }
  native.set(field::ternary::dst_type, type_code(code::ternary_types, inst.dst.type));
  native.set(field::ternary::write_mask, mask);
  native.set(field::ternary::dst_dword, offset / 4);
  native.set(field::ternary::dst_number, register_code(inst.dst));
}

void put_ternary(Native& native, const Inst& inst) {
  native.set(field::align16, 1);
  put_ternary_destination(native, inst);
  native.set(field::ternary::source_type, type_code(code::ternary_types, inst.src[0].type));
  for (unsigned i = 0; i < 3; ++i) {
    const field::ternary::Source& fields = field::ternary::src[i];
    const Operand& operand = inst.src[i];
    auto offset = static_cast<unsigned>(operand.byte(register_bytes) % register_bytes);
    unsigned swizzle = code::swizzle_xyzw;
    const bool scalar = inst.exec_size == 1 || operand.region.element(inst.exec_size - 1) == 0;
    if (scalar && operand.type == Type::df) {
      swizzle = offset % 16 == 0 ? code::swizzle_xyxy : code::swizzle_zwzw;
      offset -= offset % 16;
    } else {
      native.set(fields.replicate, scalar);
    }
    if (i > 0) native.set(field::ternary::later_source_is_half[i - 1], operand.type == Type::hf);
    native.set(fields.abs, operand.abs);
    native.set(fields.negate, operand.negate);
    native.set(fields.swizzle, swizzle);
    native.set(fields.dword, offset / 4);
    native.set(fields.odd_word, offset / 2 % 2);
    native.set(fields.number, register_code(operand));
  }
}

void put_send(Native& native, const Inst& inst) {
  native.set(field::condition, inst.descriptor.extended);
  if (!inst.descriptor_in_a0) native.set(field::send::message, inst.descriptor.message);
  native.set(field::send::ends_thread, inst.descriptor.ends_thread());
  native.set(field::dst.number, register_code(inst.dst));
  native.set(field::send::dst_in_grf, inst.dst.file == File::grf);
  native.set(field::src[0].place.number, register_code(inst.src[0]));
  if (inst.op != Opcode::sends) {
    native.set(field::dst.horizontal, 1);
    native.set(field::src[0].place.file, code::general_file);
    if (inst.descriptor_in_a0) {
      put_source(native, 1, source(File::address, 0, Type::ud));
    } else {
      native.set(field::src[1].place.file, code::immediate_file);
    }
  } else {
    native.set(field::send::message_in_register, inst.descriptor_in_a0);
    native.set(field::send::second_in_grf, inst.src[1].file == File::grf);
    native.set(field::send::second_number, register_code(inst.src[1]));
    native.set(field::send::second_length, inst.descriptor.second_length());
  }
}

// Leaves out the branch offsets, which are known only once every instruction has its size.
Native encode_one(const Inst& inst) {
  Native native;
  put_header(native, inst);
  const Format format = info(inst.op).format;
  switch (format) {
    case Format::bare: return {{code::of(inst.op), 0}};
    case Format::plane:
    case Format::basic:
      put_place(native, field::dst, inst.dst);
      for (unsigned i = 0; i < source_count(inst); ++i) put_source(native, i, inst.src[i]);
      break;
    case Format::ternary: put_ternary(native, inst); break;
    case Format::send:
    case Format::split_send: put_send(native, inst); break;
    case Format::jump:
      native.set(field::dst.number, code::instruction_pointer);
      native.set(field::src[0].place.number, code::instruction_pointer);
      [[fallthrough]];
    case Format::jip:
    case Format::jip_uip:
      native.set(field::dst.horizontal, 1);
      put_source(native, format == Format::jip_uip ? 0 : 1, immediate(Type::d, 0));
      break;
    case Format::call:
    case Format::sync:
    case Format::ret: LOCKSTEP_UNREACHABLE("only outside code has this instruction");
    case Format::wait:
      put_place(native, field::dst, destination(File::notification, 0, Type::ud));
      put_source(native, 0, source(File::notification, 0, Type::ud));
      break;
  }
  return native;
}

}  // namespace

Bytes encode(std::span<const Inst> code, Compaction compaction) {
  Bytes binary(code.size() * native_bytes);
  std::vector<uint32_t> starts{0};
  starts.reserve(code.size() + 1);
  for (const Inst& inst : code) {
    const Native native = encode_one(inst);
    const auto compacted = compaction == Compaction::on ? compact(native, info(inst.op).format) : std::nullopt;
    const uint32_t size = compacted ? compact_bytes : native_bytes;
    std::memcpy(&binary[starts.back()], compacted ? &*compacted : native.words.data(), size);
    starts.push_back(starts.back() + size);
  }
  binary.resize(starts.back());

  for (size_t i = 0; i < code.size(); ++i) {
    const Inst& inst = code[i];
    if (!is_branch(inst.op)) continue;
    const uint32_t origin = starts[inst.op == Opcode::jmpi ? i + 1 : i];
    write_bytes(&binary[starts[i] + field::jip.low / 8], 4, starts.at(inst.jip) - origin);
    if (has_uip(inst.op)) write_bytes(&binary[starts[i] + field::uip.low / 8], 4, starts.at(inst.uip) - origin);
  }
  return binary;
}

}  // namespace lockstep::eu::gen9
