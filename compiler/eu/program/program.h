// Gen9 code while the back end works on it: `Inst`s whose GRF operands name virtual registers. `lay_out` turns it into
// a kernel that runs.
//
// - A source's region is `strided`, and a destination's is a stride.
// - A virtual register is written either always under the execution mask or always without it.
// - An instruction that reads and writes one register touches the same bytes, or others altogether, in each channel.
// - `branch_flag`, the accumulator and a changed rounding mode never live across control flow.
// - `jip` and `uip` hold labels. An instruction with a `jip` defines that label; a `nop` serves as a bare label. One
//   with a `uip` sends to that label the channels whose predicate holds, except that `if` sends those where it fails.
// - A `mov` with an indirect source is a gather: each channel reads at the byte offset in src[1], within the first
//   `bits` bytes of src[0].
// - A send with `descriptor_in_a0` has that descriptor in src[2]. Its `descriptor` field still gives the lengths.
#pragma once

#include <vector>

#include "compiler/eu/kernel.h"
#include "compiler/eu/program/operands.h"

namespace lockstep::eu {

enum class Label : uint32_t { none };

// Predicates read f0. A comparison has to write some flag, and writes f1 when only its destination is wanted.
inline constexpr uint8_t branch_flag = 0, unread_flag = 2;

// What the thread starts with, from r0 on. It is never written and never moves.
inline constexpr uint32_t payload_register = 0;

struct VirtualRegister {
  uint16_t size = 1;  // In hardware registers.
  // If not 0, lane i alone writes the `pitch` bytes at i * pitch, and only while it is active.
  uint8_t pitch = 0;
  bool variable = false;  // If false, its writes dominate its reads, as in SSA.
};

struct MachineProgram {
  KernelInterface interface;
  Level level = Level::selected;
  std::vector<Inst> code;
  std::vector<VirtualRegister> registers{1};  // At `Level::allocated` operands name hardware registers instead.
  uint32_t labels = 1;
  uint32_t float_control = 0;  // cr0 wherever control flow meets.
  uint32_t spill_bytes = 0;    // Scratch memory holds the spills, then the private memory of each lane.

  unsigned simd() const { return interface.simd; }
  uint32_t register_count() const { return static_cast<uint32_t>(registers.size()); }
  uint32_t size() const { return static_cast<uint32_t>(code.size()); }
  Label new_label() { return static_cast<Label>(labels++); }
};

// An immediate that stands for `MachineProgram::spill_bytes`, which is not known until allocation. It may be the
// second source of a scalar instruction.
inline constexpr Operand private_memory_offset{.file = File::immediate, .number = 1};

constexpr bool is_control(const Inst& inst) { return inst.jip != 0 || inst.uip != 0 || inst.descriptor.ends_thread(); }
constexpr bool is_gather(const Inst& inst) { return inst.src[0].is_indirect(); }
// Whether it reads whole blocks, and not one element for each channel. It may then write before it has read them all.
constexpr bool reads_blocks(const Inst& inst) { return is_send(inst.op) || is_gather(inst) || inst.op == Opcode::pln; }
constexpr bool is_predicated(const Inst& inst) { return inst.predicate != Predicate::none; }
// Whether active channels may keep what the destination held. On `sel` a predicate only chooses.
constexpr bool writes_some_channels(const Inst& inst) { return is_predicated(inst) && inst.op != Opcode::sel; }
constexpr bool is_plain_move(const Inst& inst) {
  return inst.op == Opcode::mov && !is_gather(inst) && !is_predicated(inst);
}
// A move that clamps a float register, which it may read with a modifier.
constexpr bool is_clamp(const Inst& inst) {
  const Operand& from = inst.src[0];
  return is_plain_move(inst) && inst.saturate && is_register(from) && is_float(from.type) && from.type == inst.dst.type;
}
constexpr bool same_channels(const Inst& a, const Inst& b) {
  return a.exec_size == b.exec_size && a.first_channel == b.first_channel && a.no_mask == b.no_mask;
}

// The condition that gives the same answer for swapped sources.
constexpr Condition mirrored(Condition condition) {
  switch (condition) {
    case Condition::lt: return Condition::gt;
    case Condition::gt: return Condition::lt;
    case Condition::le: return Condition::ge;
    case Condition::ge: return Condition::le;
    default: return condition;
  }
}

// Erases the instructions that a pass has overwritten with `Inst{}`. Returns whether there were any.
inline bool sweep(MachineProgram& program) {
  return std::erase_if(program.code, [](const Inst& inst) { return inst.op == Opcode::nop && inst.jip == 0; }) != 0;
}

}  // namespace lockstep::eu
