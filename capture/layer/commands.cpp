// Command buffers: the state that a dispatch depends on, and the dispatches themselves.
#include <algorithm>
#include <cstring>

#include "capture/layer/saving.h"

namespace lockstep::capture::layer {
namespace {

// Calls `note` with the command buffer under the lock, and gives the functions to pass the command on to.
template <class Note>
const DeviceFunctions& noting(VkCommandBuffer handle, Note note) {
  Device& device = device_of(handle);
  const auto lock = lock_objects();
  if (const auto commands = device.command_buffers.get(handle)) note(device, *commands);
  return device.next;
}

// The program may do this only once the device is done with the commands.
void clear(Device& device, CommandBuffer& commands) {
  if (!commands.own.empty())
    collect(device, [&](const Submission& one) { return std::ranges::count(commands.own, one.snapshot) != 0; });
  commands = {commands.pool, commands.is_secondary};
}

VkResult create_pool(VkDevice handle, const VkCommandPoolCreateInfo* info, Allocator allocator, VkCommandPool* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateCommandPool(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  device.command_pools.add(*made,
                           {(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0,
                            (device.traits.families[info->queueFamilyIndex].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0});
  return result;
}

Device& clear_pool(VkDevice handle, VkCommandPool pool, bool is_destroyed) {
  Device& device = device_of(handle);
  const auto lock = lock_objects();
  const auto known = device.command_pools.get(pool);
  if (!known) return device;
  for (VkCommandBuffer commands : known->buffers) {
    clear(device, *device.command_buffers.at(commands));
    if (is_destroyed) device.command_buffers.erase(commands);
  }
  if (is_destroyed) device.command_pools.erase(pool);
  return device;
}

VkResult reset_pool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  return clear_pool(handle, pool, false).next.ResetCommandPool(handle, pool, flags);
}

void destroy_pool(VkDevice handle, VkCommandPool pool, Allocator allocator) {
  clear_pool(handle, pool, true).next.DestroyCommandPool(handle, pool, allocator);
}

VkResult allocate_commands(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.AllocateCommandBuffers(handle, info, made);
  const auto lock = lock_objects();
  const auto pool = device.command_pools.get(info->commandPool);
  if (result != VK_SUCCESS || !pool) return result;
  for (VkCommandBuffer commands : std::span(made, info->commandBufferCount)) {
    device.command_buffers.add(commands, {pool, info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY});
    pool->buffers.insert(commands);
  }
  return result;
}

void free_commands(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* all) {
  for (VkCommandBuffer one : std::span(all, count)) {
    if (one == VK_NULL_HANDLE) continue;
    noting(one, [&](Device& device, CommandBuffer& commands) {
      clear(device, commands);
      commands.pool->buffers.erase(one);
      device.command_buffers.erase(one);
    });
  }
  device_of(handle).next.FreeCommandBuffers(handle, pool, count, all);
}

VkResult begin_commands(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  return noting(handle,
                [&](Device& device, CommandBuffer& commands) {
                  clear(device, commands);
                  if (!commands.is_secondary || !info->pInheritanceInfo) return;
                  const auto* inherited = find_in<VkCommandBufferInheritanceConditionalRenderingInfoEXT>(
                      info->pInheritanceInfo->pNext,
                      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT);
                  commands.is_conditional = inherited && inherited->conditionalRenderingEnable;
                })
      .BeginCommandBuffer(handle, info);
}

VkResult reset_commands(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
  return noting(handle, clear).ResetCommandBuffer(handle, flags);
}

void execute_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* all) {
  noting(handle, [&](Device& device, CommandBuffer& commands) {
    for (VkCommandBuffer one : std::span(all, count)) {
      const auto secondary = device.command_buffers.get(one);
      if (!secondary) continue;
      commands.snapshots.insert(commands.snapshots.end(), secondary->snapshots.begin(), secondary->snapshots.end());
      for (const auto& [why, times] : secondary->omitted) commands.omitted[why] += times;
    }
  }).CmdExecuteCommands(handle, count, all);
}

void bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
  noting(handle, [&](Device& device, CommandBuffer& commands) {
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE) commands.state.pipeline = device.pipelines.get(pipeline);
  }).CmdBindPipeline(handle, point, pipeline);
}

void bind_shaders(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits* stages,
                  const newer::Shader* shaders) {
  noting(handle, [&](Device& device, CommandBuffer& commands) {
    for (uint32_t i = 0; i < count; ++i) {
      if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
        commands.state.pipeline = device.shaders.get(shaders ? shaders[i] : 0);
    }
  }).CmdBindShaders(handle, count, stages, shaders);
}

VkShaderStageFlags stages_at(VkPipelineBindPoint point) {
  return point == VK_PIPELINE_BIND_POINT_COMPUTE ? VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT} : 0;
}

const DeviceFunctions& note_sets(VkCommandBuffer handle, const newer::BindSetsInfo& info) {
  return noting(handle, [&](Device& device, CommandBuffer& commands) {
    std::span offsets(info.offsets, info.offset_count);
    for (uint32_t i = 0; (info.stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 && i < info.count; ++i) {
      const auto set = device.sets.get(info.sets[i]);
      const auto own = offsets.first(std::min<size_t>(set ? set->layout->dynamic_count : 0, offsets.size()));
      commands.state.sets[info.first + i] = {set, {own.begin(), own.end()}};
      offsets = offsets.subspan(own.size());
    }
  });
}

void bind_sets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
               uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count, const uint32_t* offsets) {
  note_sets(handle, {{}, stages_at(point), layout, first, count, sets, offset_count, offsets})
      .CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
}

void bind_sets2(VkCommandBuffer handle, const newer::BindSetsInfo* info) {
  note_sets(handle, *info).CmdBindDescriptorSets2(handle, info);
}

// A copy to push into, since earlier dispatches keep the set as they had it.
Set& pushed_set(const Device& device, ComputeState& state, VkPipelineLayout layout, uint32_t number) {
  const auto sets = device.pipeline_layouts.get(layout);
  Set set = new_set(sets && number < sets->size() ? (*sets)[number] : nullptr);
  BoundSet& bound = state.sets[number];
  for (const auto& [place, slot] : bound.is_pushed ? bound.set->slots : decltype(set.slots)()) {
    const auto binding = set.layout->bindings.find(place.first);
    const bool fits = binding != set.layout->bindings.end() && binding->second.type == slot.type;
    if (fits && place.second < binding->second.count) set.slots.emplace(place, slot);
  }
  bound = {std::make_shared<Set>(std::move(set)), {}, true};
  return *bound.set;
}

const DeviceFunctions& note_push(VkCommandBuffer handle, const newer::PushSetInfo& info) {
  return noting(handle, [&](Device& device, CommandBuffer& commands) {
    if ((info.stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
    Set& set = pushed_set(device, commands.state, info.layout, info.set);
    for (const VkWriteDescriptorSet& one : std::span(info.writes, info.count)) write(device, set, one);
  });
}

void push_set(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set, uint32_t count,
              const VkWriteDescriptorSet* writes) {
  note_push(handle, {{}, stages_at(point), layout, set, count, writes})
      .CmdPushDescriptorSet(handle, point, layout, set, count, writes);
}

void push_set2(VkCommandBuffer handle, const newer::PushSetInfo* info) {
  note_push(handle, *info).CmdPushDescriptorSet2(handle, info);
}

const DeviceFunctions& note_template(VkCommandBuffer handle, const newer::PushTemplateInfo& info) {
  return noting(handle, [&](Device& device, CommandBuffer& commands) {
    if (const auto update = device.templates.get(info.update); update && update->is_for_compute)
      write(device, pushed_set(device, commands.state, info.layout, info.set), *update, info.data);
  });
}

void push_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate update, VkPipelineLayout layout, uint32_t set,
                   const void* data) {
  note_template(handle, {{}, update, layout, set, data})
      .CmdPushDescriptorSetWithTemplate(handle, update, layout, set, data);
}

void push_template2(VkCommandBuffer handle, const newer::PushTemplateInfo* info) {
  note_template(handle, *info).CmdPushDescriptorSetWithTemplate2(handle, info);
}

const DeviceFunctions& note_constants(VkCommandBuffer handle, const newer::PushConstantsInfo& info) {
  return noting(handle, [&](Device&, CommandBuffer& commands) {
    if ((info.stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
    auto& words = commands.state.pushed_words;
    const size_t first = info.offset / 4, count = info.size / 4;
    words.resize(std::max(words.size(), first + count));
    for (size_t i = 0; i < count; ++i)
      std::memcpy(&words[first + i].emplace(), static_cast<const char*>(info.values) + 4 * i, 4);
  });
}

void push_constants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                    uint32_t size, const void* values) {
  note_constants(handle, {{}, layout, stages, offset, size, values})
      .CmdPushConstants(handle, layout, stages, offset, size, values);
}

void push_constants2(VkCommandBuffer handle, const newer::PushConstantsInfo* info) {
  note_constants(handle, *info).CmdPushConstants2(handle, info);
}

void begin_condition(VkCommandBuffer handle, const VkConditionalRenderingBeginInfoEXT* info) {
  noting(handle, [](Device&, CommandBuffer& commands) {
    commands.is_conditional = true;
  }).CmdBeginConditionalRendering(handle, info);
}

void end_condition(VkCommandBuffer handle) {
  noting(handle, [](Device&, CommandBuffer& commands) {
    commands.is_conditional = false;
  }).CmdEndConditionalRendering(handle);
}

template <class Barrier>
const DeviceFunctions& note_layouts(VkCommandBuffer handle, const Barrier* barriers, uint32_t count) {
  return noting(handle, [&](Device& device, CommandBuffer&) {
    for (const Barrier& barrier : std::span(barriers, count)) {
      const auto image = device.images.get(barrier.image);
      if (image && barrier.newLayout != barrier.oldLayout) image->last_layout = barrier.newLayout;
    }
  });
}

void barrier(VkCommandBuffer handle, VkPipelineStageFlags from, VkPipelineStageFlags to, VkDependencyFlags flags,
             uint32_t memory_count, const VkMemoryBarrier* memory, uint32_t buffer_count,
             const VkBufferMemoryBarrier* buffers, uint32_t image_count, const VkImageMemoryBarrier* images) {
  note_layouts(handle, images, image_count)
      .CmdPipelineBarrier(handle, from, to, flags, memory_count, memory, buffer_count, buffers, image_count, images);
}

void barrier2(VkCommandBuffer handle, const VkDependencyInfo* info) {
  note_layouts(handle, info->pImageMemoryBarriers, info->imageMemoryBarrierCount).CmdPipelineBarrier2(handle, info);
}

void wait_for_events(VkCommandBuffer handle, uint32_t count, const VkEvent* events, VkPipelineStageFlags from,
                     VkPipelineStageFlags to, uint32_t memory_count, const VkMemoryBarrier* memory,
                     uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                     const VkImageMemoryBarrier* images) {
  note_layouts(handle, images, image_count)
      .CmdWaitEvents(handle, count, events, from, to, memory_count, memory, buffer_count, buffers, image_count, images);
}

void wait_for_events2(VkCommandBuffer handle, uint32_t count, const VkEvent* events, const VkDependencyInfo* infos) {
  for (const VkDependencyInfo& info : std::span(infos, count))
    note_layouts(handle, info.pImageMemoryBarriers, info.imageMemoryBarrierCount);
  device_of(handle).next.CmdWaitEvents2(handle, count, events, infos);
}

Omission obstacle_to_saving(const Device& device, const CommandBuffer& commands, const Grid& grid) {
  const Pipeline* pipeline = commands.state.pipeline.get();
  if (!pipeline) return Omission::no_code;
  if (pipeline->obstacle != Omission::none) return pipeline->obstacle;
  if (device.traits.is_group) return Omission::device_group;
  if (commands.pool->is_protected) return Omission::protected_memory;
  if (commands.is_conditional) return Omission::conditional;
  if (!grid.indirect && std::ranges::count(grid.count, 0U) != 0) return Omission::empty;
  if (grid.indirect && !(grid.indirect->buffer && grid.indirect->buffer->can_copy)) return Omission::closed_buffer;
  return pipeline->quota->taken + pipeline->quota->reserved < tally().per_pipeline ? Omission::none : Omission::enough;
}

// `pass_on` records the program's own command.
template <class PassOn>
void capture(VkCommandBuffer handle, const Grid& grid, PassOn pass_on) {
  const Snapshot* taken = nullptr;  // Only this thread can reset the command buffer, so it stays.
  const DeviceFunctions& next = noting(handle, [&](Device& device, CommandBuffer& commands) {
    Omission why = obstacle_to_saving(device, commands, grid);
    const auto snapshot = why == Omission::none ? std::make_shared<Snapshot>(device, commands, grid) : nullptr;
    if (snapshot) why = snapshot->prepare();
    if (why != Omission::none) {
      ++commands.omitted[why];
      return;
    }
    commands.own.push_back(snapshot);
    commands.snapshots.push_back(snapshot);
    taken = snapshot.get();
  });
  if (taken) taken->record_before(handle);
  pass_on(next);
  if (taken) taken->record_after(handle);
}

void dispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
  capture(handle, {{}, {x, y, z}}, [&](const DeviceFunctions& next) { next.CmdDispatch(handle, x, y, z); });
}

void dispatch_base(VkCommandBuffer handle, uint32_t first_x, uint32_t first_y, uint32_t first_z, uint32_t x, uint32_t y,
                   uint32_t z) {
  capture(handle, {{first_x, first_y, first_z}, {x, y, z}},
          [&](const DeviceFunctions& next) { next.CmdDispatchBase(handle, first_x, first_y, first_z, x, y, z); });
}

void dispatch_indirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset) {
  Grid grid;
  noting(handle, [&](Device& device, CommandBuffer&) {
    grid.indirect = {device.buffers.get(buffer), offset, sizeof(VkDispatchIndirectCommand)};
  });
  capture(handle, grid, [&](const DeviceFunctions& next) { next.CmdDispatchIndirect(handle, buffer, offset); });
}

template <auto Command, class... Arguments>
void count_generated(VkCommandBuffer handle, Arguments... arguments) {
  const auto count = [](Device&, CommandBuffer& commands) { ++commands.omitted[Omission::generated]; };
  (noting(handle, count).*Command)(handle, arguments...);
}

}  // namespace

std::span<const Hook> command_hooks() {
  using Next = DeviceFunctions;
  static const Hook hooks[] = {
      LOCKSTEP_HOOK(CreateCommandPool, create_pool),
      LOCKSTEP_HOOK(ResetCommandPool, reset_pool),
      LOCKSTEP_HOOK(DestroyCommandPool, destroy_pool),
      LOCKSTEP_HOOK(AllocateCommandBuffers, allocate_commands),
      LOCKSTEP_HOOK(FreeCommandBuffers, free_commands),
      LOCKSTEP_HOOK(BeginCommandBuffer, begin_commands),
      LOCKSTEP_HOOK(ResetCommandBuffer, reset_commands),
      LOCKSTEP_HOOK(CmdExecuteCommands, execute_commands),
      LOCKSTEP_HOOK(CmdBindPipeline, bind_pipeline),
      LOCKSTEP_HOOK(CmdBindShaders, bind_shaders),
      LOCKSTEP_HOOK(CmdBindDescriptorSets, bind_sets),
      LOCKSTEP_HOOK(CmdBindDescriptorSets2, bind_sets2),
      LOCKSTEP_HOOK(CmdPushDescriptorSet, push_set),
      LOCKSTEP_HOOK(CmdPushDescriptorSet2, push_set2),
      LOCKSTEP_HOOK(CmdPushDescriptorSetWithTemplate, push_template),
      LOCKSTEP_HOOK(CmdPushDescriptorSetWithTemplate2, push_template2),
      LOCKSTEP_HOOK(CmdPushConstants, push_constants),
      LOCKSTEP_HOOK(CmdPushConstants2, push_constants2),
      LOCKSTEP_HOOK(CmdBeginConditionalRendering, begin_condition),
      LOCKSTEP_HOOK(CmdEndConditionalRendering, end_condition),
      LOCKSTEP_HOOK(CmdPipelineBarrier, barrier),
      LOCKSTEP_HOOK(CmdPipelineBarrier2, barrier2),
      LOCKSTEP_HOOK(CmdWaitEvents, wait_for_events),
      LOCKSTEP_HOOK(CmdWaitEvents2, wait_for_events2),
      LOCKSTEP_HOOK(CmdDispatch, dispatch),
      LOCKSTEP_HOOK(CmdDispatchBase, dispatch_base),
      LOCKSTEP_HOOK(CmdDispatchIndirect, dispatch_indirect),
      LOCKSTEP_HOOK(CmdDispatchIndirect2, count_generated<&Next::CmdDispatchIndirect2>),
      LOCKSTEP_HOOK(CmdExecuteGeneratedCommandsNV, count_generated<&Next::CmdExecuteGeneratedCommandsNV>),
      LOCKSTEP_HOOK(CmdExecuteGeneratedCommands, count_generated<&Next::CmdExecuteGeneratedCommands>),
  };
  return hooks;
}

}  // namespace lockstep::capture::layer
