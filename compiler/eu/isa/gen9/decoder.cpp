#include "compiler/eu/isa/gen9/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/eu/isa/gen9/compaction.h"
#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/gen9/fields.h"
#include "support/result.h"

namespace lockstep::eu::gen9 {
namespace {

struct MissingOpcode {
  uint8_t code;
  std::string_view mnemonic;
};
constexpr std::array<MissingOpcode, 13> missing_opcodes{{
    {0x03, "movi"},
    {0x11, "cmpn"},
    {0x21, "brd"},
    {0x23, "brc"},
    {0x2B, "calla"},
    {0x34, "sendsc"},
    {0x50, "sad2"},
    {0x51, "sada2"},
    {0x54, "dp4"},
    {0x55, "dph"},
    {0x56, "dp3"},
    {0x57, "dp2"},
    {0x59, "line"},
}};

constexpr uint8_t no_opcode = 0xFF;
constexpr auto opcode_by_code = [] {
  std::array<uint8_t, 128> table{};
  table.fill(no_opcode);
  for (const auto& [op, number] : code::opcodes) table[number] = static_cast<uint8_t>(op);
  return table;
}();

Opcode read_opcode(uint64_t value) {
  if (opcode_by_code[value] != no_opcode) return static_cast<Opcode>(opcode_by_code[value]);
  for (const MissingOpcode& missing : missing_opcodes) {
    if (missing.code == value) unsupported(fmt::format("the instruction {}", missing.mnemonic));
  }
  reject(fmt::format("0x{:02X} is not an opcode", value));
}

[[noreturn, gnu::noinline]] void reject_code(unsigned value, const char* what) {
  reject(fmt::format("{} is not a code for {}", value, what));
}

// Branch targets come out as byte offsets from the instruction.
class InstReader {
 public:
  InstReader(const Native& native, Inst& inst) : native_(native), inst_(inst) {}

  void read() {
    const Format format = info(inst_.op).format;
    if (format == Format::bare) return;
    if (is_set(field::align16) != (format == Format::ternary) && format != Format::basic) {
      unsupported(fmt::format("{} in this access mode", info(inst_.op).mnemonic));
    }
    read_header();
    if (format == Format::ternary) {
      read_ternary();
    } else if (format == Format::basic && is_set(field::align16)) {
      read_align16();
    } else if (format == Format::basic || format == Format::plane) {
      read_basic();
    } else if (is_send(inst_.op)) {
      read_send();
    } else if (is_branch(inst_.op)) {
      read_branch();
    } else if (format == Format::ret) {
      inst_.src[0] = read_return_state(field::src[0].place);
    } else if (const Operand on = read_place(field::src[0].place);
               on.file != File::notification || on.byte(register_bytes) != 0) {
      unsupported("wait on other than n0.0");
    }
  }

 private:
  uint8_t get(Field field) const { return static_cast<uint8_t>(native_.get(field)); }
  bool is_set(Field field) const { return native_.get(field) != 0; }
  [[gnu::always_inline]] uint8_t below(Field field, size_t limit, const char* what) const {
    if (get(field) >= limit) reject_code(get(field), what);
    return get(field);
  }
  // The codes 0, 1, 2, 3... stand for the strides 0, 1, 2, 4...
  static uint8_t stride(unsigned value) { return static_cast<uint8_t>(1U << value >> 1); }

  void read_header() {
    inst_.exec_size = static_cast<uint8_t>(1U << below(field::exec_size, 6, "an execution size"));
    inst_.first_channel = static_cast<uint8_t>(8 * get(field::quarter) + 4 * get(field::nibble));
    inst_.no_mask = is_set(field::no_mask);
    inst_.thread_control = static_cast<ThreadControl>(below(field::thread_control, 3, "a thread control"));
    inst_.predicate = static_cast<Predicate>(below(field::predicate, 14, "a predicate"));
    inst_.invert_predicate = inst_.predicate != Predicate::none && is_set(field::invert_predicate);
    inst_.saturate = is_set(field::saturate);
    if (is_alu(inst_.op)) {
      inst_.writes_accumulator = is_set(field::writes_accumulator);
      read_condition_or_function();
    }
    if (inst_.predicate != Predicate::none || inst_.condition != Condition::none || starts_macro(inst_.function))
      inst_.flag = get(field::flag);
  }

  void read_condition_or_function() {
    const uint8_t value = get(field::condition);
    if (inst_.op == Opcode::math) {
      if (value == 0 || value == 8) reject_code(value, "a math function");
      if (value == 11) unsupported("math.idiv");
      inst_.function = static_cast<MathFunction>(value);
      return;
    }
    if (value == 8) unsupported("the overflow condition");
    if (value == 7 || value > 9) reject_code(value, "a condition");
    inst_.condition = static_cast<Condition>(value);
  }

  // Inlining makes the fields compile-time constants.
  [[gnu::always_inline]] Operand read_place(const field::Place& fields) const {
    Operand operand{.file = File::grf};
    operand.type = static_cast<Type>(below(fields.type, code::register_types, "a register type"));
    operand.region.horizontal = stride(get(fields.horizontal));
    const bool general = below(fields.file, 2, "a register file") == code::general_file;
    if (is_set(fields.indirect)) {
      if (!general) reject("an architecture register is addressed indirectly");
      operand.address = get(fields.address);
      operand.offset = static_cast<int32_t>(native_.get(fields.indirect_low)) - 512 * get(fields.indirect_sign);
      return operand;
    }
    operand.number = get(fields.number);
    operand.offset = get(fields.offset);
    return general ? operand : architecture_register(operand, &fields == &field::dst);
  }

  static Operand architecture_register(Operand operand, bool is_destination) {
    for (const auto& file : code::architecture_files) {
      if (operand.number - file.first >= file.registers) continue;
      operand.file = file.file;
      operand.number -= file.first;
      return operand;
    }
    // A write to tm0.4 pauses the thread, as in a spin lock. The rest of tm0 is a clock.
    constexpr uint32_t timestamp = 0xC0, pause_offset = 16;
    if (is_destination && operand.number == timestamp && operand.offset == pause_offset) {
      return null_destination(operand.type);
    }
    unsupported(fmt::format("architecture register 0x{:02X}", operand.number));
  }

  template <unsigned index>
  Operand read_source() const {
    constexpr const field::Source& fields = field::src[index];
    if (get(fields.place.file) == code::immediate_file) {
      const Type type = code::immediate_types[below(fields.place.type, code::immediate_types.size(), "a type")];
      const unsigned size = is_packed_vector(type) ? 4 : size_of(type);
      if (index + 1 != source_count(inst_) || (size == 8 && index != 0)) reject("an immediate overlaps src1");
      return immediate(type, native_.get(size == 8 ? field::immediate64 : field::immediate32) & low_mask(8 * size));
    }
    Operand operand = read_place(fields.place);
    operand.abs = is_set(fields.abs);
    operand.negate = is_set(fields.negate);
    operand.region.width = static_cast<uint8_t>(1U << below(fields.width, 5, "a width"));
    operand.region.vertical = get(fields.vertical) == code::address_per_row
                                  ? Region::address_per_row
                                  : stride(below(fields.vertical, 7, "a vertical stride"));
    return operand;
  }

  void read_basic() {
    inst_.dst = read_place(field::dst);
    inst_.src[0] = read_source<0>();
    if (source_count(inst_) > 1) inst_.src[1] = read_source<1>();
    if (inst_.op == Opcode::smov) inst_.src[1] = immediate(Type::ud, native_.get(field::immediate32));
  }

  // A swizzled move, or the start of a macro, whose write mask and swizzles only name registers of extra precision.
  void read_align16() {
    const bool is_macro = starts_macro(inst_.function);
    if (!is_macro && inst_.op != Opcode::mov) unsupported(fmt::format("an Align16 {}", info(inst_.op).mnemonic));
    if (!is_macro && get(field::write_mask) != code::all_components) unsupported("an Align16 write mask");
    if (inst_.predicate > Predicate::normal) unsupported("an Align16 predicate");
    const auto read_group = [&](const field::Place& fields) {
      if (get(fields.file) != code::general_file || is_set(fields.indirect)) {
        unsupported("an Align16 operand that is not a direct general register");
      }
      Operand operand = read_place(fields);
      operand.offset &= 16;
      return operand;
    };
    inst_.dst = read_group(field::dst);
    inst_.dst.region.horizontal = 1;
    for (unsigned i = 0; i < source_count(inst_); ++i) {
      const field::Source& fields = field::src[i];
      Operand& operand = inst_.src[i] = read_group(fields.place);
      operand.abs = is_set(fields.abs);
      operand.negate = is_set(fields.negate);
      operand.region = inst_.exec_size > 1 ? strided(1) : Region{};
      if (!is_macro && (size_of(operand.type) != 4 || stride(get(fields.vertical)) != 4 || inst_.exec_size < 4)) {
        unsupported("an Align16 region that is not consecutive dwords");
      }
    }
    if (!is_macro) inst_.swizzle = static_cast<uint8_t>(get(field::swizzle_xy) | get(field::swizzle_zw) << 4);
  }

  Type ternary_type(Field field) const {
    return code::ternary_types[below(field, code::ternary_types.size(), "a three-source type")];
  }

  void read_ternary_destination() {
    const Type type = ternary_type(field::ternary::dst_type);
    inst_.dst = destination(File::grf, get(field::ternary::dst_number), type, 4 * get(field::ternary::dst_dword));
    const unsigned mask = get(field::ternary::write_mask);
    if (mask == code::all_components || inst_.op == Opcode::madm) return;
    const bool wide = type == Type::df;
    const bool one_element = wide ? mask == 0b0011 || mask == 0b1100 : std::has_single_bit(mask);
    if (!one_element || inst_.exec_size != (wide ? 2 : 4)) unsupported("an Align16 write mask");
    inst_.exec_size = 1;
    inst_.dst.offset += std::countr_zero(mask) * static_cast<int>(std::min(size_of(type), 4U));
  }

  void read_ternary() {
    if (inst_.predicate > Predicate::normal) unsupported("an Align16 predicate");
    read_ternary_destination();
    const Type first_type = ternary_type(field::ternary::source_type);
    for (unsigned i = 0; i < 3; ++i) {
      const field::ternary::Source& fields = field::ternary::src[i];
      Type type = first_type;
      if (i > 0 && (type == Type::f || type == Type::hf)) {
        type = is_set(field::ternary::later_source_is_half[i - 1]) ? Type::hf : Type::f;
      }
      Operand& operand = inst_.src[i];
      operand = source(File::grf, get(fields.number), type, 4 * get(fields.dword) + 2 * get(fields.odd_word));
      operand.abs = is_set(fields.abs);
      operand.negate = is_set(fields.negate);
      const unsigned swizzle = get(fields.swizzle);
      if (is_set(fields.replicate)) continue;
      if (inst_.op == Opcode::madm) {  // Its swizzles name registers of extra precision.
        operand.region = strided(1);
        continue;
      }
      if (type == Type::df && inst_.exec_size == 1 &&
          (swizzle == code::swizzle_xyxy || swizzle == code::swizzle_zwzw)) {
        if (swizzle == code::swizzle_zwzw) operand.offset += 8;
      } else if (swizzle == code::swizzle_xyzw && inst_.exec_size > 1) {
        operand.region = strided(1);
      } else {
        unsupported("an Align16 swizzle");
      }
    }
  }

  void read_send() {
    const bool split = inst_.op == Opcode::sends;
    inst_.descriptor_in_a0 =
        split ? is_set(field::send::message_in_register) : get(field::src[1].place.file) != code::immediate_file;
    if (is_set(field::dst.indirect) || is_set(field::src[0].place.indirect)) reject("a send has an indirect operand");
    if (!inst_.descriptor_in_a0) inst_.descriptor.message = static_cast<uint32_t>(native_.get(field::send::message));
    inst_.descriptor.extended = get(field::condition) | get(field::send::ends_thread) << 5;
    if (is_set(field::send::dst_in_grf)) inst_.dst = destination(File::grf, get(field::dst.number), Type::ud);
    inst_.src[0] = source(File::grf, get(field::src[0].place.number), Type::ud);
    if (!split) return;
    if (is_set(field::send::extended_in_register)) {
      inst_.extended_in_a0 = {ExtendedInA0::Form::whole, get(field::send::extended_dword)};
    } else {
      inst_.descriptor.extended |= get(field::send::second_length) << 6;
    }
    if (is_set(field::send::second_in_grf)) inst_.src[1] = source(File::grf, get(field::send::second_number), Type::ud);
  }

  Operand read_return_state(const field::Place& fields) const {
    const Operand place = read_place(fields);
    if (place.file != File::grf || place.is_indirect()) reject("a return address is not in a direct general register");
    return source(File::grf, place.number, Type::ud, place.offset);
  }

  void read_branch() {
    // On `else` the bit only says that JIP differs from UIP, and `while` always branches backward.
    inst_.backward = is_set(field::writes_accumulator) && inst_.op != Opcode::else_ && inst_.op != Opcode::while_;
    if (inst_.backward && inst_.op != Opcode::goto_) unsupported(fmt::format("{}.b", info(inst_.op).mnemonic));
    if ((inst_.op == Opcode::jmpi || inst_.op == Opcode::call) &&
        get(field::src[1].place.file) != code::immediate_file) {
      unsupported(fmt::format("{} to an address in a register", info(inst_.op).mnemonic));
    }
    if (inst_.op == Opcode::call) inst_.dst = read_return_state(field::dst);
    inst_.jip = static_cast<uint32_t>(native_.get(field::jip));
    if (inst_.op == Opcode::jmpi) inst_.jip += native_bytes;  // It counts from the next instruction.
    if (has_uip(inst_.op)) inst_.uip = static_cast<uint32_t>(native_.get(field::uip));
  }

  const Native& native_;
  Inst& inst_;
};

uint32_t length_of(const Native& start) { return start.get(field::compacted) != 0 ? compact_bytes : native_bytes; }

}  // namespace

uint32_t read_instruction(std::span<const uint8_t> bytes, Inst& inst) {
  Native native = first_bytes(bytes);
  const uint32_t size = length_of(native);
  if (bytes.size() < size) reject("the last instruction is cut short");
  inst.op = read_opcode(native.get(field::opcode));
  if (size == compact_bytes) {
    if (inst.op == Opcode::jmpi) unsupported("a compacted jmpi");
    native = expand(native.words[0], info(inst.op).format);
  }
  InstReader(native, inst).read();
  return size;
}

std::span<const uint8_t> up_to_end_of_thread(std::span<const uint8_t> memory) {
  for (size_t at = 0; at + native_bytes <= memory.size();) {
    const Native native = first_bytes(memory.subspan(at));
    const uint64_t opcode = native.get(field::opcode);
    const bool sends = opcode == code::of(Opcode::send) || opcode == code::of(Opcode::sends);
    const uint32_t size = length_of(native);
    at += size;
    // Opcode 0 will fail to decode, so there is no need to scan the zeroed memory after it.
    if (opcode == 0 || (sends && size == native_bytes && native.get(field::send::ends_thread) != 0))
      return memory.first(at);
  }
  return memory;
}

}  // namespace lockstep::eu::gen9
