#include "oracle/judge/thoroughness.h"

#include <algorithm>

namespace lockstep {

using interpreter::Footprint;

bool is_same_shader(const Program& a, const Program& b) {
  if (a.spirv.words.empty()) return &a == &b;
  return a.entry.name == b.entry.name && a.module.stage == b.module.stage && a.spirv.words == b.spirv.words;
}

Thoroughness thoroughness_of(const Test& test, std::span<const Reference* const> runs) {
  Thoroughness total;
  std::vector<Footprint> shaders(test.programs.size());  // Each under its first program.
  for (size_t i = 0; i < test.programs.size(); ++i) {
    if (test.programs[i].is_scaffold) continue;
    size_t first = 0;
    while (!is_same_shader(test.programs[first], test.programs[i])) ++first;
    for (const Reference* run : runs) shaders[first].merge(run->footprints.at(i));
  }
  for (const Footprint& shader : shaders) {
    total.instructions += shader.count(Footprint::counted);
    total.executed += shader.count(Footprint::executed);
    total.live += shader.count_live(test.made_up != MadeUp::inputs_and_constants);
    total.observed += shader.count(Footprint::observed);
  }
  for (const Reference* run : runs) {
    total.written_words += run->written_words;
    total.decided_words += run->decided_words;
  }
  return total;
}

}  // namespace lockstep
