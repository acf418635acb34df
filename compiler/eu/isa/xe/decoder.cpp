#include "compiler/eu/isa/xe/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/eu/isa/xe/compaction.h"
#include "compiler/eu/isa/xe/fields.h"
#include "compiler/eu/isa/xe/pipes.h"
#include "support/result.h"

namespace lockstep::eu::xe {
namespace {

constexpr std::array<std::pair<uint8_t, std::string_view>, 10> missing_opcodes{{
    {0x21, "brd"},
    {0x23, "brc"},
    {0x2B, "calla"},
    {0x32, "sendc"},
    {0x54, "srnd"},
    {0x59, "dpas"},
    {0x5A, "dpasw"},
    {0x63, "movi"},
    {0x6A, "smov"},
    {0x71, "cmpn"},
}};

constexpr auto opcode_by_code = [] {
  std::array<code::OpcodeNumber, 128> table{};
  for (const code::OpcodeNumber& row : code::opcodes) table[row.number] = row;
  return table;
}();

Opcode read_opcode(Generation generation, uint64_t value) {
  const code::OpcodeNumber& row = opcode_by_code[value];
  if (row.number != 0 && row.since <= generation) return row.op;
  for (const auto& [number, mnemonic] : missing_opcodes) {
    if (number == value) unsupported(fmt::format("the instruction {}", mnemonic));
  }
  reject(fmt::format("0x{:02X} is not an opcode of this generation", value));
}

[[noreturn, gnu::noinline]] void reject_code(unsigned value, const char* what) {
  reject(fmt::format("{} is not a code for {}", value, what));
}

Waits wait_for_distance(unsigned bits, Pipe pipe) {
  return bits % 8 == 0 ? Waits{} : Waits{static_cast<uint8_t>(bits % 8), pipe};
}

// Eight bits, with 16 tokens.
Waits read_narrow_waits(const Device& device, const Inst& inst, uint8_t bits) {
  using enum Waits::Token;
  const bool has_pipes = device.generation > Generation::gen12;
  const uint8_t token = bits % 16;
  if (bits >= 0x80) {
    Waits waits = wait_for_distance(bits >> 4, has_pipes && is_send(inst.op) ? Pipe::all : Pipe::implied);
    waits.use = takes_token(device, inst) ? taken : result;
    waits.token = token;
    return waits;
  }
  if (bits >= 0x20 && bits < 0x50) return {.use = std::array{result, sources, taken}[bits / 16 - 2], .token = token};
  if (bits < 8) return wait_for_distance(bits, Pipe::implied);
  if (!has_pipes || bits >= 0x58) reject_code(bits, "a wait");
  return wait_for_distance(bits,
                           bits >= 0x50 ? Pipe::wide : std::array{Pipe::all, Pipe::real, Pipe::integer}[bits / 8 - 1]);
}

// Ten bits, with 32 tokens.
Waits read_wide_waits(const Device& device, const Inst& inst, unsigned bits) {
  using enum Waits::Token;
  constexpr unsigned accumulator_hint = 0xF0;
  const auto token = static_cast<uint8_t>(bits % 32);
  if (const unsigned pairing = bits >> 8; pairing != 0) {
    constexpr std::array of_send{Pipe::all, Pipe::real, Pipe::integer},
        of_others{Pipe::implied, Pipe::implied, Pipe::all};
    Waits waits = wait_for_distance(bits >> 5, (is_send(inst.op) ? of_send : of_others)[pairing - 1]);
    waits.use = is_send(inst.op) ? taken : pairing == 2 ? sources : result;
    waits.token = token;
    return waits;
  }
  if (bits == accumulator_hint) return {};
  if (bits >= 0x80 && bits < 0xE0) return {.use = std::array{result, sources, taken}[bits / 32 - 4], .token = token};
  constexpr std::array pipes{Pipe::implied, Pipe::all, Pipe::real, Pipe::integer, Pipe::wide, Pipe::math, Pipe::scalar};
  if (bits / 8 >= pipes.size() - (device.generation < Generation::xe3)) reject_code(bits, "a wait");
  return wait_for_distance(bits, pipes[bits / 8]);
}

// Branch targets come out as byte offsets from the instruction.
class InstReader {
 public:
  InstReader(const Device& device, const Native& native, Inst& inst)
      : device_(device),
        is_wide_(device.generation >= Generation::xe2),
        layout_(is_wide_ ? field::wide : field::narrow),
        native_(native),
        inst_(inst) {}

  void read() {
    const Format format = info(inst_.op).format;
    if (format != Format::bare) read_header();
    if (format == Format::basic) {
      read_basic();
    } else if (format == Format::ternary) {
      read_ternary();
    } else if (format == Format::sync) {
      read_sync();
    } else if (format == Format::ret) {
      inst_.src[0] = read_return_state(field::source_places[0]);
    } else if (is_send(inst_.op)) {
      read_send();
    } else if (is_branch(inst_.op)) {
      read_branch();
    }
    if (inst_.predicate != Predicate::none || inst_.condition != Condition::none || starts_macro(inst_.function))
      inst_.flag = get(layout_.flag);
    inst_.waits = is_wide_ ? read_wide_waits(device_, inst_, static_cast<unsigned>(native_.get(layout_.waits)))
                           : read_narrow_waits(device_, inst_, get(layout_.waits));
  }

 private:
  uint8_t get(Field field) const { return static_cast<uint8_t>(native_.get(field)); }
  bool is_set(Field field) const { return native_.get(field) != 0; }
  uint32_t joined(std::span<const Field> pieces) const {
    uint64_t value = 0;
    for (const Field piece : pieces) value = value << piece.bits() | native_.get(piece);
    return static_cast<uint32_t>(value);
  }
  uint8_t below(Field field, size_t limit, const char* what) const {
    if (get(field) >= limit) reject_code(get(field), what);
    return get(field);
  }
  // The codes 0, 1, 2, 3... stand for the strides 0, 1, 2, 4...
  static uint8_t stride(unsigned value) { return static_cast<uint8_t>(1U << value >> 1); }

  void read_header() {
    inst_.exec_size = static_cast<uint8_t>(1U << below(layout_.exec_size, 6, "an execution size"));
    inst_.first_channel = static_cast<uint8_t>(layout_.channel_step * get(layout_.first_channel));
    inst_.no_mask = is_set(field::no_mask);
    inst_.thread_control = is_set(field::atomic) ? ThreadControl::atomic : ThreadControl::none;
    inst_.predicate = static_cast<Predicate>(below(layout_.predicate, 14, "a predicate"));
    if (is_wide_ && inst_.predicate > Predicate::normal)
      inst_.predicate = inst_.predicate == Predicate::anyv ? Predicate::any : Predicate::all;
    inst_.invert_predicate = inst_.predicate != Predicate::none && is_set(field::invert_predicate);
    if (!is_alu(inst_.op)) return;
    inst_.saturate = is_set(field::saturate);
    inst_.writes_accumulator = is_wide_
                                   ? inst_.op == Opcode::mach || inst_.op == Opcode::addc || inst_.op == Opcode::subb
                                   : is_set(field::writes_accumulator);
    // Before macl had an opcode, it was mach without AccWrEn.
    if (inst_.op == Opcode::mach && !inst_.writes_accumulator) inst_.op = Opcode::macl;
  }

  void read_condition() {
    const uint8_t value = get(field::condition);
    if (value == 8) unsupported("the overflow condition");
    if (value == 7 || value > 9) reject_code(value, "a condition");
    inst_.condition = static_cast<Condition>(value);
  }

  void read_function() {
    const uint8_t value = get(field::condition);
    if (value == 0 || value == 8) reject_code(value, "a math function");
    if (value == 11) unsupported("math.idiv");
    inst_.function = static_cast<MathFunction>(value);
  }

  Type type_of(unsigned number) const {
    if (const std::optional<Type> type = code::types[number]) return *type;
    for (const code::MissingType& row : code::missing_types) {
      const bool exists = row.since <= device_.generation && (!row.is_only_moved || inst_.op == Opcode::mov);
      if (row.number == number && exists) unsupported(fmt::format("the type {}", row.name));
    }
    reject_code(number, "a type");
  }

  Operand read_direct(const field::Place& place, Type type) const {
    const Operand operand = source(File::grf, get(place.number), type, layout_.offset_step * get(place.offset));
    return is_set(place.is_general) ? operand : architecture_register(operand, &place == &field::dst_place);
  }

  Operand architecture_register(Operand operand, bool is_destination) const {
    struct Range {
      File file;
      uint32_t first, registers;
    };
    const std::array<Range, 10> ranges{{{File::null, 0x00, 1},
                                        {File::address, 0x10, 1},
                                        {File::accumulator, 0x20, device_.accumulators},
                                        {File::flag, 0x30, device_.flag_registers},
                                        {File::channel_enable, 0x40, 1},
                                        {File::message, 0x50, is_wide_},
                                        {File::scalar, 0x60, device_.generation >= Generation::xe3},
                                        {File::state, 0x70, 1},
                                        {File::control, 0x80, 1},
                                        {File::notification, 0x90, 1}}};
    for (const Range& range : ranges) {
      if (operand.number - range.first >= range.registers) continue;
      operand.file = range.file;
      operand.number -= range.first;
      if (range.file == File::null) operand.offset = 0;  // Intel's compiler aligns it with the sources.
      return operand;
    }
    // A write to tm0.4 pauses the thread, as in a spin lock. The rest of tm0 is a clock.
    constexpr uint32_t timestamp = 0xC0, pause_offset = 16;
    if (is_destination && operand.number == timestamp && operand.offset == pause_offset)
      return null_destination(operand.type);
    unsupported(fmt::format("architecture register 0x{:02X}", operand.number));
  }

  Operand read_operand(const field::Place& place, const field::Access& access) const {
    const Type type = type_of(get(access.type));
    Operand operand{.file = File::grf, .type = type};
    if (is_set(access.indirect)) {
      operand.address = get(place.address);
      operand.offset = layout_.offset_step * static_cast<int32_t>(sign_extend(native_.get(place.indirect_offset),
                                                                              place.indirect_offset.bits()));
    } else {
      operand = read_direct(place, type);
    }
    if (is_wide_ && access.odd_byte) operand.offset += get(*access.odd_byte);
    operand.region.horizontal = stride(get(access.horizontal));
    return operand;
  }

  Operand read_immediate(unsigned index) const {
    const unsigned number = get(field::src[index].access.type);
    const bool is_vector = number % 4 == 0 && number / 4 < code::vector_types.size();
    const Type type = is_vector ? code::vector_types[number / 4] : type_of(number);
    const unsigned size = is_vector ? 4 : size_of(type);
    if (index + 1 != source_count(inst_) || (size == 8 && index != 0)) reject("an immediate overlaps another source");
    return immediate(
        type, (native_.get(field::immediate_high) << 32 | native_.get(field::immediate_low)) & low_mask(8 * size));
  }

  Operand read_source(unsigned index) const {
    const field::Source& fields = field::src[index];
    if (is_set(fields.is_immediate)) return read_immediate(index);
    Operand operand = read_operand(field::source_places[index], fields.access);
    operand.abs = is_set(fields.abs);
    operand.negate = is_set(fields.negate);
    operand.region.width = static_cast<uint8_t>(1U << below(fields.width, 5, "a width"));
    const auto per_row = static_cast<unsigned>(low_mask(layout_.vertical_bits));
    const unsigned vertical = get(fields.vertical) & per_row;
    if (vertical != per_row && vertical > 6) reject_code(vertical, "a vertical stride");
    operand.region.vertical = vertical == per_row ? Region::address_per_row : stride(vertical);
    return operand;
  }

  void read_basic() {
    if (inst_.op == Opcode::math) read_function();
    inst_.dst = read_operand(field::dst_place, field::dst);
    for (unsigned i = 0; i < source_count(inst_); ++i) inst_.src[i] = read_source(i);
    const bool has_long_immediate = inst_.src[0].file == File::immediate && size_of(inst_.src[0].type) == 8;
    if (inst_.op != Opcode::math && !has_long_immediate) read_condition();
    if (starts_macro(inst_.function)) drop_extra_precision();
  }

  // In the IEEE macros an operand's offset names a register of extra precision, and its elements are consecutive.
  void drop_extra_precision() {
    inst_.dst.offset = 0;
    inst_.dst.region.horizontal = 1;
    for (unsigned i = 0; i < source_count(inst_); ++i) {
      inst_.src[i].offset = 0;
      inst_.src[i].region = inst_.exec_size > 1 ? strided(1) : Region{};
    }
  }

  Type ternary_type(Field field) const { return type_of(8U * get(field::ternary::is_float) + get(field)); }

  // The width is implied. A source with no vertical stride and a horizontal one is a single row.
  Region ternary_region(unsigned index) const {
    const uint8_t horizontal = stride(get(field::ternary::src[index].horizontal));
    if (index == 2) return strided(horizontal);
    const uint8_t vertical = std::array<uint8_t, 4>{0, 1, 4, 8}[joined(field::ternary::vertical[index])];
    if (horizontal == 0) return {vertical, 1, 0};
    return {vertical, static_cast<uint8_t>(vertical < horizontal ? inst_.exec_size : vertical / horizontal),
            horizontal};
  }

  void read_ternary() {
    inst_.dst = read_direct(field::dst_place, ternary_type(field::ternary::dst_type));
    inst_.dst.region.horizontal = static_cast<uint8_t>(get(field::ternary::dst_stride) + 1);
    for (unsigned i = 0; i < 3; ++i) {
      const field::ternary::Source& fields = field::ternary::src[i];
      const Type type = ternary_type(fields.type);
      Operand& operand = inst_.src[i];
      if (fields.is_immediate && is_set(*fields.is_immediate)) {
        if (size_of(type) != 2) reject("an immediate of a three-source instruction does not have 16 bits");
        operand = immediate(type, native_.get(fields.immediate));
        continue;
      }
      operand = read_direct(field::source_places[i], type);
      operand.region = ternary_region(i);
      operand.abs = inst_.op != Opcode::bfn && is_set(fields.abs);
      operand.negate = inst_.op != Opcode::bfn && is_set(fields.negate);
    }
    if (inst_.op == Opcode::madm) drop_extra_precision();
    if (inst_.op != Opcode::bfn) return read_condition();
    inst_.truth_table = static_cast<uint8_t>(joined(field::ternary::truth_table));
    inst_.condition =
        std::array{Condition::none, Condition::eq, Condition::gt, Condition::lt}[get(field::ternary::bfn_condition)];
  }

  void read_sync() {
    inst_.sync = static_cast<SyncFunction>(get(field::condition));
    const bool is_known = inst_.sync == SyncFunction::nop || inst_.sync == SyncFunction::allrd ||
                          inst_.sync == SyncFunction::allwr || inst_.sync == SyncFunction::bar;
    if (!is_known) unsupported(fmt::format("the function {} of sync", get(field::condition)));
    if (is_set(field::src[0].is_immediate)) {
      inst_.src[0] = immediate(Type::ud, native_.get(field::immediate_low));
    } else if (read_direct(field::source_places[0], Type::ud).file != File::null) {
      unsupported("sync on a register");
    }
    if (inst_.sync == SyncFunction::bar && inst_.src[0].bits != 0) unsupported("a named barrier");
  }

  Operand read_registers(const field::Place& place) const {
    const Operand operand = source(File::grf, get(place.number), Type::ud);
    return is_set(place.is_general) ? operand : architecture_register(operand, false);
  }

  void read_send() {
    namespace send = field::send;
    if (const Operand reply = read_registers(field::dst_place); reply.file != File::null)
      inst_.dst = destination(reply.file, reply.number, Type::ud);
    for (unsigned i = 0; i < 2; ++i) inst_.src[i] = read_registers(field::source_places[i]);
    inst_.descriptor_in_a0 = is_set(send::message_in_a0);
    if (!inst_.descriptor_in_a0) inst_.descriptor.message = joined(send::message);

    const uint8_t unit = get(field::condition);
    uint32_t upper = joined(send::extended_from_11) << 11, second_length = get(send::second_length);
    if (inst_.src[0].file == File::scalar)
      inst_.src[0].offset = 2 * static_cast<int32_t>(std::exchange(second_length, 0));
    if (is_set(send::extended_in_a0)) {
      const bool is_implied = is_wide_ && unit == code::global_memory;
      const bool is_offset = is_implied || (device_.generation > Generation::gen12 && is_set(send::is_offset));
      inst_.extended_in_a0 = {is_offset ? ExtendedInA0::Form::offset : ExtendedInA0::Form::whole, get(send::a0_dword)};
      constexpr uint32_t address_offset_bits = 0xFFF8F000;
      upper &= is_implied ? address_offset_bits : 0;
      if (!is_offset) second_length = 0;
    }
    inst_.descriptor.extended = upper | second_length << 6 | get(send::ends_thread) << 5 | unit;
  }

  Operand read_return_state(const field::Place& place) const {
    const Operand operand = read_direct(place, Type::ud);
    if (operand.file != File::grf) reject("a return address is not in a general register");
    return operand;
  }

  void read_branch() {
    // On `else` the bit only says that JIP differs from UIP, and `while` always branches backward.
    inst_.backward = is_set(field::writes_accumulator) && inst_.op != Opcode::else_ && inst_.op != Opcode::while_;
    if (inst_.backward && inst_.op != Opcode::goto_) unsupported(fmt::format("{}.b", info(inst_.op).mnemonic));
    if (!is_set(field::src[0].is_immediate))
      unsupported(fmt::format("{} to an address in a register", info(inst_.op).mnemonic));
    if (inst_.op == Opcode::call) inst_.dst = read_return_state(field::dst_place);
    inst_.jip = static_cast<uint32_t>(native_.get(field::jip));
    if (has_uip(inst_.op)) inst_.uip = static_cast<uint32_t>(native_.get(field::uip));
  }

  const Device& device_;
  bool is_wide_;
  const field::Layout& layout_;
  const Native& native_;
  Inst& inst_;
};

uint32_t length_of(const Native& start) { return start.get(field::compacted) != 0 ? compact_bytes : native_bytes; }

}  // namespace

uint32_t read_instruction(const Device& device, std::span<const uint8_t> bytes, Inst& inst) {
  Native native = first_bytes(bytes);
  const uint32_t size = length_of(native);
  if (bytes.size() < size) reject("the last instruction is cut short");
  inst.op = read_opcode(device.generation, native.get(field::opcode));
  if (size == compact_bytes) {
    if (is_send(inst.op)) reject("a send has no compact form");
    if (is_branch(inst.op)) unsupported(fmt::format("a compacted {}", info(inst.op).mnemonic));
    native = expand(device.generation, native.words[0], info(inst.op).format);
  }
  InstReader(device, native, inst).read();
  return size;
}

std::span<const uint8_t> up_to_end_of_thread(std::span<const uint8_t> memory) {
  for (size_t at = 0; at + native_bytes <= memory.size();) {
    const Native native = first_bytes(memory.subspan(at));
    const uint64_t opcode = native.get(field::opcode);
    at += length_of(native);
    // Opcode 0 will fail to decode, so there is no need to scan the zeroed memory after it.
    if (opcode == 0 || (opcode == code::send && native.get(field::send::ends_thread) != 0)) return memory.first(at);
  }
  return memory;
}

}  // namespace lockstep::eu::xe
