// What ocloc is given.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "oracle/targets/intel/platform.h"
#include "oracle/test/test.h"

namespace lockstep::intel {

// Releases of IGC that have dropped Skylake refuse SPV_KHR_float_controls, and earlier ones ignore it. So for the later
// devices it is taken out, if all that it says is OpenCL's default or a build option.
std::vector<uint32_t> words_for_ocloc(const Platform& platform, std::span<const uint32_t> words);

uint32_t forced_simd(const Program& program, const Settings& settings);  // 0 leaves the width to IGC.

struct OclocInput {
  const Platform* platform = nullptr;
  std::vector<uint32_t> words;
  uint32_t simd = 0;
  std::string options;
  bool operator==(const OclocInput&) const = default;
};

// `options` are the user's build options.
OclocInput ocloc_input(const Platform& platform, const Program& program, const Settings& settings, std::string options);

}  // namespace lockstep::intel
