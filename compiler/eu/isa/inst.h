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

// A send's two descriptor words; `Device::unpack` gives them meaning.
struct Descriptor {
  uint32_t message = 0, extended = 0;

  // Lengths are in registers.
  constexpr unsigned first_length() const { return message >> 25 & 0xF; }
  constexpr unsigned second_length() const { return extended >> 6 & 0xF; }
  constexpr unsigned reply_length() const { return message >> 20 & 0x1F; }
  constexpr bool ends_thread() const { return (extended & 0x20) != 0; }
  bool operator==(const Descriptor&) const = default;
};

inline constexpr uint8_t identity_swizzle = 0xE4;

struct Inst {
  Opcode op = Opcode::nop;
  uint8_t exec_size = 1;
  uint8_t first_channel = 0;  // Selects mask and flag bits; it never moves an operand.
  bool no_mask = false;
  Predicate predicate = Predicate::none;
  bool invert_predicate = false;
  // 0 to 3 for f0.0, f0.1, f1.0, f1.1. Channel n has bit n + 16 * (flag % 2) of its register.
  uint8_t flag = 0;
  Condition condition = Condition::none;
  MathFunction function = MathFunction::none;
  bool saturate = false;
  bool writes_accumulator = false;  // AccWrEn
  bool backward = false;            // goto.b
  ThreadControl thread_control = ThreadControl::none;
  uint8_t swizzle = identity_swizzle;  // Align16: which element of its group of four each channel reads of src0.
  bool descriptor_in_a0 = false;       // `descriptor.message` is read from a0.0 when the send runs.

  // Three-source instructions have ordinary regions here, consecutive or scalar. A send's operands are whole
  // registers: the reply, and one or two payloads. `wait` has no operands, nor has any branch but `call`.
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
