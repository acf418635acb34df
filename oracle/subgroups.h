#pragma once

#include "compiler/ir/query.h"
#include "oracle/test.h"

namespace lockstep {

// The subgroup size for the reference run and every stage; 0 if the module cannot tell one from another.
inline uint32_t pinned_subgroup_size(const ir::Module& module, const Settings& settings) {
  if (module.subgroup_size != 0 || !ir::observes_subgroups(module)) return module.subgroup_size;
  if (settings.subgroup_size != 0) return settings.subgroup_size;
  if (settings.compile.simd != 0) return settings.compile.simd;
  return module.invocations() > 512 ? 32 : 16;
}

}  // namespace lockstep
