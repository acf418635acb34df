// Rewrites that change what a shader computes, each only as far as Vulkan allows.
#pragma once

#include <span>
#include <string_view>

#include "compiler/ir/ir.h"
#include "support/random.h"

namespace lockstep {

struct Liberty {
  std::string_view name;
  bool (*take)(ir::Module& module, Random& random);  // At random places. Returns whether the result may differ now.
};

// In the order in which they must be taken.
std::span<const Liberty> liberties();

}  // namespace lockstep
