#include "compiler/bugs.h"

#include <array>

namespace lockstep {
namespace {

constexpr auto catalogue = std::to_array<BugInfo>({
    {Bug::fneg64_keeps_nan, "fneg64-keeps-nan", "lower_doubles", BugOrigin::historical,
     "A patch proposed for Mesa's lowering of double fneg",
     "Negating a double returns a NaN unchanged instead of flipping its sign."},
    {Bug::reverse_walk_skips_loop, "reverse-walk-skips-loop", "opt_dead_stores", BugOrigin::synthetic, "",
     "Reverse iteration takes a loop's first node for its last, so a backward pass misses most of the body."},
    {Bug::phi_swap, "phi-swap", "out_of_ssa", BugOrigin::synthetic, "",
     "Parallel copies are emitted in sequence, so two values that trade places become one."},
    {Bug::structurizer_merges_barrier, "structurizer-merges-barrier", "structurize", BugOrigin::analogue,
     "Beignet, fixed in fba6942e (June 2015)",
     "The serial merge puts a block with a barrier inside its predecessor's last arm, ahead of the rejoin point."},
});

}  // namespace

std::span<const BugInfo> bug_catalogue() { return catalogue; }

std::optional<Bug> bug_named(std::string_view id) {
  for (const BugInfo& info : catalogue) {
    if (info.id == id) return info.bug;
  }
  return std::nullopt;
}

std::string_view name_of(BugOrigin origin) {
  constexpr std::array<std::string_view, 3> names{"historical", "analogue", "synthetic"};
  return names[static_cast<size_t>(origin)];
}

}  // namespace lockstep
