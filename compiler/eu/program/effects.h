// What an instruction reads and writes: bytes of virtual registers, and the state that it does not name.
#pragma once

#include <algorithm>

#include "compiler/eu/program/program.h"

namespace lockstep::eu {

// The bytes of one register that an operand touches: `element` of them every `pitch`, from `begin` up to `end`.
struct Footprint {
  uint32_t number = 0;
  uint32_t begin = 0, end = 0;
  uint32_t element = 1, pitch = 1;

  uint32_t first_register() const { return begin / register_bytes; }
  uint32_t registers() const { return (end - 1) / register_bytes + 1 - first_register(); }

  // A bit for every 2^`scale` bytes from byte `origin` on, set if any of them is touched.
  uint64_t mask(uint32_t origin, unsigned scale) const {
    static constexpr std::array<uint64_t, 7> every{~uint64_t{0},
                                                   0x5555555555555555,
                                                   0x1111111111111111,
                                                   0x0101010101010101,
                                                   0x0001000100010001,
                                                   0x0000000100000001,
                                                   1};
    const uint32_t low = begin > origin ? (begin - origin) >> scale : 0;
    const uint32_t high = std::min((end - origin - 1) >> scale, 63U);
    const uint64_t range = ~uint64_t{0} >> (63 - high) & ~uint64_t{0} << low;
    const uint32_t period = pitch >> scale;
    if (element == pitch || period <= 1) return range;
    const uint64_t one = low_mask(((element - 1) >> scale) + 1) << (begin >> scale & (period - 1));
    return range & one * every[std::countr_zero(period)];
  }
};

inline Footprint block_footprint(const Operand& operand, uint32_t bytes) {
  const auto begin = static_cast<uint32_t>(operand.offset);
  return {operand.number, begin, begin + bytes};
}

inline Footprint region_footprint(const Operand& operand, unsigned exec_size) {
  const auto begin = static_cast<uint32_t>(operand.offset);
  const uint32_t element = size_of(operand), pitch = stride_of(operand) * element;
  return {operand.number, begin, begin + (exec_size - 1) * pitch + element, element, pitch == 0 ? element : pitch};
}

// `written_by` and `read_by` require that the operand is a general register.
inline Footprint written_by(const Inst& inst) {
  if (is_send(inst.op)) return block_footprint(inst.dst, inst.descriptor.reply_length() * register_bytes);
  return region_footprint(inst.dst, inst.exec_size);
}

inline Footprint read_by(const Inst& inst, unsigned i) {
  const Operand& operand = inst.src[i];
  if (inst.op == Opcode::pln) return block_footprint(operand, i == 0 ? plane_bytes : barycentric_bytes(inst.exec_size));
  if (is_send(inst.op) && i < 2) {
    const unsigned length = i == 0 ? inst.descriptor.first_length() : inst.descriptor.second_length();
    return block_footprint(operand, length * register_bytes);
  }
  if (operand.is_indirect()) return block_footprint(operand, static_cast<uint32_t>(operand.bits));
  return region_footprint(operand, inst.exec_size);
}

inline bool writes_register(const Inst& inst, const Operand& operand) {
  return is_register(inst.dst) && is_register(operand) && inst.dst.number == operand.number;
}

using StateSet = uint8_t;
struct State {
  static constexpr StateSet flag = 1;  // `branch_flag`
  static constexpr StateSet accumulator = 2, float_control = 4, memory = 8;
  static constexpr unsigned count = 4;
};

StateSet state_read(const Inst& inst);
StateSet state_written(const Inst& inst);

// For each virtual register, how many operands read it and how many instructions write it.
struct AccessCounts {
  explicit AccessCounts(const MachineProgram& program);
  void forget_reads(const Inst& inst);

  std::vector<uint32_t> reads, writes;
};

}  // namespace lockstep::eu
