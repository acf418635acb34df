// The optimizer of the SPIRV-Tools that we link, in this process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/result.h"

namespace lockstep::spirv {

std::string optimizer_version();

// The flag of each pass that spirv-opt's flags stand for: several for -O and -Os. Rejects an unknown flag.
Result<std::vector<std::string>> optimizer_passes(const std::vector<std::string>& flags);

// The module must be valid. If a pass gives up on it, that is `unsupported` with the pass's message.
Result<std::vector<uint32_t>> optimize(const std::vector<uint32_t>& words, const std::vector<std::string>& flags);

}  // namespace lockstep::spirv
