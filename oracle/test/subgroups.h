#pragma once

#include <algorithm>

#include "compiler/ir/query.h"
#include "oracle/test/test.h"

namespace lockstep {

// The subgroup size for the reference run and every stage; 0 if the module cannot tell one from another.
inline uint32_t pinned_subgroup_size(const ir::Module& module, const Settings& settings) {
  if (module.subgroup_size != 0 || !ir::observes_subgroups(module)) return module.subgroup_size;
  const uint32_t widest = module.stage == ir::ShaderStage::compute ? 32 : 16;
  if (settings.subgroup_size != 0) return std::min(settings.subgroup_size, widest);
  if (settings.compile.simd != 0) return std::min<uint32_t>(settings.compile.simd, widest);
  return module.invocations() > 512 ? 32 : 16;
}

}  // namespace lockstep
