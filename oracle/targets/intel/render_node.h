// A mock of the i915 kernel driver's render node. It replaces `ioctl` and libdrm's four functions
// that list devices. Until `plug_in` is called in a process all five only forward to the real ones, and `ioctl` always
// does for any other file. The device's memory is one sparse memfd, whose /proc path stands in for the node's.
//
// This is also built into the library that `lockstep exec` preloads, so it uses nothing else of ours.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace lockstep::intel {

inline constexpr uint64_t device_memory_bytes = uint64_t{64} << 30;
inline constexpr uint64_t gpu_address_mask = (uint64_t{1} << 48) - 1;  // Drivers extend the sign of bit 47.

struct Chip {
  // The last two are from Xe-HPG on. Drivers accept i915 for those too, though the newest use another kernel driver.
  enum class Kind : uint8_t { old, integrated, discrete };
  uint16_t pci_id = 0;
  Kind kind = Kind::old;
};

// A buffer object: where the GPU sees it, and where it lies in the memfd.
struct Mapping {
  uint64_t address = 0, offset = 0, size = 0;
};

struct Submission {
  uint32_t context = 0;
  uint64_t batch = 0;  // The address of its first command.
  std::vector<Mapping> mappings;
};

// Runs a batch to its end, or returns false, which the driver sees as a lost device. It may not throw.
using Submit = std::function<bool(int memory_fd, const Submission&)>;

// From now on this process finds the mock, and no other GPU.
void plug_in(Chip chip, Submit submit);

}  // namespace lockstep::intel
