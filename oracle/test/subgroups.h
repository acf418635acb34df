#pragma once

#include <algorithm>

#include "compiler/ir/query.h"
#include "oracle/test/test.h"

namespace lockstep {

// In `Settings::subgroup_size`, Amber's MIN and MAX. A device settles them as its own least and greatest size.
inline constexpr uint32_t narrowest_subgroups = 1, widest_subgroups = 128;

inline uint32_t subgroup_size_within(const Settings& settings, uint32_t least, uint32_t most) {
  const uint32_t size = settings.subgroup_size;
  if (size != narrowest_subgroups && size != widest_subgroups) return size;
  return std::clamp(size == narrowest_subgroups ? least : most, 8U, 32U);
}

// The subgroup size for the reference run and every stage; 0 if the module cannot tell one from another.
inline uint32_t pinned_subgroup_size(const ir::Module& module, const Settings& settings) {
  if (module.subgroup_size != 0 || !ir::observes_subgroups(module)) return module.subgroup_size;
  const uint32_t widest = module.stage == ir::ShaderStage::compute ? 32 : 16;
  if (settings.subgroup_size != 0) return std::clamp(settings.subgroup_size, 8U, widest);
  if (settings.compile.simd != 0) return std::min<uint32_t>(settings.compile.simd, widest);
  return module.invocations() > 512 ? 32 : 16;
}

}  // namespace lockstep
