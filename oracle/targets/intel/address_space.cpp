#include "oracle/targets/intel/address_space.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::intel {

AddressSpace::AddressSpace(uint8_t* memory, std::vector<Mapping> mappings, const Context& context)
    : memory_(memory), mappings_(std::move(mappings)), context_(context) {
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
  constexpr uint32_t state_dwords = 16, buffer_type = 4, scratch_type = 6, null_type = 7, last_of_four_dwords = 0x002;
  const uint64_t base = heap == eu::Addressing::bindless ? context_.bindless_base : context_.surface_base;
  const Dwords state = dwords(base + offset, state_dwords);
  const uint32_t type = field(state[0], 31, 29), format = field(state[0], 27, 18), pitch = field(state[3], 17, 0) + 1;
  if (type == null_type) return {};
  if (type == scratch_type) return {.scratch_bytes = pitch};
  if (type != buffer_type) unsupported("an image");
  const uint64_t last = field(state[2], 6, 0) | field(state[2], 29, 16) << 7 | uint64_t{field(state[3], 31, 21)} << 21;
  const std::span<uint8_t> rest = from(state.address(8, 0));
  return {rest.first(std::min<uint64_t>(rest.size(), (last + 1) * pitch)), static_cast<uint32_t>(last + 1), pitch,
          format <= last_of_four_dwords};
}

}  // namespace lockstep::intel
