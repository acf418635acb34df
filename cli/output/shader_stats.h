// The figures that `compile --stats` gives for a shader, and the comparison of two runs.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/eu/backend.h"

namespace lockstep::cli {

struct ShaderStats {
  std::string file, shader;  // Together they identify it between runs.
  eu::Statistics figures;
};

struct Metric {
  std::string_view name;
  uint32_t eu::Statistics::* figure;
};

// Less is better in each. The SIMD width is not among them: it decides which shaders can be compared.
inline constexpr std::array<Metric, 5> metrics{{{"instructions", &eu::Statistics::instructions},
                                                {"bytes", &eu::Statistics::bytes},
                                                {"spills", &eu::Statistics::spills},
                                                {"fills", &eu::Statistics::fills},
                                                {"registers", &eu::Statistics::registers}}};

struct MetricChange {
  struct Shader {
    std::string name;
    uint32_t before = 0, after = 0;
  };
  std::string_view metric;
  uint64_t before = 0, after = 0;  // Totals over the compared shaders.
  std::vector<Shader> helped, hurt;
};

struct Comparison {
  uint64_t compared = 0;  // Shaders that both runs compiled at one SIMD width.
  std::vector<MetricChange> changes;
  std::vector<std::string> widened, narrowed, gained, lost;  // The others.
};

Comparison compare(const std::vector<ShaderStats>& before, const std::vector<ShaderStats>& after);

std::string stats_table(const std::vector<ShaderStats>& run);
std::string comparison_text(const Comparison& comparison);

}  // namespace lockstep::cli
