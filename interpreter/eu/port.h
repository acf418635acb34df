// The memory that one message reaches.
#pragma once

#include <algorithm>

#include "interpreter/eu/thread.h"

namespace lockstep::simulator {

// `a` and `b` are the operands, in the order of the payload.
uint64_t atomic_result(eu::AtomicOp op, unsigned bits, uint64_t old, uint64_t a, uint64_t b);

// The surface that a message of outside code names.
const Surface& surface_of(const Thread& thread, const eu::Inst& send, const eu::Message& message);

// The addresses in a message that has one for each lane.
struct LaneAddresses {
  uint32_t enabled;
  const uint8_t* bytes;
  unsigned size;
  uint64_t added = 0;

  uint64_t operator[](size_t lane) const {
    return (read_bytes(bytes + size * lane, size) + added) & low_mask(8 * size);
  }
};

// What a message moves for each lane. In the registers each element has a block, with at least a dword for each lane.
struct Blocks {
  uint64_t elements = 1;  // Bit i stands for the one that lies `i * size` bytes past the address.
  unsigned size = 4, alignment = 1;
  unsigned pitch = 0;  // From one block to the next.

  unsigned slot() const { return std::max(size, 4U); }
};

class Port {
 public:
  Port(Thread& thread, uint32_t site) : access{.agent = thread.index, .site = site}, thread_(thread) {}

  // Each of these says what addresses count from.
  void open_shared(uint32_t address_mask);
  void open_scratch(uint32_t base);  // The address of its first byte.
  void open_bound(uint8_t index);    // In our own code.
  void open(const Surface& surface);
  void open_memory(uint64_t base, uint64_t size = ~uint64_t{0}) {
    flat_base_ = base;
    flat_bytes_ = size;
  }

  // The offset for `load` and `store`. An address in all of memory also chooses the window.
  uint64_t locate(uint64_t address, unsigned alignment) {
    if ((address & (alignment - 1)) != 0) misaligned(address, alignment);
    if (flat_bytes_ == 0) return (static_cast<uint32_t>(address) & address_mask_) - address_base_;
    if (address <= flat_bytes_ - 1 || !thread_.dispatch.device_memory) return locate_in_memory(flat_base_ + address);
    open(Space::surface, {}, nullptr);
    return 0;
  }

  uint64_t load(uint64_t offset, unsigned size) const {
    if (space_ == Space::checked) return memory_.load(window_, offset, size, access);
    return offset + size <= bytes_.size() ? read_bytes(&bytes_[offset], size) : load_across_end(offset);
  }

  void store(uint64_t offset, unsigned size, uint64_t value) const {
    if (space_ == Space::checked) return memory_.store(window_, offset, size, value, access);
    if (offset + size > bytes_.size()) return store_outside(offset);
    if (journal_) journal_->note(&bytes_[offset], size);
    write_bytes(&bytes_[offset], size, value);
  }

  // The same for all lanes of a message.
  void load(const LaneAddresses& addresses, const Blocks& blocks, uint8_t* registers);
  void store(const LaneAddresses& addresses, const Blocks& blocks, const uint8_t* registers);

  // Returns the old value.
  uint64_t update(eu::AtomicOp op, uint64_t address, unsigned size, uint64_t a, uint64_t b);

  uint8_t* in_scratch(uint64_t offset, unsigned size) const;
  [[noreturn]] void undefined(std::string_view why) const { thread_.stop(Status::undefined, access.site, why); }

  Access access;

 private:
  // `checked` offsets are in `window_`, and all others in `bytes_`.
  enum class Space : uint8_t { checked, scratch, surface, addressed };

  void open(Space space, std::span<uint8_t> bytes, Journal* journal);
  uint64_t locate_in_memory(uint64_t address) {
    if (address - found_at_ < bytes_.size()) return address - found_at_;
    if (thread_.dispatch.device_memory) return find_in_device(address);
    const Memory::Place place = memory_.locate(address, access);
    window_ = place.window;
    return place.offset;
  }
  // The usual message keeps all its lanes within one window. If this is one, the next two can move an element for all
  // lanes at once.
  bool locate_lanes(const LaneAddresses& addresses, const Blocks& blocks);
  void load_lanes(unsigned skip, unsigned size, uint8_t* block) const;
  void store_lanes(unsigned skip, unsigned size, const uint8_t* block) const;
  Memory::Lanewise lanewise(unsigned size) const {
    return {{lanes_.data(), lane_count_}, offsets_.data(), size, access.site, access.agent};
  }
  uint64_t find_in_device(uint64_t address);
  uint64_t load_across_end(uint64_t offset) const;
  void store_outside(uint64_t offset) const;
  [[noreturn]] void misaligned(uint64_t address, unsigned alignment) const;
  [[noreturn]] void outside_scratch(uint64_t offset) const;

  Thread& thread_;
  Memory& memory_ = thread_.dispatch.memory;
  Space space_ = Space::checked;
  std::span<uint8_t> bytes_;
  Window window_;
  Journal* journal_ = nullptr;
  uint32_t address_mask_ = ~0U, address_base_ = 0;
  uint64_t flat_base_ = 0, flat_bytes_ = 0;  // Of `open_memory`.
  uint64_t found_at_ = 0;                    // The address of `bytes_`, in that case.

  // What `locate_lanes` found.
  size_t lane_count_ = 0;
  std::array<uint16_t, 32> lanes_;
  std::array<uint32_t, 32> offsets_;
};

}  // namespace lockstep::simulator
