// One decoded EU instruction. The same form holds code before legalization and allocation, when register numbers,
// regions and immediates may be more than the hardware takes; `validate` knows what each level allows.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>

#include "compiler/eu/isa/opcodes.h"
#include "compiler/eu/isa/operand.h"

namespace lockstep::eu {

// A send's two descriptor words; `Device::unpack` gives them meaning. In every generation the low bits of `extended`
// are as Gen9 has them: the unit, the end of the thread, and the second length.
struct Descriptor {
  uint32_t message = 0, extended = 0;

  constexpr unsigned unit() const { return extended & 0xF; }
  // Lengths are in registers.
  constexpr unsigned first_length() const { return message >> 25 & 0xF; }
  constexpr unsigned second_length() const { return extended >> 6 & 0x1F; }
  constexpr unsigned reply_length() const { return message >> 20 & 0x1F; }
  constexpr bool ends_thread() const { return (extended & 0x20) != 0; }
  bool operator==(const Descriptor&) const = default;
};

// Where a send takes its extended descriptor from, if not from the instruction.
struct ExtendedInA0 {
  enum class Form : uint8_t {
    none,
    whole,   // Its bits from 6 up. Bits 31:12 count surface states.
    offset,  // Only the surface. Bits 31:6 count surface states, and the instruction has the second length.
  };
  Form form = Form::none;
  uint8_t dword = 0;
  bool operator==(const ExtendedInA0&) const = default;
};

// The pipes that finish instructions in order. Gen12 has only the first.
enum class Pipe : uint8_t { real, integer, wide, math, scalar, all, implied };

// What an instruction tells the software scoreboard, from Gen12 on.
struct Waits {
  enum class Token : uint8_t { none, taken, sources, result };

  uint8_t distance = 0;  // It waits for the instruction so far back in `pipe`, unless this is 0.
  Pipe pipe = Pipe::implied;
  Token use = Token::none;  // It takes `token`, or waits for the sources or the result of the one that took it.
  uint8_t token = 0;
  bool operator==(const Waits&) const = default;
};

inline constexpr uint8_t identity_swizzle = 0xE4;

struct Inst {
  Opcode op = Opcode::nop;
  uint8_t exec_size = 1;
  uint8_t first_channel = 0;  // Selects mask and flag bits; it never moves an operand.
  bool no_mask = false;
  Predicate predicate = Predicate::none;
  bool invert_predicate = false;
  // 0 for f0.0, 1 for f0.1, 2 for f1.0 and so on. Channel n has bit n + 16 * (flag % 2) of its register.
  uint8_t flag = 0;
  Condition condition = Condition::none;
  MathFunction function = MathFunction::none;
  bool saturate = false;
  bool writes_accumulator = false;  // AccWrEn, which is implied from Xe2 on.
  bool backward = false;            // goto.b
  ThreadControl thread_control = ThreadControl::none;
  uint8_t swizzle = identity_swizzle;  // Align16: which element of its group of four each channel reads of src0.
  bool descriptor_in_a0 = false;       // `descriptor.message` is read from a0.0 when the send runs.
  ExtendedInA0 extended_in_a0;
  SyncFunction sync = SyncFunction::nop;
  uint8_t truth_table = 0;
  Waits waits;

  // Three-source instructions have ordinary regions here, consecutive or scalar. A send's operands are whole
  // registers: the reply, and one or two payloads. A payload in s0 is a list of registers, a byte for each. `wait` has
  // no operands, nor has any branch but `call`.
  Operand dst = null_destination();
  std::array<Operand, 3> src;
  Descriptor descriptor;
  uint32_t jip = 0, uip = 0;  // Indices of instructions, counted from the start of the kernel. jmpi has only `jip`.

  bool operator==(const Inst&) const = default;
};
static_assert(std::is_trivially_copyable_v<Inst>);

// The first source of `pln` is p, q, an unused dword and r. The second has, for each 8 channels, a register of u and
// one of v.
inline constexpr unsigned plane_bytes = 16;
constexpr unsigned barycentric_bytes(unsigned channels) { return 8 * channels; }

constexpr unsigned source_count(const Inst& inst) {
  if (inst.op != Opcode::math) return info(inst.op).sources;
  return inst.function < MathFunction::fdiv || inst.function == MathFunction::rsqtm ? 1 : 2;
}

constexpr std::span<const Operand> sources_of(const Inst& inst) { return {inst.src.data(), source_count(inst)}; }

// Whether a send's message or lengths are known only when it runs.
constexpr bool has_late_descriptor(const Inst& inst) {
  return inst.descriptor_in_a0 || inst.extended_in_a0.form == ExtendedInA0::Form::whole;
}

constexpr bool reads_accumulator_implicitly(const Inst& inst) {
  return inst.op == Opcode::mac || inst.op == Opcode::mach || inst.op == Opcode::macl;
}

constexpr bool is_integer_division(const Inst& inst) {
  return inst.function == MathFunction::iqot || inst.function == MathFunction::irem;
}

// On sel and csel the condition only chooses a source.
constexpr bool writes_flag(const Inst& inst) {
  if (inst.condition == Condition::none) return starts_macro(inst.function);
  return inst.op != Opcode::sel && inst.op != Opcode::csel;
}

// Whether it is a move that copies bits unchanged, with no conversion, modifier or saturation.
constexpr bool is_raw_move(const Inst& inst) {
  const Operand& from = inst.src[0];
  const bool same_integers = !is_float(from.type) && !is_float(inst.dst.type) && !is_packed_vector(from.type) &&
                             size_of(from.type) == size_of(inst.dst.type);
  return inst.op == Opcode::mov && (from.type == inst.dst.type || same_integers) && !from.has_modifier() &&
         !inst.saturate;
}

// The size in bytes of the widest source's type, with bytes counted as words.
constexpr unsigned execution_type_size(const Inst& inst) {
  unsigned size = 2;
  for (unsigned i = 0; i < source_count(inst); ++i) {
    if (size_of(inst.src[i].type) > size) size = size_of(inst.src[i].type);
  }
  return size;
}

// The bytes from a direct operand's first element to the end of its last.
constexpr unsigned source_span(const Operand& operand, unsigned exec_size) {
  return (operand.region.element(exec_size - 1) + 1) * size_of(operand.type);
}
constexpr unsigned destination_span(const Operand& operand, unsigned exec_size) {
  return ((exec_size - 1) * operand.region.horizontal + 1) * size_of(operand.type);
}

}  // namespace lockstep::eu
