// The module that ocloc is given.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "oracle/targets/intel/platform.h"

namespace lockstep::intel {

// Releases of IGC that have dropped Skylake refuse SPV_KHR_float_controls, and earlier ones ignore it. So for the later
// devices it is taken out, if all that it says is OpenCL's default or a build option.
std::vector<uint32_t> words_for_ocloc(const Platform& platform, std::span<const uint32_t> words);

}  // namespace lockstep::intel
