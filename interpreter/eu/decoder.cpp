#include "interpreter/eu/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/eu/isa/compaction.h"
#include "compiler/eu/isa/native.h"

namespace lockstep::simulator {
namespace {

using namespace eu;

struct MissingOpcode {
  uint8_t code;
  std::string_view mnemonic;
};
constexpr std::array<MissingOpcode, 19> missing_opcodes{{
    {0x03, "movi"}, {0x0A, "smov"},  {0x11, "cmpn"},   {0x21, "brd"},  {0x23, "brc"},   {0x2B, "calla"}, {0x2C, "call"},
    {0x2D, "ret"},  {0x32, "sendc"}, {0x34, "sendsc"}, {0x50, "sad2"}, {0x51, "sada2"}, {0x54, "dp4"},   {0x55, "dph"},
    {0x56, "dp3"},  {0x57, "dp2"},   {0x59, "line"},   {0x5A, "pln"},  {0x5D, "madm"},
}};

constexpr uint8_t no_opcode = 0xFF;
constexpr auto opcode_by_code = [] {
  std::array<uint8_t, 128> table{};
  table.fill(no_opcode);
  for (size_t i = 0; i < opcode_table.size(); ++i) table[opcode_table[i].code] = static_cast<uint8_t>(i);
  return table;
}();

Opcode read_opcode(uint64_t value) {
  if (opcode_by_code[value] != no_opcode) return static_cast<Opcode>(opcode_by_code[value]);
  for (const MissingOpcode& missing : missing_opcodes) {
    if (missing.code == value) unsupported(fmt::format("the instruction {}", missing.mnemonic));
  }
  reject(fmt::format("0x{:02X} is not an opcode", value));
}

// Branch targets come out as byte offsets from the instruction.
class InstReader {
 public:
  InstReader(const Native& native, Inst& inst) : native_(native), inst_(inst) {}

  void read() {
    const Format format = info(inst_.op).format;
    if (format == Format::bare) return;
    if (is_set(field::align16) != (format == Format::ternary)) unsupported("Align16 with other than three sources");
    read_header();
    if (format == Format::ternary) {
      read_ternary();
    } else if (format == Format::basic) {
      read_basic();
    } else if (is_send(inst_.op)) {
      read_send();
    } else if (is_branch(inst_.op)) {
      read_branch();
    } else if (read_place(field::src[0].place) != source(File::notification, 0, Type::ud)) {
      unsupported("wait on other than n0.0");
    }
  }

 private:
  uint8_t get(Field field) const { return static_cast<uint8_t>(native_.get(field)); }
  bool is_set(Field field) const { return native_.get(field) != 0; }
  uint8_t below(Field field, size_t limit, std::string_view what) const {
    if (get(field) >= limit) reject(fmt::format("{} is not a code for {}", get(field), what));
    return get(field);
  }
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
    if (inst_.predicate != Predicate::none || inst_.condition != Condition::none) inst_.flag = get(field::flag);
  }

  void read_condition_or_function() {
    const uint8_t value = get(field::condition);
    if (inst_.op == Opcode::math) {
      if (value == 0 || value == 8) reject(fmt::format("{} is not a code for a math function", value));
      if (value == 11 || value > 13) unsupported(value == 11 ? "math.idiv" : value == 14 ? "math.invm" : "math.rsqtm");
      inst_.function = static_cast<MathFunction>(value);
      return;
    }
    if (value == 8) unsupported("the overflow condition");
    if (value == 7 || value > 9) reject(fmt::format("{} is not a code for a condition", value));
    inst_.condition = static_cast<Condition>(value);
  }

  Operand read_place(const field::Place& fields) const {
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
    if (general) return operand;
    for (const auto& file : code::architecture_files) {
      if (operand.number - file.first >= file.registers) continue;
      operand.file = file.file;
      operand.number -= file.first;
      return operand;
    }
    unsupported(fmt::format("architecture register 0x{:02X}", operand.number));
  }

  Operand read_source(unsigned index) const {
    const field::Source& fields = field::src[index];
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
    for (unsigned i = 0; i < source_count(inst_); ++i) inst_.src[i] = read_source(i);
  }

  Type ternary_type(Field field) const {
    return code::ternary_types[below(field, code::ternary_types.size(), "a three-source type")];
  }

  void read_ternary_destination() {
    const Type type = ternary_type(field::ternary::dst_type);
    inst_.dst = destination(File::grf, get(field::ternary::dst_number), type, 4 * get(field::ternary::dst_dword));
    const unsigned mask = get(field::ternary::write_mask);
    if (mask == code::all_components) return;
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
    const bool from_register =
        split ? is_set(field::send::message_in_register) || is_set(field::send::extended_in_register)
              : get(field::src[1].place.file) != code::immediate_file;
    if (from_register) unsupported("a message descriptor in a0");
    if (is_set(field::dst.indirect) || is_set(field::src[0].place.indirect)) reject("a send has an indirect operand");
    inst_.descriptor.message = static_cast<uint32_t>(native_.get(field::send::message));
    inst_.descriptor.extended = get(field::condition) | get(field::send::ends_thread) << 5;
    if (is_set(field::send::dst_in_grf)) inst_.dst = destination(File::grf, get(field::dst.number), Type::ud);
    inst_.src[0] = source(File::grf, get(field::src[0].place.number), Type::ud);
    if (!split) return;
    inst_.descriptor.extended |= get(field::send::second_length) << 6;
    if (is_set(field::send::second_in_grf)) inst_.src[1] = source(File::grf, get(field::send::second_number), Type::ud);
  }

  void read_branch() {
    inst_.backward = is_set(field::writes_accumulator);
    if (inst_.backward && inst_.op != Opcode::goto_) unsupported(fmt::format("{}.b", info(inst_.op).mnemonic));
    if (inst_.op == Opcode::jmpi && get(field::src[1].place.file) != code::immediate_file) {
      unsupported("jmpi to a register");
    }
    inst_.jip = static_cast<uint32_t>(native_.get(field::jip));
    if (has_uip(inst_.op)) inst_.uip = static_cast<uint32_t>(native_.get(field::uip));
  }

  const Native& native_;
  Inst& inst_;
};

// Returns the instruction's size.
uint32_t read_instruction(std::span<const uint8_t> bytes, Inst& inst) {
  Native native;
  std::memcpy(native.words.data(), bytes.data(), std::min<size_t>(bytes.size(), native_bytes));
  const uint32_t size = native.get(field::compacted) != 0 ? compact_bytes : native_bytes;
  if (bytes.size() < size) reject("the last instruction is cut short");
  inst.op = read_opcode(native.get(field::opcode));
  if (size == compact_bytes) {
    if (!is_alu(inst.op)) unsupported(fmt::format("a compacted {}", info(inst.op).mnemonic));
    const std::optional<Native> expanded = expand(native.words[0], info(inst.op).format);
    if (!expanded) unsupported("a compaction table entry that iga64 does not reveal");
    native = *expanded;
  }
  InstReader(native, inst).read();
  return size;
}

uint32_t instruction_at(const std::vector<uint32_t>& starts, uint32_t byte) {
  const auto found = std::lower_bound(starts.begin(), starts.end(), byte);
  if (found == starts.end() || *found != byte) reject("a branch target is not the start of an instruction");
  return static_cast<uint32_t>(found - starts.begin());
}

}  // namespace

Result<std::vector<Inst>> decode(std::span<const uint8_t> binary) {
  std::vector<Inst> code;
  std::vector<uint32_t> starts;
  code.reserve(binary.size() / compact_bytes);
  uint32_t at = 0;
  try {
    while (at < binary.size()) {
      starts.push_back(at);
      at += read_instruction(binary.subspan(at), code.emplace_back());
    }
    for (size_t i = 0; i < code.size(); ++i) {
      Inst& inst = code[i];
      if (!is_branch(inst.op)) continue;
      at = starts[i];
      inst.jip = instruction_at(starts, at + inst.jip + (inst.op == Opcode::jmpi ? native_bytes : 0));
      if (has_uip(inst.op)) inst.uip = instruction_at(starts, at + inst.uip);
    }
  } catch (const ErrorException& exception) {
    return Error{exception.kind, fmt::format("byte {}: {}", at, exception.what())};
  }
  return code;
}

}  // namespace lockstep::simulator
