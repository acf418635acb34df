#include "oracle/targets/intel/ocloc_input.h"

#include "oracle/targets/kernel_words.h"

namespace lockstep::intel {

std::vector<uint32_t> words_for_ocloc(const Platform& platform, std::span<const uint32_t> words) {
  std::vector<uint32_t> whole(words.begin(), words.end());
  if (platform.device.generation == eu::Generation::gen9) return whole;
  return without_float_controls(words).value_or(std::move(whole));
}

}  // namespace lockstep::intel
