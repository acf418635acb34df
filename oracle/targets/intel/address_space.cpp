#include "oracle/targets/intel/address_space.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/targets/intel/surface_states.h"

namespace lockstep::intel {

AddressSpace::AddressSpace(const eu::Device& device, uint8_t* memory, std::vector<Mapping> mappings,
                           const Context& context)
    : device_(device), memory_(memory), mappings_(std::move(mappings)), context_(context) {
  std::ranges::sort(mappings_, {}, &Mapping::address);
  for (const Mapping& mapping : mappings_) {
    if (mapping.offset > device_memory_bytes || mapping.size > device_memory_bytes - mapping.offset) {
      reject("a buffer object lies outside the device's memory");
    }
  }
}

std::span<uint8_t> AddressSpace::from(uint64_t address) {
  address &= gpu_address_mask;
  const auto after = std::ranges::upper_bound(mappings_, address, {}, &Mapping::address);
  if (after == mappings_.begin()) return {};
  const Mapping& mapping = after[-1];
  const uint64_t offset = address - mapping.address;
  return offset < mapping.size ? std::span(memory_ + mapping.offset + offset, mapping.size - offset)
                               : std::span<uint8_t>();
}

std::span<uint8_t> AddressSpace::bytes(uint64_t address, size_t size) {
  const std::span<uint8_t> rest = from(address);
  if (rest.size() < size) reject(fmt::format("the batch refers to the address 0x{:X}, which is in no buffer", address));
  return rest.first(size);
}

simulator::Surface AddressSpace::surface(uint32_t index) {
  return surface_at(eu::Addressing::state, dwords(binding_table_ + uint64_t{4} * index, 1)[0] & ~63U);
}

simulator::Surface AddressSpace::surface_at(eu::Addressing heap, uint32_t offset) {
  const uint64_t base = heap == eu::Addressing::bindless ? context_.bindless_base : context_.surface_base;
  return read_surface_state(device_, dwords(base + offset, surface_state_dwords), *this);
}

graphics::Sampler AddressSpace::sampler_at(uint32_t offset) {
  const bool is_bindless = offset % 2 != 0 && device_.generation > eu::Generation::gen9;
  const uint64_t base = is_bindless ? context_.bindless_sampler_base : context_.dynamic_base;
  return read_sampler_state(dwords(base + (offset & ~15U), sampler_state_dwords), context_.dynamic_base, *this);
}

}  // namespace lockstep::intel
