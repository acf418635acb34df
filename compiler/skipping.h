// Leaving out parts of the compiler, by `CompileOptions::skipped`, to get past a known bug.
#pragma once

#include <algorithm>
#include <string_view>

#include "compiler/options.h"

namespace lockstep {

// Whether the name is that of an optimization, an optional pass of the back end, or a rule of either.
bool can_skip(std::string_view name);

inline bool skips(const CompileOptions& options, std::string_view name) {
  return std::find(options.skipped.begin(), options.skipped.end(), name) != options.skipped.end();
}

}  // namespace lockstep
