// What a Vulkan module says about memory that the IR does not keep.
#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// A memory scope. Every scope that is wider than a workgroup covers a dispatch.
enum class Reach : uint8_t { invocation, subgroup, workgroup, dispatch };

// What an instruction does under the Vulkan memory model. Under GLSL's model, each does all of it.
struct Ordering {
  bool is_non_private = true;             // Of an access: barriers order it.
  bool releases = true, acquires = true;  // Of a barrier, or of an atomic with semantics.
  bool makes_available = true, makes_visible = true;
  Reach reach = Reach::dispatch;  // Of all that, and of an atomic itself.
  bool is_initial = false;        // A write of an initializer, which comes before every other access.
};

struct MemoryPromises {
  std::set<std::pair<uint32_t, uint32_t>> unaliased;  // The set and binding of each variable without Aliased.
  bool has_aliased_parameters = false;
  std::vector<Ordering> orderings;  // For each instruction, under the Vulkan memory model. Otherwise empty.
};

// These take a module that `read` accepts.
bool uses_vulkan_memory_model(const Binary& binary);
MemoryPromises memory_promises(const Binary& binary);

}  // namespace lockstep::spirv
