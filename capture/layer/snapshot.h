// The copies around one recorded dispatch. They are commands in the program's own command buffer, so they see the
// memory exactly as the dispatch does, however it is synchronized and wherever that memory lies. They go to a staging
// buffer that the host can read, in which the device also marks how far it has come. So nobody has to wait for it.
#pragma once

#include "capture/layer/plan.h"

namespace lockstep::capture::layer {

inline constexpr size_t most_snapshots =
    512;  // At a time. Each is one of the 4,096 allocations that a device may have.

struct Grid {
  std::array<uint32_t, 3> first{}, count{};
  std::optional<Piece> indirect;  // In place of `count`.
};

enum class Progress : uint32_t { waiting, started, finished };

class Snapshot {
 public:
  Snapshot(const Device& device, const CommandBuffer& commands, Grid grid);
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;

  Omission prepare();  // The rest may be used only if this gives none.
  void record_before(VkCommandBuffer commands) const { record(commands, Progress::started); }
  void record_after(VkCommandBuffer commands) const { record(commands, Progress::finished); }

  // These two are safe in a signal handler.
  Progress progress() const;
  void set_progress(Progress progress);

  void end_reservation();

  const ComputeState state;
  const Grid grid;
  const bool can_draw;
  const Plan& plan() const { return plan_; }
  const uint8_t* before(size_t source) const { return bytes_ + offsets_[source][0]; }
  const uint8_t* after(size_t source) const { return bytes_ + offsets_[source][1]; }
  const uint8_t* indirect_groups() const { return bytes_ + indirect_offset; }

 private:
  static constexpr VkDeviceSize indirect_offset = 16;

  bool allocate();
  void take_leases();
  void record(VkCommandBuffer commands, Progress progress) const;
  void copy(VkCommandBuffer commands, const Piece& piece, VkDeviceSize to) const;
  void copy_view(VkCommandBuffer commands, const Source& source, VkDeviceSize to) const;
  void wait_for_all(VkCommandBuffer commands, const VkImageMemoryBarrier* transition = nullptr) const;

  const Device& device_;
  Plan plan_;
  std::vector<std::array<VkDeviceSize, 2>> offsets_;  // In the staging buffer: of each source before, and after.
  std::vector<Shared<Lease>> leases_;
  VkDeviceSize size_ = 0;  // Not 0 while it counts as a part of the backlog.
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  uint8_t* bytes_ = nullptr;
  bool is_reserved_ = false;
};

}  // namespace lockstep::capture::layer
