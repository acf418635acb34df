// The general path: any ALU instruction, a channel at a time. It defines what the vector steps must compute.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "interpreter/eu/executable.h"
#include "interpreter/launch.h"

namespace lockstep::simulator {

using ChannelBits = std::array<uint64_t, 32>;  // Zero-extended.

// Each accumulator has 32 entries, and uses as many as it would hold elements of this size.
constexpr unsigned accumulator_entry(uint32_t register_bytes, unsigned element_bytes, unsigned element) {
  const unsigned in_one = register_bytes / std::max(element_bytes, 2U);
  return element / in_one * 32 + element % in_one;
}

// An instruction between reading its sources and writing its results.
struct Operation {
  // It leaves the arrays unset: clearing them would cost more than most instructions.
  Operation(const eu::Inst& instruction, uint32_t predicate_bits, uint32_t cr0, uint64_t* channels_of_accumulator)
      : inst(instruction), predicate(predicate_bits), control(cr0), accumulator(channels_of_accumulator) {}

  uint64_t& accumulator_of(unsigned channel) const {
    const unsigned size = std::max(size_of(inst.dst.type), execution_type_size(inst));
    return accumulator[accumulator_entry(register_bytes, size, channel)];
  }

  const eu::Inst& inst;
  uint32_t register_bytes = eu::min_register_bytes;
  uint32_t enabled = 0;       // The channels to compute.
  uint32_t predicate;         // For sel.
  uint32_t control;           // cr0.0
  bool widens_first = false;  // See `DeviceDispatch`.
  Model model = Model::usual;
  uint64_t* accumulator;
  std::array<ChannelBits, 3> sources;  // Before modifiers.

  // In the destination's type; but an integer keeps 64 bits, which the accumulator can hold.
  ChannelBits results;
  uint32_t flags = 0;  // Where the conditional modifier holds.
};

void compute_integers(Operation& operation);  // By the type of the sources.
void compute_floats(Operation& operation);

const Step* run_alu(Thread& thread, const Step* step);

uint32_t written_channels(const Thread& thread, const Step& step);
// What those channels of the instruction's destination hold.
ChannelBits read_destination(Thread& thread, uint32_t site, uint32_t channels);

// The indices of a mask's set bits, for range-for.
struct SetBits {
  uint32_t mask;
  SetBits begin() const { return *this; }
  SetBits end() const { return {0}; }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const SetBits&) const = default;
};

}  // namespace lockstep::simulator
