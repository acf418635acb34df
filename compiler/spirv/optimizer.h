// The optimizer of the SPIRV-Tools that we link, in this process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep::spirv {

inline constexpr std::string_view legalization_flag = "--legalize-hlsl";  // DXC's pipeline.

// Whether a flag of spirv-opt is a setting for all passes, and not a pass. The flags below may be either.
bool is_optimizer_option(std::string_view flag);

// The name of each pass that the flags stand for: several for -O and -Os. Rejects an unknown flag.
Result<std::vector<std::string>> optimizer_pass_names(const std::vector<std::string>& flags);

// The module must be valid. If a pass gives up on it, that is `unsupported` with the pass's message.
Result<std::vector<uint32_t>> optimize(const std::vector<uint32_t>& words, const std::vector<std::string>& flags);

}  // namespace lockstep::spirv
