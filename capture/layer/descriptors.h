// The contents of descriptor sets, by whichever way the program fills them.
#pragma once

#include "capture/layer/objects.h"

namespace lockstep::capture::layer {

Set new_set(const Shared<SetLayout>& layout);
void write(const Device& device, Set& set, const VkWriteDescriptorSet& update);
void write(const Device& device, Set& set, const UpdateTemplate& update, const void* data);

// A descriptor at a binding that the shader uses.
struct Use {
  uint32_t set = 0, binding = 0, element = 0;
  Slot slot;               // With its dynamic offset added, and its size cut to its buffer.
  bool is_certain = true;  // False: the shader may well leave it alone, and it need not be valid.
  bool is_alone = true;    // In its binding.
};

struct Uses {
  std::vector<Use> all;
  VkBufferUsageFlags late_usage = 0;  // Of the buffers that could yet be bound, by an update after binding.
};

Uses uses_of(const ComputeState& state);  // As the sets are now.

}  // namespace lockstep::capture::layer
