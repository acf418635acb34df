// What an operation costs the simulator on Xe2 and on Gen9. Both run the newest ANV's code for one shader at SIMD16.
#include <fmt/format.h>

#include <array>

#include "support/files.h"
#include "support/process.h"
#include "support/table_bench.h"

namespace lockstep::bench {
namespace {

constexpr uint32_t groups = 4, group = 256, repeats = 5;

struct Loop {
  const char* name;
  uint32_t rounds;
  const char* body;  // It changes `x`.
};
constexpr auto loops = std::to_array<Loop>({
    {"integers", 100'000,
     "x ^= x << 13; x ^= x >> 17; x ^= x << 5; x = x * 0x9E3779B1u + i; x = (x >> 7 | x << 21) + (x & 0xFF00FFu);"},
    {"floats", 60'000,
     "float t = uintBitsToFloat(x >> 9 | 0x3F800000u) - 1.5, p = ((0.3 * t - 0.7) * t + 0.2) * t + 0.9;"
     "float q = (t * t - p) * (t + p); x = floatBitsToUint(q < 0 ? p - q : p * q) << 9 ^ i;"},
    {"branches and loads", 30'000,
     "if ((x & 1) != 0) { x += table[x >> 24]; } else { x = x >> 1 ^ table[i & 255]; } x ^= x << 9;"},
});

std::string script_of(const Loop& loop, uint32_t count) {
  constexpr std::string_view script = R"(#!amber
# lockstep: options "simd=16"
SHADER compute work GLSL
#version 450
layout(local_size_x = {0}) in;
layout(binding = 0) buffer Data {{ uint data[]; }};
layout(binding = 1) readonly buffer Table {{ uint table[]; }};
void main() {{
  uint x = data[gl_GlobalInvocationID.x];
  for (uint i = 0; i < {1}u; ++i) {{ {2} }}
  data[gl_GlobalInvocationID.x] = x;
}}
END
BUFFER data DATA_TYPE uint32 SIZE {3} SERIES_FROM 1 INC_BY 7919
BUFFER table DATA_TYPE uint32 SIZE 256 SERIES_FROM 3 INC_BY 104729
PIPELINE compute pipeline
  ATTACH work
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER table AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN pipeline {4} 1 1
)";
  return fmt::format(script, group, count, loop.body, groups * group, groups);
}

// Only the program can load that driver.
double seconds_of(const std::string& script, const std::string& device) {
  const TemporaryFolder folder;
  const std::string file = folder.file("work.amber");
  write_file(file, script).or_throw();
  const double start = children_cpu_seconds();
  const ProcessResult run =
      run_process({program_folder() + "/lockstep", "run", file, "--on", "anv", "--tool", "@newest", "--device", device},
                  60)
          .or_throw();
  if (!run.succeeded()) unsupported(run.out + run.err);
  return children_cpu_seconds() - start;
}

// For one round of one invocation. A run of few rounds takes out the driver's start and its compiler.
double nanoseconds_of(const Loop& loop, const std::string& device) {
  constexpr uint32_t few = 100;
  const double overhead = seconds_of(script_of(loop, few), device);
  return 1e9 * (seconds_of(script_of(loop, few + loop.rounds), device) - overhead) /
         (1.0 * loop.rounds * groups * group);
}

std::vector<Row> xe2_beside_gen9() {
  std::vector<Row> rows;
  for (const Loop& loop : loops) {
    std::vector<double> xe2, gen9;
    for (unsigned i = 0; i < repeats; ++i) {
      xe2.push_back(nanoseconds_of(loop, "bmg"));
      gen9.push_back(nanoseconds_of(loop, "skl"));
    }
    rows.push_back({"Nanoseconds a round, simulator on Xe2 against Gen9", fmt::format("{:.1f}", median(xe2)),
                    fmt::format("{:.1f}", median(gen9)), median(xe2) / median(gen9),
                    fmt::format("A loop of {}", loop.name)});
  }
  return rows;
}

[[maybe_unused]] const bool registered = compare("generations", xe2_beside_gen9);

}  // namespace
}  // namespace lockstep::bench
