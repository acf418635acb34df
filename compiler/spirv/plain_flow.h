// SPIRV-Tools checks control flow by climbing the dominator tree from each use and each construct, so its time grows
// with the square of a function's blocks. This checks the same rules in linear time, for the plain shapes that
// compilers write. It only ever accepts: a module that it doubts goes to SPIRV-Tools whole.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace lockstep::spirv {

// If the branches, the merge instructions and the operands of phis are surely valid, and every definition dominates its
// uses: the module without those, each block ending in OpUnreachable. That is valid only if the module is.
std::optional<std::vector<uint32_t>> without_plain_flow(std::span<const uint32_t> words);

}  // namespace lockstep::spirv
