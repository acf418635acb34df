#include "compiler/spirv/environment.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::spirv {
namespace {

struct Environment {
  std::string_view name;
  unsigned minor;
};

constexpr Environment environments[] = {
    {"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},    {"spv1.3", 3},    {"spv1.4", 4},
    {"spv1.5", 5},    {"spv1.6", 6},    {"vulkan1.0", 0}, {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4},
    {"vulkan1.2", 5}, {"vulkan1.3", 6}, {"vulkan1.4", 6},
};

}  // namespace

bool is_environment(std::string_view name) { return std::ranges::count(environments, name, &Environment::name) != 0; }

unsigned minor_version(const Source& source, std::string_view environment) {
  for (const Environment& known : environments) {
    if (known.name == environment) return known.minor;
  }
  reject(fmt::format("{}:{}: unknown target environment '{}'; use spv1.0 to spv1.6 or vulkan1.0 to vulkan1.4",
                     source.path, source.first_line, environment));
}

std::string environment_of(std::span<const uint32_t> words) {
  return fmt::format("spv1.{}", words.size() > 1 ? (words[1] >> 8) & 0xFF : 0);
}

}  // namespace lockstep::spirv
