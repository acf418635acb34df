// Rewrites that change what a program computes, each only as far as its language allows.
#pragma once

#include <span>
#include <string_view>

#include "oracle/targets/legal_rewrites/rewriter.h"

namespace lockstep::liberty {

struct Liberty {
  std::string_view name;
  bool (*take)(ir::Module& module, Random& random);  // At random places. Returns whether the result may differ now.
};

// In the order in which they must be taken. Those that look at an operand come first, because the later ones wrap
// results in selects.
std::span<const Liberty> of_vulkan();
std::span<const Liberty> of_opencl();

// Those that both languages give.
ir::Value commute(const Site& site);
ir::Value cancel(const Site& site);
ir::Value use_reciprocal(const Site& site);
ir::Value distribute(const Site& site);
ir::Value reassociate(const Site& site);
ir::Value move_across_comparison(const Site& site);
ir::Value fuse_or_split(const Site& site);
ir::Value flush(const Site& site);
ir::Value other_nans(const Site& site);
ir::Value other_zeros(const Site& site);
ir::Value other_integers(const Site& site);

}  // namespace lockstep::liberty
