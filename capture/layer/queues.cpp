// Submitting and waiting. The layer adds no work to a queue, and never waits by itself.
#include "capture/layer/saving.h"

namespace lockstep::capture::layer {
namespace {

// Gives `result`. A lost device will do nothing more.
VkResult collect_after(Device& device, VkResult result, const std::function<bool(const Submission&)>& is_over = {}) {
  const auto lock = lock_objects();
  collect(device, [&](const Submission& submission) {
    return result == VK_ERROR_DEVICE_LOST || (result == VK_SUCCESS && is_over && is_over(submission));
  });
  return result;
}

void note_submissions(Device& device, VkQueue queue, const std::vector<VkCommandBuffer>& all) {
  const auto lock = lock_objects();
  collect(device);
  for (VkCommandBuffer handle : all) {
    if (const auto commands = device.command_buffers.get(handle)) note_submission(device, queue, *commands);
  }
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  Device& device = device_of(queue);
  std::vector<VkCommandBuffer> all;
  for (const VkSubmitInfo& batch : std::span(batches, count))
    all.insert(all.end(), batch.pCommandBuffers, batch.pCommandBuffers + batch.commandBufferCount);
  note_submissions(device, queue, all);
  return collect_after(device, device.next.QueueSubmit(queue, count, batches, fence));
}

VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* batches, VkFence fence) {
  Device& device = device_of(queue);
  std::vector<VkCommandBuffer> all;
  for (const VkSubmitInfo2& batch : std::span(batches, count)) {
    for (const auto& one : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount))
      all.push_back(one.commandBuffer);
  }
  note_submissions(device, queue, all);
  return collect_after(device, device.next.QueueSubmit2(queue, count, batches, fence));
}

VkResult wait_for_queue(VkQueue queue) {
  Device& device = device_of(queue);
  return collect_after(device, device.next.QueueWaitIdle(queue),
                       [&](const Submission& submission) { return submission.queue == queue && !submission.is_mixed; });
}

VkResult wait_for_device(VkDevice handle) {
  Device& device = device_of(handle);
  return collect_after(device, device.next.DeviceWaitIdle(handle), [](const Submission&) { return true; });
}

// For the calls by which a program learns that some of its work is done.
template <auto Call, class... Arguments>
VkResult ask(VkDevice handle, Arguments... arguments) {
  Device& device = device_of(handle);
  return collect_after(device, (device.next.*Call)(handle, arguments...));
}

}  // namespace

std::span<const Hook> queue_hooks() {
  using Next = DeviceFunctions;
  static const Hook hooks[] = {
      LOCKSTEP_HOOK(QueueSubmit, submit),
      LOCKSTEP_HOOK(QueueSubmit2, submit2),
      LOCKSTEP_HOOK(QueueWaitIdle, wait_for_queue),
      LOCKSTEP_HOOK(DeviceWaitIdle, wait_for_device),
      LOCKSTEP_HOOK(WaitForFences, ask<&Next::WaitForFences>),
      LOCKSTEP_HOOK(GetFenceStatus, ask<&Next::GetFenceStatus>),
      LOCKSTEP_HOOK(WaitSemaphores, ask<&Next::WaitSemaphores>),
      LOCKSTEP_HOOK(GetSemaphoreCounterValue, ask<&Next::GetSemaphoreCounterValue>),
  };
  return hooks;
}

}  // namespace lockstep::capture::layer
