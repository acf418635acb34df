#include "oracle/targets/intel/ocloc_input.h"

#include "oracle/targets/kernel_words.h"
#include "oracle/test/subgroups.h"

namespace lockstep::intel {

std::vector<uint32_t> words_for_ocloc(const Platform& platform, std::span<const uint32_t> words) {
  std::vector<uint32_t> whole(words.begin(), words.end());
  if (platform.device.generation == eu::Generation::gen9) return whole;
  return without_float_controls(words).value_or(std::move(whole));
}

uint32_t forced_simd(const Program& program, const Settings& settings) {
  // Where a kernel requires a width, forcing one too gives code of one width that is labelled with the other.
  if (program.module.subgroup_size != 0) return 0;
  const uint32_t pinned = pinned_subgroup_size(program.module, settings);
  return pinned != 0 ? pinned : settings.compile.simd;
}

OclocInput ocloc_input(const Platform& platform, const Program& program, const Settings& settings,
                       std::string options) {
  for (const std::string& option : build_options_for(program, settings)) options += ' ' + option;
  return {&platform, words_for_ocloc(platform, program.spirv.words), forced_simd(program, settings),
          std::move(options)};
}

}  // namespace lockstep::intel
