#include "capture/layer/descriptors.h"

#include <algorithm>
#include <cstring>

namespace lockstep::capture::layer {
namespace {

constexpr VkDescriptorType inline_block = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}
bool is_buffer(VkDescriptorType type) {
  return is_dynamic(type) || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}
bool is_texel_buffer(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}
bool has_sampler(VkDescriptorType type) { return type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER; }
bool is_image_or_sampler(VkDescriptorType type) { return type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE; }

// Steps through the descriptors of a set. An update that is longer than its binding goes on in the next. The elements
// of an inline block are its bytes.
class Position {
 public:
  Position(Set& set, uint32_t binding, uint32_t element)
      : set_(set), binding_(set.layout->bindings.lower_bound(binding)), element_(element) {}

  // False past the last binding.
  bool settle() {
    const auto end = set_.layout->bindings.end();
    for (; binding_ != end && element_ >= layout().count; ++binding_) element_ -= layout().count;
    return binding_ != end;
  }
  void advance() { ++element_; }

  const SetLayout::Binding& layout() const { return binding_->second; }
  uint8_t& byte() { return set_.slots[{binding_->first, 0}].bytes[element_]; }
  Slot get() const {
    const auto found = set_.slots.find({binding_->first, element_});
    return found == set_.slots.end() ? Slot() : found->second;
  }
  void put(Slot slot) {
    if (!layout().immutable_samplers.empty()) slot.sampler = layout().immutable_samplers[element_];
    set_.slots[{binding_->first, element_}] = std::move(slot);
  }

 private:
  Set& set_;
  std::map<uint32_t, SetLayout::Binding>::const_iterator binding_;
  uint32_t element_;
};

// A template's data need not be aligned.
template <class T>
T read_as(const char* data) {
  T value;
  std::memcpy(&value, data, sizeof(T));
  return value;
}

Slot slot_from(const Device& device, VkDescriptorType type, const char* data) {
  Slot slot;
  if (is_buffer(type)) {
    const auto info = read_as<VkDescriptorBufferInfo>(data);
    slot = {.buffer = device.buffers.get(info.buffer), .offset = info.offset, .size = info.range};
  } else if (is_texel_buffer(type)) {
    if (const auto view = device.texel_views.get(read_as<VkBufferView>(data))) slot = *view;
  } else if (is_image_or_sampler(type)) {
    const auto info = read_as<VkDescriptorImageInfo>(data);
    if (has_sampler(type)) slot.sampler = device.samplers.get(info.sampler);
    if (type != VK_DESCRIPTOR_TYPE_SAMPLER) slot.view = device.views.get(info.imageView);
    slot.layout = info.imageLayout;
  }
  if (slot.buffer) slot.size = std::min(slot.size, slot.buffer->size - std::min(slot.offset, slot.buffer->size));
  slot.type = type;
  return slot;
}

void write(const Device& device, Set& set, const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
  Position at(set, entry.dstBinding, entry.dstArrayElement);
  const char* first = static_cast<const char*>(data) + entry.offset;
  for (uint32_t i = 0; i < entry.descriptorCount && at.settle(); ++i, at.advance()) {
    if (at.layout().type != inline_block) {
      at.put(slot_from(device, entry.descriptorType, first + i * entry.stride));
    } else if (entry.descriptorType == inline_block) {
      at.byte() = first[i];
    }
  }
}

void copy(Set& source, Set& target, const VkCopyDescriptorSet& what) {
  Position from(source, what.srcBinding, what.srcArrayElement), to(target, what.dstBinding, what.dstArrayElement);
  for (uint32_t i = 0; i < what.descriptorCount && from.settle() && to.settle(); ++i, from.advance(), to.advance()) {
    if (to.layout().type != inline_block) {
      to.put(from.get());
    } else if (from.layout().type == inline_block) {
      to.byte() = from.byte();
    }
  }
}

VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info, Allocator allocator,
                           VkDescriptorSetLayout* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateDescriptorSetLayout(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto* flags = find_in<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  const auto lock = lock_objects();
  SetLayout& layout = device.set_layouts.add(*made);
  layout.is_in_buffer = (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) != 0;
  for (uint32_t i = 0; i < info->bindingCount; ++i) {
    const VkDescriptorSetLayoutBinding& given = info->pBindings[i];
    SetLayout::Binding& binding = layout.bindings[given.binding] = {given.descriptorType, given.descriptorCount};
    if (flags && i < flags->bindingCount) binding.flags = flags->pBindingFlags[i];
    if (!has_sampler(binding.type) || !given.pImmutableSamplers) continue;
    for (VkSampler sampler : std::span(given.pImmutableSamplers, binding.count))
      binding.immutable_samplers.push_back(device.samplers.get(sampler));
  }
  for (auto& [number, binding] : layout.bindings) {
    binding.first_dynamic = layout.dynamic_count;
    if (is_dynamic(binding.type)) layout.dynamic_count += binding.count;
  }
  return result;
}

VkResult create_pipeline_layout(VkDevice handle, const VkPipelineLayoutCreateInfo* info, Allocator allocator,
                                VkPipelineLayout* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreatePipelineLayout(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  PipelineLayout& layout = device.pipeline_layouts.add(*made);
  for (VkDescriptorSetLayout set : std::span(info->pSetLayouts, info->setLayoutCount))
    layout.push_back(device.set_layouts.get(set));
  return result;
}

VkResult allocate_sets(VkDevice handle, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.AllocateDescriptorSets(handle, info, made);
  if (result != VK_SUCCESS) return result;
  const auto lock = lock_objects();
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    device.sets.add(made[i], new_set(device.set_layouts.get(info->pSetLayouts[i])));
    device.descriptor_pools[info->descriptorPool].insert(made[i]);
  }
  return result;
}

VkResult free_sets(VkDevice handle, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  Device& device = device_of(handle);
  {
    const auto lock = lock_objects();
    for (VkDescriptorSet set : std::span(sets, count)) {
      device.sets.erase(set);
      device.descriptor_pools[pool].erase(set);
    }
  }
  return device.next.FreeDescriptorSets(handle, pool, count, sets);
}

Device& forget_sets(VkDevice handle, VkDescriptorPool pool) {
  Device& device = device_of(handle);
  const auto lock = lock_objects();
  for (VkDescriptorSet set : device.descriptor_pools[pool]) device.sets.erase(set);
  device.descriptor_pools.erase(pool);
  return device;
}

VkResult reset_pool(VkDevice handle, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
  return forget_sets(handle, pool).next.ResetDescriptorPool(handle, pool, flags);
}

void destroy_pool(VkDevice handle, VkDescriptorPool pool, Allocator allocator) {
  forget_sets(handle, pool).next.DestroyDescriptorPool(handle, pool, allocator);
}

void update_sets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                 const VkCopyDescriptorSet* copies) {
  Device& device = device_of(handle);
  device.next.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
  const auto lock = lock_objects();
  for (const VkWriteDescriptorSet& one : std::span(writes, write_count)) {
    if (const auto set = device.sets.get(one.dstSet)) write(device, *set, one);
  }
  for (const VkCopyDescriptorSet& one : std::span(copies, copy_count)) {
    const auto source = device.sets.get(one.srcSet), target = device.sets.get(one.dstSet);
    if (source && target) copy(*source, *target, one);
  }
}

VkResult create_template(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info, Allocator allocator,
                         VkDescriptorUpdateTemplate* made) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateDescriptorUpdateTemplate(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto* entries = info->pDescriptorUpdateEntries;
  const auto lock = lock_objects();
  device.templates.add(*made, {{entries, entries + info->descriptorUpdateEntryCount},
                               info->pipelineBindPoint == VK_PIPELINE_BIND_POINT_COMPUTE});
  return result;
}

void update_with_template(VkDevice handle, VkDescriptorSet target, VkDescriptorUpdateTemplate how, const void* data) {
  Device& device = device_of(handle);
  device.next.UpdateDescriptorSetWithTemplate(handle, target, how, data);
  const auto lock = lock_objects();
  const auto set = device.sets.get(target);
  const auto update = device.templates.get(how);
  if (set && update) write(device, *set, *update, data);
}

VkBufferUsageFlags usage_for(VkDescriptorType type) {
  constexpr std::array by_type{VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT, VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT,
                               VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  const uint32_t index = type - uint32_t{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER};
  return index < by_type.size() ? VkBufferUsageFlags{by_type[index]} : 0;
}

void add_uses(Uses& uses, uint32_t set, uint32_t number, const BoundSet& bound) {
  constexpr VkDescriptorBindingFlags late =
      VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
  const auto found = bound.set->layout->bindings.find(number);
  if (found == bound.set->layout->bindings.end()) return;
  const SetLayout::Binding& binding = found->second;
  if (binding.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) uses.late_usage |= usage_for(binding.type);
  const bool is_certain = (binding.flags & (late | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT)) == 0;
  const auto& slots = bound.set->slots;
  for (auto at = slots.lower_bound({number, 0}); at != slots.end() && at->first.first == number; ++at) {
    Use use{set, number, at->first.second, at->second, is_certain, binding.count == 1};
    Slot& slot = use.slot;
    if (slot.type == VK_DESCRIPTOR_TYPE_MAX_ENUM) continue;  // A copy of one that was never written.
    if (const size_t index = size_t{binding.first_dynamic} + use.element;
        is_dynamic(slot.type) && slot.buffer && index < bound.dynamic_offsets.size()) {
      slot.offset = std::min(slot.offset + bound.dynamic_offsets[index], slot.buffer->size);
      slot.size = std::min(slot.size, slot.buffer->size - slot.offset);
    }
    if (slot.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC) slot.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    if (slot.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) slot.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    uses.all.push_back(std::move(use));
  }
}

}  // namespace

Set new_set(const Shared<SetLayout>& layout) {
  Set set{layout ? layout : std::make_shared<SetLayout>()};
  for (const auto& [number, binding] : set.layout->bindings) {
    if (binding.type == inline_block)
      set.slots[{number, 0}] = {.type = inline_block, .bytes = std::vector<uint8_t>(binding.count)};
    for (uint32_t i = 0; binding.type == VK_DESCRIPTOR_TYPE_SAMPLER && i < binding.immutable_samplers.size(); ++i)
      set.slots[{number, i}] = {.type = binding.type, .sampler = binding.immutable_samplers[i]};
  }
  return set;
}

void write(const Device& device, Set& set, const VkWriteDescriptorSet& update) {
  const VkDescriptorType type = update.descriptorType;
  const auto from = [&](const auto* items, size_t stride) {
    write(device, set, {update.dstBinding, update.dstArrayElement, update.descriptorCount, type, 0, stride}, items);
  };
  const auto* block = find_in<VkWriteDescriptorSetInlineUniformBlock>(
      update.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
  if (type == inline_block && block) return from(block->pData, 1);
  if (is_buffer(type)) return from(update.pBufferInfo, sizeof(VkDescriptorBufferInfo));
  if (is_texel_buffer(type)) return from(update.pTexelBufferView, sizeof(VkBufferView));
  if (is_image_or_sampler(type) && update.pImageInfo) return from(update.pImageInfo, sizeof(VkDescriptorImageInfo));
  if (!is_image_or_sampler(type) && type != inline_block) from(&update, 0);  // Only its type is kept.
}

void write(const Device& device, Set& set, const UpdateTemplate& update, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) write(device, set, entry, data);
}

Uses uses_of(const ComputeState& state) {
  Uses uses;
  for (const auto& [set, binding] : state.pipeline->interface.bindings) {
    const auto bound = state.sets.find(set);
    if (bound != state.sets.end() && bound->second.set) add_uses(uses, set, binding, bound->second);
  }
  return uses;
}

std::span<const Hook> descriptor_hooks() {
  using Next = DeviceFunctions;
  static const Hook hooks[] = {
      LOCKSTEP_HOOK(CreateDescriptorSetLayout, create_set_layout),
      LOCKSTEP_HOOK(DestroyDescriptorSetLayout, forget<&Device::set_layouts, &Next::DestroyDescriptorSetLayout>),
      LOCKSTEP_HOOK(CreatePipelineLayout, create_pipeline_layout),
      LOCKSTEP_HOOK(DestroyPipelineLayout, forget<&Device::pipeline_layouts, &Next::DestroyPipelineLayout>),
      LOCKSTEP_HOOK(AllocateDescriptorSets, allocate_sets),
      LOCKSTEP_HOOK(FreeDescriptorSets, free_sets),
      LOCKSTEP_HOOK(ResetDescriptorPool, reset_pool),
      LOCKSTEP_HOOK(DestroyDescriptorPool, destroy_pool),
      LOCKSTEP_HOOK(UpdateDescriptorSets, update_sets),
      LOCKSTEP_HOOK(CreateDescriptorUpdateTemplate, create_template),
      LOCKSTEP_HOOK(DestroyDescriptorUpdateTemplate,
                    forget<&Device::templates, &Next::DestroyDescriptorUpdateTemplate>),
      LOCKSTEP_HOOK(UpdateDescriptorSetWithTemplate, update_with_template),
  };
  return hooks;
}

}  // namespace lockstep::capture::layer
