#include "capture/layer/snapshot.h"

#include "capture/layer/texels.h"

namespace lockstep::capture::layer {
namespace {

constexpr VkDeviceSize alignment = 48;  // A multiple of 4 and of every texel's size.
constexpr VkDeviceSize most_staging_bytes = VkDeviceSize{2} << 30;

// Of all devices.
size_t live_snapshots = 0;
VkDeviceSize staging_bytes = 0;

// Reading memory that the host does not cache is very slow, so that is the last choice.
std::optional<uint32_t> staging_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed) {
  constexpr VkMemoryPropertyFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {needed | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, needed}) {
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      const VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
      const bool needs_feature = (flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD) != 0;
      if ((allowed >> i & 1) != 0 && (flags & wanted) == wanted && !needs_feature) return i;
    }
  }
  return std::nullopt;
}

}  // namespace

Snapshot::Snapshot(const Device& device, const CommandBuffer& commands, Grid dispatched)
    : state(commands.state), grid(std::move(dispatched)), can_draw(commands.pool->can_draw), device_(device) {}

Snapshot::~Snapshot() {
  end_reservation();
  if (buffer_) device_.next.DestroyBuffer(device_.handle, buffer_, nullptr);
  if (memory_) device_.next.FreeMemory(device_.handle, memory_, nullptr);
  live_snapshots -= size_ != 0;
  staging_bytes -= size_;
}

Omission Snapshot::prepare() {
  if (tally().bytes + state.pipeline->common.module.size() >= tally().max_total) return Omission::total;
  if (live_snapshots == most_snapshots) return Omission::backlog;
  plan_ = plan_for(device_, state, can_draw);
  if (plan_.obstacle != Omission::none) return plan_.obstacle;
  VkDeviceSize size = alignment;  // The progress and the indirect counts come first.
  const auto take = [&](VkDeviceSize bytes) {
    return std::exchange(size, size + (bytes + alignment - 1) / alignment * alignment);
  };
  for (const Source& source : plan_.sources) {
    const VkDeviceSize first = take(source.size);
    offsets_.push_back({first, source.may_change ? take(source.size) : first});
  }
  if (staging_bytes + size > most_staging_bytes) return Omission::backlog;
  size_ = size;
  staging_bytes += size;
  ++live_snapshots;
  if (!allocate()) return Omission::no_memory;
  take_leases();
  is_reserved_ = true;
  ++state.pipeline->quota->reserved;
  return Omission::none;
}

void Snapshot::end_reservation() {
  if (std::exchange(is_reserved_, false)) --state.pipeline->quota->reserved;
}

bool Snapshot::allocate() {
  const DeviceFunctions& next = device_.next;
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  if (next.CreateBuffer(device_.handle, &info, nullptr, &buffer) != VK_SUCCESS) return false;
  buffer_ = buffer;
  VkMemoryRequirements needs;
  next.GetBufferMemoryRequirements(device_.handle, buffer_, &needs);
  const std::optional<uint32_t> type = staging_type(device_.traits.memory, needs.memoryTypeBits);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type.value_or(0)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  if (!type || next.AllocateMemory(device_.handle, &allocation, nullptr, &memory) != VK_SUCCESS) return false;
  memory_ = memory;
  void* mapped = nullptr;
  if (next.BindBufferMemory(device_.handle, buffer_, memory_, 0) != VK_SUCCESS ||
      next.MapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)
    return false;
  bytes_ = static_cast<uint8_t*>(mapped);
  return true;
}

void Snapshot::take_leases() {
  for (const Source& source : plan_.sources) {
    for (const Piece& piece : source.pieces)
      leases_.insert(leases_.end(), {piece.buffer->lease, piece.buffer->memory->lease});
    if (!source.view) continue;
    leases_.push_back(source.view->image->lease);
    for (const Shared<Allocation>& memory : source.view->image->memory) leases_.push_back(memory->lease);
  }
}

Progress Snapshot::progress() const {
  return static_cast<Progress>(std::atomic_ref(*reinterpret_cast<uint32_t*>(bytes_)).load());
}

void Snapshot::set_progress(Progress progress) {
  std::atomic_ref(*reinterpret_cast<uint32_t*>(bytes_)).store(static_cast<uint32_t>(progress));
}

// The first and the last barrier also tie the copies to semaphores and events that name only the compute stage.
void Snapshot::record(VkCommandBuffer commands, Progress progress) const {
  const bool is_after = progress == Progress::finished;
  wait_for_all(commands);
  if (grid.indirect && !is_after) copy(commands, *grid.indirect, indirect_offset);
  for (size_t i = 0; i < plan_.sources.size(); ++i) {
    const Source& source = plan_.sources[i];
    if (is_after && !source.may_change) continue;
    const VkDeviceSize to = offsets_[i][is_after];
    if (source.view) copy_view(commands, source, to);
    for (const Piece& piece : source.pieces) copy(commands, piece, to + piece.start() - source.pieces[0].start());
  }
  wait_for_all(commands);
  device_.next.CmdFillBuffer(commands, buffer_, 0, 4, static_cast<uint32_t>(progress));
  wait_for_all(commands);
}

void Snapshot::copy(VkCommandBuffer commands, const Piece& piece, VkDeviceSize to) const {
  const VkBufferCopy range{piece.offset, to, piece.size};
  device_.next.CmdCopyBuffer(commands, piece.buffer->handle, buffer_, 1, &range);
}

void Snapshot::copy_view(VkCommandBuffer commands, const Source& source, VkDeviceSize to) const {
  const Image& image = *source.view->image;
  const bool moves = source.layout != VK_IMAGE_LAYOUT_GENERAL;
  VkImageMemoryBarrier transition{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  nullptr,
                                  VK_ACCESS_MEMORY_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                  source.layout,
                                  moves ? VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL : source.layout,
                                  VK_QUEUE_FAMILY_IGNORED,
                                  VK_QUEUE_FAMILY_IGNORED,
                                  image.handle,
                                  source.view->range};
  // Planes that share their memory share their layout.
  VkImageAspectFlags& aspect = transition.subresourceRange.aspectMask;
  if (aspect >= VK_IMAGE_ASPECT_PLANE_0_BIT && (image.info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) == 0)
    aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  if (moves) wait_for_all(commands, &transition);
  const std::vector<VkBufferImageCopy> levels = copies_of(*source.view, to);
  device_.next.CmdCopyImageToBuffer(commands, image.handle, transition.newLayout, buffer_,
                                    static_cast<uint32_t>(levels.size()), levels.data());
  std::swap(transition.oldLayout, transition.newLayout);
  if (moves) wait_for_all(commands, &transition);
}

void Snapshot::wait_for_all(VkCommandBuffer commands, const VkImageMemoryBarrier* transition) const {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  device_.next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                                  nullptr, transition != nullptr, transition);
}

}  // namespace lockstep::capture::layer
