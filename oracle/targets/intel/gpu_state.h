// What the command streamer reads, and what it remembers.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "oracle/targets/intel/render_node.h"
#include "oracle/targets/intel/streamer_registers.h"
#include "support/bits.h"
#include "support/result.h"

namespace lockstep::intel {

constexpr uint32_t field(uint32_t word, unsigned high, unsigned low) {
  return static_cast<uint32_t>(word >> low & low_mask(high - low + 1));
}

// The dwords of a command or of a piece of state.
class Dwords {
 public:
  explicit Dwords(std::span<const uint8_t> bytes) : bytes_(bytes) {}
  size_t size() const { return bytes_.size() / 4; }
  uint32_t operator[](size_t index) const {
    if (index >= size()) reject("a command is too short");
    return static_cast<uint32_t>(read_bytes(&bytes_[4 * index], 4));
  }
  // The address in dwords `index` and `index + 1`, with its lowest `flag_bits` cleared.
  uint64_t address(size_t index, unsigned flag_bits = 2) const {
    return (uint64_t{(*this)[index + 1]} << 32 | (*this)[index]) & gpu_address_mask & ~low_mask(flag_bits);
  }
  Dwords from(size_t index) const { return Dwords(bytes_.subspan(std::min(4 * index, bytes_.size()))); }

 private:
  std::span<const uint8_t> bytes_;
};

// What lasts from one batch to the next.
struct Context {
  uint64_t general_base = 0, surface_base = 0, dynamic_base = 0, instruction_base = 0;
  uint64_t bindless_base = 0, bindless_sampler_base = 0;
  std::optional<uint64_t> table_pool;  // Where binding tables lie, if not from `surface_base` on.
  StreamerRegisters registers;

  // Before Xe-HPG. The last two are offsets from `dynamic_base`.
  uint32_t scratch_bytes = 0, constants = 0, descriptors = 0;
  // From Xe-HPG.
  uint32_t scratch_surface = 0;  // As a thread finds it in r0.5.
  bool has_large_register_file = false;
};

}  // namespace lockstep::intel
