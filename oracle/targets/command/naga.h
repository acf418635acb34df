// The tested recipe for naga, from SPIR-V to SPIR-V.
#pragma once

#include <string_view>

namespace lockstep {

inline constexpr std::string_view naga_target = "cmd:naga --keep-coordinate-space --spirv-version 1.3 {in} {out}";

}  // namespace lockstep
