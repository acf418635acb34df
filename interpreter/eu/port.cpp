#include "interpreter/eu/port.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/soft_float.h"

namespace lockstep::simulator {

uint64_t atomic_result(eu::AtomicOp op, unsigned bits, uint64_t old, uint64_t a, uint64_t b) {
  using eu::AtomicOp;
  const eu::Type type = bits == 16 ? eu::Type::hf : bits == 32 ? eu::Type::f : eu::Type::df;
  const auto real = [&](uint64_t value) { return double_from_bits(value, type); };
  const auto add_real = [&](uint64_t value) {
    constexpr Rounding nearest = Rounding::nearest_even;
    return round_to(sum(real_from_bits(old, type), real_from_bits(value, type), nearest), type, nearest);
  };
  switch (op) {
    case AtomicOp::and_: return old & a;
    case AtomicOp::or_: return old | a;
    case AtomicOp::xor_: return old ^ a;
    case AtomicOp::exchange: return a;
    case AtomicOp::increment: return old + 1;
    case AtomicOp::decrement:
    case AtomicOp::predecrement: return old - 1;
    case AtomicOp::add: return old + a;
    case AtomicOp::subtract: return old - a;
    case AtomicOp::reverse_subtract: return a - old;
    case AtomicOp::imax: return sign_extend(a, bits) > sign_extend(old, bits) ? a : old;
    case AtomicOp::imin: return sign_extend(a, bits) < sign_extend(old, bits) ? a : old;
    case AtomicOp::umax: return std::max(old, a);
    case AtomicOp::umin: return std::min(old, a);
    case AtomicOp::compare_exchange: return old == a ? b : old;
    case AtomicOp::fmax: return real(a) > real(old) || std::isnan(real(old)) ? a : old;
    case AtomicOp::fmin: return real(a) < real(old) || std::isnan(real(old)) ? a : old;
    case AtomicOp::fcompare_exchange: return real(old) == real(a) ? b : old;
    case AtomicOp::fadd: return add_real(a);
    case AtomicOp::fsubtract: return add_real(a ^ sign_bit(bits));
    case AtomicOp::load: return old;
    case AtomicOp::none: break;
  }
  LOCKSTEP_UNREACHABLE("an atomic message has no operation");
}

const Surface& surface_of(const Thread& thread, const eu::Inst& send, const eu::Message& message) {
  const bool is_in_table = message.addressing == eu::Addressing::table;
  uint32_t place = message.surface;
  if (!is_in_table) {
    using Form = eu::ExtendedInA0::Form;
    const auto [form, dword] = send.extended_in_a0;
    const uint32_t word =
        form == Form::none ? send.descriptor.extended : thread.get<uint32_t>(Storage::address + 4 * dword);
    place = form == Form::offset ? word & ~63U : word >> 12 << 6;
  }
  const uint64_t key = static_cast<uint64_t>(message.addressing) << 32 | place;
  auto& decoded = thread.dispatch.decoded_surfaces;
  if (const auto found = decoded.find(key); found != decoded.end()) return found->second;
  DeviceMemory& memory = *thread.dispatch.device_memory;
  return decoded[key] = is_in_table ? memory.surface(place) : memory.surface_at(message.addressing, place);
}

void Port::open(Space space, std::span<uint8_t> bytes, Journal* journal) {
  space_ = space;
  bytes_ = bytes;
  journal_ = journal;
}

void Port::open_shared(uint32_t address_mask) {
  window_ = memory_.shared();
  if (thread_.dispatch.device_memory) open(Space::surface, memory_.buffer(window_.region), nullptr);
  address_mask_ = address_mask;
}

void Port::open_scratch(uint32_t base) {
  open(Space::scratch, thread_.scratch, nullptr);
  address_base_ = base;
}

void Port::open_bound(uint8_t index) {
  const auto& surfaces = thread_.dispatch.surfaces;
  const std::optional<Window> window = index < surfaces.size() ? surfaces[index] : std::nullopt;
  if (!window) undefined(fmt::format("nothing is bound to surface {}", index));
  window_ = *window;
}

void Port::open(const Surface& surface) {
  if (surface.view.dimensions != 0) unsupported("an untyped message to an image");
  if (surface.heap_bytes != 0) return open_memory(surface.heap_address, surface.heap_bytes);
  if (surface.scratch_bytes == 0) return open(Space::surface, surface.bytes, thread_.dispatch.journal);
  Bytes& scratch = thread_.scratch;
  if (const size_t had = scratch.size(), end = size_t{surface.scratch_offset} + surface.scratch_bytes; had < end) {
    scratch.resize(end);
    thread_.garbage.fill(&scratch[had], end - had);
  }
  open(Space::scratch, {in_scratch(surface.scratch_offset, surface.scratch_bytes), surface.scratch_bytes}, nullptr);
}

void Port::load(const LaneAddresses& addresses, const Blocks& blocks, uint8_t* registers) {
  const bool are_together = locate_lanes(addresses, blocks);
  for (uint64_t left = blocks.elements; left != 0; left &= left - 1, registers += blocks.pitch) {
    const unsigned skip = std::countr_zero(left) * blocks.size;
    if (are_together) load_lanes(skip, blocks.size, registers);
    for (const size_t lane : SetBits{are_together ? 0 : addresses.enabled}) {
      const uint64_t value = load(locate(addresses[lane], blocks.alignment) + skip, blocks.size);
      write_bytes(registers + lane * blocks.slot(), blocks.slot(), value);
    }
  }
}

void Port::store(const LaneAddresses& addresses, const Blocks& blocks, const uint8_t* registers) {
  const bool are_together = locate_lanes(addresses, blocks);
  for (uint64_t left = blocks.elements; left != 0; left &= left - 1, registers += blocks.pitch) {
    const unsigned skip = std::countr_zero(left) * blocks.size;
    if (are_together) store_lanes(skip, blocks.size, registers);
    for (const size_t lane : SetBits{are_together ? 0 : addresses.enabled}) {
      const uint64_t value = read_bytes(registers + lane * blocks.slot(), blocks.size);
      store(locate(addresses[lane], blocks.alignment) + skip, blocks.size, value);
    }
  }
}

bool Port::locate_lanes(const LaneAddresses& addresses, const Blocks& blocks) {
  const unsigned alignment = blocks.alignment;
  const uint64_t bytes = (64 - std::countl_zero(blocks.elements)) * uint64_t{blocks.size};
  const uint64_t first = addresses[std::countr_zero(addresses.enabled)], start = first - locate(first, alignment);
  uint64_t highest = 0, all_bits = 0;
  size_t count = 0;
  const auto locate_each = [&](const LaneAddresses of) {
    for (const unsigned lane : SetBits{of.enabled}) {
      const uint64_t address = of[lane];
      all_bits |= address;
      highest = std::max(highest, address - start);
      offsets_[lane] = static_cast<uint32_t>(address - start);
      lanes_[count++] = static_cast<uint16_t>(lane);
    }
  };
  // The first call lets the host compiler know the size.
  addresses.size == 4 ? locate_each({addresses.enabled, addresses.bytes, 4, addresses.added}) : locate_each(addresses);
  lane_count_ = count;
  const uint64_t size = space_ == Space::checked ? window_.size : std::min<uint64_t>(bytes_.size(), UINT32_MAX);
  const bool wraps = flat_bytes_ == 0 ? all_bits > address_mask_ : start + highest > flat_bytes_ - 1;
  return !journal_ && !wraps && (all_bits & (alignment - 1)) == 0 && highest <= size && size - highest >= bytes;
}

void Port::load_lanes(unsigned skip, unsigned size, uint8_t* block) const {
  if (space_ == Space::checked)
    return memory_.load({window_.region, window_.offset + skip, window_.size - skip}, lanewise(size), block);
  const uint8_t* const from = bytes_.data() + skip;
  const auto load_each = [&](unsigned bytes, unsigned slot) {
    for (const size_t lane : std::span(lanes_).first(lane_count_))
      write_bytes(block + lane * slot, slot, read_bytes(from + offsets_[lane], bytes));
  };
  size == 4 ? load_each(4, 4) : load_each(size, std::max(size, 4U));
}

void Port::store_lanes(unsigned skip, unsigned size, const uint8_t* block) const {
  if (space_ == Space::checked)
    return memory_.store({window_.region, window_.offset + skip, window_.size - skip}, lanewise(size), block);
  uint8_t* const to = bytes_.data() + skip;
  const auto store_each = [&](unsigned bytes, unsigned slot) {
    for (const size_t lane : std::span(lanes_).first(lane_count_))
      write_bytes(to + offsets_[lane], bytes, read_bytes(block + lane * slot, bytes));
  };
  size == 4 ? store_each(4, 4) : store_each(size, std::max(size, 4U));
}

uint64_t Port::update(eu::AtomicOp op, uint64_t address, unsigned size, uint64_t a, uint64_t b) {
  access.atomic = true;
  const uint64_t offset = locate(address, size), old = load(offset, size), mask = low_mask(8 * size);
  store(offset, size, atomic_result(op, 8 * size, old, a & mask, b & mask) & mask);
  return old;
}

uint8_t* Port::in_scratch(uint64_t offset, unsigned size) const {
  if (offset + size > thread_.scratch.size()) outside_scratch(offset);
  return thread_.scratch.data() + offset;
}

uint64_t Port::find_in_device(uint64_t address) {
  open(Space::addressed, thread_.dispatch.device_memory->from(address), thread_.dispatch.journal);
  found_at_ = address;
  return 0;
}

// Mesa loads three bytes as a dword, even at the end of a buffer, so the bytes that are inside must be returned.
uint64_t Port::load_across_end(uint64_t offset) const {
  if (!thread_.dispatch.device_memory) outside_scratch(offset);
  uint64_t inside = 0;
  for (uint64_t at = bytes_.size(); at-- > offset;) inside = inside << 8 | bytes_[at];
  return inside;
}

void Port::store_outside(uint64_t offset) const {
  if (space_ == Space::scratch) outside_scratch(offset);
  if (space_ == Space::addressed) undefined("it writes to an address that is in no buffer");
}

void Port::misaligned(uint64_t address, unsigned alignment) const {
  undefined(fmt::format("the address 0x{:X} is not aligned to {}", address, alignment));
}

void Port::outside_scratch(uint64_t offset) const {
  undefined(fmt::format("offset {} is outside the thread's {} bytes of scratch", offset, thread_.scratch.size()));
}

}  // namespace lockstep::simulator
