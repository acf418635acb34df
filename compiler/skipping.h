// Leaving out parts of the compiler, by `CompileOptions::skipped`, to get past a known bug.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/ir/opcodes.h"
#include "compiler/options.h"

namespace lockstep {

// What algebraic rules share can be skipped as well. Without this part, every float instruction counts as strict.
inline constexpr std::string_view inexact_rules = "inexact_rules";
// Without this part, as in "range_of_fmul", the range analysis knows nothing about the operation's results.
std::string range_part_of(ir::Op op);
std::optional<ir::Op> op_of_range_part(std::string_view name);

// Whether the name is that of an optimization, an optional pass of the back end, a rule of either, or such a part.
bool can_skip(std::string_view name);

inline bool skips(const CompileOptions& options, std::string_view name) {
  return std::find(options.skipped.begin(), options.skipped.end(), name) != options.skipped.end();
}

}  // namespace lockstep
