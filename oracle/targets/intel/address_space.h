// The GPU's memory as one submission has mapped it, and the surfaces in it.
#pragma once

#include <vector>

#include "interpreter/eu/device.h"
#include "oracle/targets/intel/gpu_state.h"

namespace lockstep::intel {

class AddressSpace final : public simulator::DeviceMemory {
 public:
  AddressSpace(const eu::Device& device, uint8_t* memory, std::vector<Mapping> mappings, const Context& context);

  std::span<uint8_t> from(uint64_t address) override;
  simulator::Surface surface(uint32_t index) override;
  simulator::Surface surface_at(eu::Addressing heap, uint32_t offset) override;
  graphics::Sampler sampler_at(uint32_t offset) override;

  // These two `reject` an address that is in no buffer.
  std::span<uint8_t> bytes(uint64_t address, size_t size);
  Dwords dwords(uint64_t address, size_t count) { return Dwords(bytes(address, 4 * count)); }

  void use_binding_table(uint32_t offset) {
    binding_table_ = context_.table_pool.value_or(context_.surface_base) + offset;
  }

 private:
  const eu::Device& device_;
  uint8_t* memory_;
  std::vector<Mapping> mappings_;  // By address.
  const Context& context_;
  uint64_t binding_table_ = 0;
};

}  // namespace lockstep::intel
